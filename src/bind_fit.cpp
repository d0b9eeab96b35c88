#include <chrono>

#include "convert.h"
#include "train/boost.h"

namespace {

hb::BoostSettings AsSettings(const Rcpp::List& list) {
  const auto number = [&](const char* name) { return Rcpp::as<double>(list[name]); };
  hb::BoostSettings settings;
  settings.objective = Rcpp::as<std::string>(list["objective"]);
  settings.outputs = Rcpp::as<int>(list["outputs"]);
  settings.rounds = Rcpp::as<int>(list["trees"]);
  settings.tree.depth = Rcpp::as<int>(list["depth"]);
  settings.tree.learning_rate = number("learning_rate");
  settings.tree.l2 = number("l2");
  settings.tree.l1 = number("l1");
  settings.tree.min_gain = number("min_gain");
  settings.tree.max_step = number("max_step");
  settings.tree.min_leaf_weight = number("min_leaf_weight");
  settings.tree.row_sample = number("row_sample");
  settings.tree.column_sample = number("column_sample");
  settings.tree.seed = static_cast<int64_t>(number("seed"));
  return settings;
}

// Lets the user interrupt, and reports progress, ten times a second.
hb::RoundObserver Observer(SEXP report) {
  return [report, last = std::chrono::steady_clock::now()](int32_t rounds, const std::vector<double>& values) mutable {
    const auto now = std::chrono::steady_clock::now();
    if (now - last < std::chrono::milliseconds(100)) return;
    last = now;
    Rcpp::checkUserInterrupt();
    if (report != R_NilValue) Rcpp::Function{report}(rounds, values);
  };
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP engine_bin(const Rcpp::List& source, int bins, const Rcpp::List& where) {
  const hb::Context context = hb::r::AsContext(where);
  return Rcpp::XPtr<hb::BinnedData>(
      new hb::BinnedData(hb::BinData(context, hb::r::AsSource(source, context.threads), bins)));
}

// [[Rcpp::export(rng = false)]]
bool engine_is_alive(SEXP binned) { return TYPEOF(binned) == EXTPTRSXP && R_ExternalPtrAddr(binned) != nullptr; }

// [[Rcpp::export(rng = false)]]
void engine_release(SEXP binned) { Rcpp::XPtr<hb::BinnedData>(binned).release(); }

// [[Rcpp::export(rng = false)]]
Rcpp::List engine_boost(SEXP binned, const Rcpp::List& targets, const Rcpp::List& settings, SEXP watched, int threads,
                        SEXP report) {
  hb::BinnedData& data = *Rcpp::XPtr<hb::BinnedData>(binned);
  data.context.threads = threads;
  const hb::BoostSettings boosting = AsSettings(settings);
  std::optional<hb::Watch> watch;
  hb::BinnedData validation;
  if (watched != R_NilValue) {
    const Rcpp::List list(watched);
    watch = hb::Watch{hb::r::AsTargets(list["targets"], boosting.outputs), nullptr, hb::r::IntegersOrNull(list["rows"]),
                      hb::r::AsMetrics(list["metrics"]), Rcpp::as<int>(list["patience"])};
    if (SEXP source = list["source"]; source != R_NilValue) {
      validation = hb::BinLike(data.context, hb::r::AsSource(source, threads), data);
      watch->data = &validation;
    }
  }
  const hb::Boosted boosted =
      hb::Boost(data, hb::r::AsTargets(targets, boosting.outputs), boosting, watch, Observer(report));
  return Rcpp::List::create(Rcpp::_["forest"] = hb::r::FromForest(boosted.forest), Rcpp::_["rounds"] = boosted.rounds,
                            Rcpp::_["history"] = boosted.history);
}
