#include <chrono>

#include "convert.h"
#include "runtime/error.h"
#include "train/boost.h"
#include "tree/replay.h"

namespace {

hb::BoostSettings AsSettings(const Rcpp::List& list) {
  const auto number = [&](const char* name) { return Rcpp::as<double>(list[name]); };
  hb::BoostSettings settings;
  settings.objective = Rcpp::as<std::string>(list["objective"]);
  settings.outputs = Rcpp::as<int>(list["outputs"]);
  settings.rounds = Rcpp::as<int>(list["trees"]);
  settings.seconds = number("seconds");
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

// Reports progress ten times a second.
hb::RoundObserver Observer(SEXP report) {
  if (report == R_NilValue) return nullptr;
  return [report, last = std::chrono::steady_clock::now()](int32_t rounds, const std::vector<double>& values) mutable {
    const auto now = std::chrono::steady_clock::now();
    if (now - last < std::chrono::milliseconds(100)) return;
    last = now;
    Rcpp::Function{report}(rounds, values);
  };
}

SEXP BinnedTag() { return Rf_install("histboost_bins"); }

Rcpp::List FromBoosted(const hb::Boosted& boosted) {
  return Rcpp::List::create(Rcpp::_["forest"] = hb::r::FromForest(boosted.forest), Rcpp::_["rounds"] = boosted.rounds,
                            Rcpp::_["history"] = boosted.history);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP engine_bin(const Rcpp::List& source, int bins, const Rcpp::List& where) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::Context context = hb::r::AsContext(where);
  return Rcpp::XPtr<hb::BinnedData>(new hb::BinnedData(hb::BinData(context, hb::r::AsSource(source, context), bins)),
                                    true, BinnedTag());
}

// [[Rcpp::export(rng = false)]]
bool engine_is_alive(SEXP binned) {
  return TYPEOF(binned) == EXTPTRSXP && R_ExternalPtrTag(binned) == BinnedTag() && R_ExternalPtrAddr(binned) != nullptr;
}

// [[Rcpp::export(rng = false)]]
void engine_release(SEXP binned) { Rcpp::XPtr<hb::BinnedData>(binned).release(); }

// The margins of binned rows under a checked forest.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_binned_margins(SEXP binned, SEXP forest, const Rcpp::List& targets, int threads) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  hb::BinnedData& data = *Rcpp::XPtr<hb::BinnedData>(binned);
  data.context.threads = threads;
  const hb::ForestView view = hb::r::AsForest(forest);
  const auto outputs = static_cast<int>(view.baseline.size);
  const hb::TargetArrays arrays = hb::r::AsTargets(targets, outputs);
  if (arrays.rows != data.rows) hb::Fail("There must be a response for each row.");
  const hb::Mirror<double> offsets(data.context, arrays.offsets, data.rows * outputs);
  const hb::Buffer<double> margins =
      hb::StartingMargins(data.context, arrays, {data.rows, nullptr, nullptr, offsets.data()},
                          {view.baseline.data, view.baseline.data + outputs});
  hb::AddForest(data, view, margins.data());
  return Rcpp::wrap(margins.ToHost());
}

// `init` is a checked forest to continue, or NULL. After an interrupt, `salvage` gets the rounds that were finished.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_boost(SEXP binned, const Rcpp::List& targets, const Rcpp::List& settings, SEXP watched, int threads,
                        SEXP report, SEXP init, const Rcpp::Function& salvage) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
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
      validation = hb::BinLike(data.context, hb::r::AsSource(source, data.context), data);
      watch->data = &validation;
    }
  }
  hb::Boosted boosted;
  if (init != R_NilValue) {
    boosted.forest = hb::CopyOf(hb::r::AsForest(init));
    boosted.rounds = static_cast<int32_t>(boosted.forest.root.size() / boosting.outputs);
  }
  try {
    hb::BoostFurther(data, hb::r::AsTargets(targets, boosting.outputs), boosting, watch, Observer(report), &boosted);
  } catch (const Rcpp::LongjumpException&) {
    if (boosted.rounds > 0) salvage(FromBoosted(boosted));
    throw;
  }
  return FromBoosted(boosted);
}
