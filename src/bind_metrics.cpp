#include "convert_objective.h"
#include "objective/risk_sets.h"
#include "stats/sign_flips.h"

namespace {

// One set of margins and their targets, on the device.
struct EvalData {
  EvalData(const Rcpp::List& target_list, SEXP margin_values, int outputs, const Rcpp::List& rule_list,
           const Rcpp::List& where)
      : context(hb::r::AsContext(where)),
        targets(context, hb::r::AsTargets(target_list, outputs), outputs),
        margins(context, hb::r::DoublesOrNull(margin_values), Rf_xlength(margin_values)),
        retrieved(context, hb::r::IntegersOrNull(rule_list["retrieved"]), Rf_xlength(rule_list["retrieved"])) {
    rules.average_ties = Rcpp::as<std::string>(rule_list["ties"]) == "average";
    rules.empty = Rcpp::as<double>(rule_list["empty"]);
    rules.greatest_gain = Rcpp::as<double>(rule_list["greatest_gain"]);
    rules.retrieved = retrieved.data();
    rules.persistence = Rcpp::as<double>(rule_list["persistence"]);
    rules.weighs_clicks = Rcpp::as<bool>(rule_list["weighs_clicks"]);
  }

  hb::Context context;
  hb::Targets targets;
  hb::Mirror<double> margins;
  hb::Mirror<int32_t> retrieved;
  hb::RankingRules rules;
};

}  // namespace

// [[Rcpp::export(rng = false)]]
std::vector<double> engine_evaluate(const Rcpp::List& targets, SEXP margins, const Rcpp::List& objective,
                                    const Rcpp::List& metrics, const Rcpp::List& rules, const Rcpp::List& where) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::ObjectiveOptions options = hb::r::AsOptions(objective);
  const EvalData data(targets, margins, options.outputs, rules, where);
  hb::PredictionsBuilder predictions(data.context, options.Text("name"), options);
  return hb::Evaluate(data.context, hb::r::AsMetrics(metrics), data.targets,
                      predictions.Of(data.margins.data(), options.parameters), data.rules);
}

// The `name` of each built-in metric, whether to `maximise` it, and whether it is computed `by_query`.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_metrics() {
  std::vector<std::string> names;
  std::vector<bool> maximise;
  std::vector<bool> by_query;
  for (const hb::MetricFacts& metric : hb::BuiltInMetrics()) {
    names.push_back(metric.name);
    maximise.push_back(metric.maximise);
    by_query.push_back(metric.by_query);
  }
  return Rcpp::List::create(Rcpp::_["name"] = names, Rcpp::_["maximise"] = maximise, Rcpp::_["by_query"] = by_query);
}

// One pointwise metric's loss for each row, without its weight.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_row_losses(const Rcpp::List& target_list, SEXP margins, const Rcpp::List& objective,
                                      const std::string& measure) {
  const hb::Context host{hb::Context::kCpu, 1};
  const hb::ObjectiveOptions options = hb::r::AsOptions(objective);
  const hb::Targets targets(host, hb::r::AsTargets(target_list, options.outputs), options.outputs);
  if (Rf_xlength(margins) != targets.View().rows * options.outputs) hb::Fail("There must be a margin for each row.");
  hb::PredictionsBuilder predictions(host, options.Text("name"), options);
  const std::vector<hb::Metric> metrics{{measure}};
  Rcpp::NumericVector losses(targets.View().rows);
  hb::EvaluateTogether(
      host, {{&metrics, &targets, predictions.Of(hb::r::DoublesOrNull(margins), options.parameters), losses.begin()}});
  return losses;
}

// Each event's `time` and `stratum`, and each cause's `cumulative` baseline hazard up to and including it.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_baseline_hazard(const Rcpp::List& target_list, SEXP margin_values, const Rcpp::List& objective,
                                  const Rcpp::List& where) {
  const hb::Context context = hb::r::AsContext(where);
  const hb::ObjectiveOptions options = hb::r::AsOptions(objective);
  const hb::Targets targets(context, hb::r::AsTargets(target_list, options.outputs), options.outputs);
  const hb::Mirror<double> margins(context, hb::r::DoublesOrNull(margin_values), Rf_xlength(margin_values));
  const hb::BaselineHazards hazards =
      hb::PartialLikelihood(context, targets.View(), options.outputs, hb::UsesEfron(options)).Hazards(margins.data());
  return Rcpp::List::create(Rcpp::_["time"] = hazards.times, Rcpp::_["cumulative"] = hazards.cumulative,
                            Rcpp::_["stratum"] = hazards.strata);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List engine_rank_metrics(const Rcpp::List& targets, SEXP scores, const Rcpp::List& metrics,
                               const Rcpp::List& rules, const Rcpp::List& where) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const EvalData data(targets, scores, 1, rules, where);
  Rcpp::List values;
  for (const hb::Buffer<double>& metric :
       hb::EvaluateQueries(data.context, hb::r::AsMetrics(metrics), data.targets, data.margins.data(), data.rules)) {
    values.push_back(metric.ToHost());
  }
  return Rcpp::List::create(Rcpp::_["first_rows"] = hb::FirstRows(data.context, data.targets.Queries()->Groups()),
                            Rcpp::_["values"] = values);
}

// Returns the `rows`, counted from 0, sorted by query id and then by decreasing score, and each query's `offsets`.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_rank(SEXP query, SEXP scores, const Rcpp::List& where) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::Context context = hb::r::AsContext(where);
  const int64_t n = Rf_xlength(scores);
  const hb::QueryGroups groups = hb::GroupQueries(context, hb::r::IntegersOrNull(query), n);
  const hb::Mirror<double> on_device(context, hb::r::DoublesOrNull(scores), n);
  const hb::Buffer<uint32_t> ranked(context, n);
  hb::SortWithinQueries(context, groups, on_device.data(), ranked.data());
  const std::vector<uint32_t> rows = ranked.ToHost();
  const std::vector<int64_t> offsets = groups.offsets.ToHost();
  return Rcpp::List::create(Rcpp::_["rows"] = Rcpp::IntegerVector(rows.begin(), rows.end()),
                            Rcpp::_["offsets"] = Rcpp::IntegerVector(offsets.begin(), offsets.end()));
}

// [[Rcpp::export(rng = false)]]
std::vector<double> engine_subset_means(const std::vector<double>& values, const std::vector<double>& weights,
                                        int count, bool enumerate, int seed, const Rcpp::List& where) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  return hb::SubsetMeans(hb::r::AsContext(where), values, weights, count, enumerate, seed);
}
