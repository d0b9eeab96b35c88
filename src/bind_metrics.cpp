#include "convert.h"

namespace {

// One set of predictions on the device, with what they are judged against.
struct Judged {
  Judged(const Rcpp::List& target_list, SEXP margin_values, int outputs, const Rcpp::List& rule_list,
         const Rcpp::List& where)
      : context(hb::r::AsContext(where)),
        targets(context, hb::r::AsTargets(target_list, outputs), outputs,
                Rcpp::as<std::string>(rule_list["gain"]) == "linear" ? hb::Gain::kLinear : hb::Gain::kExponential),
        margins(context, hb::r::DoublesOrNull(margin_values), Rf_xlength(margin_values)),
        rules{Rcpp::as<std::string>(rule_list["ties"]) == "average", Rcpp::as<double>(rule_list["empty"])} {}

  hb::Context context;
  hb::Targets targets;
  hb::Mirror<double> margins;
  hb::RankingRules rules;
};

}  // namespace

// [[Rcpp::export(rng = false)]]
std::vector<double> engine_evaluate(const Rcpp::List& targets, SEXP margins, int outputs, const std::string& objective,
                                    const Rcpp::List& metrics, const Rcpp::List& rules, const Rcpp::List& where) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const Judged judged(targets, margins, outputs, rules, where);
  return hb::Evaluate(judged.context, hb::r::AsMetrics(metrics), judged.targets,
                      {judged.margins.data(), outputs, hb::LinkOf(objective)}, judged.rules);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List engine_rank_metrics(const Rcpp::List& targets, SEXP scores, const Rcpp::List& metrics,
                               const Rcpp::List& rules, const Rcpp::List& where) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const Judged judged(targets, scores, 1, rules, where);
  Rcpp::List values;
  for (const hb::Buffer<double>& metric : hb::EvaluateQueries(judged.context, hb::r::AsMetrics(metrics), judged.targets,
                                                              judged.margins.data(), judged.rules)) {
    values.push_back(metric.ToHost());
  }
  return Rcpp::List::create(Rcpp::_["first_rows"] = hb::FirstRows(judged.context, judged.targets.Queries()->Groups()),
                            Rcpp::_["values"] = values);
}
