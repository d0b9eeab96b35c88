#include <chrono>

#include "convert_objective.h"
#include "runtime/error.h"
#include "train/boost.h"
#include "tree/replay.h"

namespace {

hb::BoostSettings AsSettings(const Rcpp::List& list) {
  const auto number = [&](const char* name) { return Rcpp::as<double>(list[name]); };
  hb::BoostSettings settings;
  settings.objective = Rcpp::as<std::string>(list["objective"]);
  settings.patience = Rcpp::as<int>(list["patience"]);
  settings.rounds = Rcpp::as<int>(list["trees"]);
  settings.seconds = number("seconds");
  settings.tree.depth = static_cast<int>(hb::Min<double>(number("depth"), hb::kMaxDepth));
  settings.tree.learning_rate = number("learning_rate");
  settings.tree.l2 = number("l2");
  settings.tree.l1 = number("l1");
  settings.tree.min_gain = number("min_gain");
  settings.tree.max_step = number("max_step");
  settings.tree.min_leaf_weight = number("min_leaf_weight");
  settings.tree.row_sample = number("row_sample");
  settings.tree.column_sample = number("column_sample");
  settings.tree.seed = static_cast<int64_t>(number("seed"));
  const auto count_or_none = [&](const char* name) {
    return number(name) < 0x1p31 ? static_cast<int32_t>(number(name)) : 0;
  };
  settings.tree.leaves = count_or_none("leaves");
  settings.tree.split_points = count_or_none("split_points");
  settings.tree.node_sample = number("node_sample");
  settings.tree.sample_by_gradient = Rcpp::as<std::string>(list["sampling"]) == "gradient";
  const Rcpp::IntegerVector monotone = list["monotone"];
  settings.constraints.monotone.assign(monotone.begin(), monotone.end());
  settings.constraints.interactions = Rcpp::as<std::vector<std::vector<int32_t>>>(list["interactions"]);
  settings.options = hb::r::AsOptions(list["options"]);
  settings.options.seed = settings.tree.seed;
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
                            Rcpp::_["history"] = boosted.history, Rcpp::_["state"] = boosted.state,
                            Rcpp::_["parameters"] = boosted.parameters);
}

hb::BinnedData& AsBinned(SEXP binned, int threads) {
  hb::BinnedData& data = *Rcpp::XPtr<hb::BinnedData>(binned);
  data.context.threads = threads;
  return data;
}

hb::Watch AsWatch(const Rcpp::List& list, int outputs) {
  return {hb::r::AsTargets(list["targets"], outputs), nullptr, hb::r::IntegersOrNull(list["rows"]),
          hb::r::AsMetrics(list["metrics"])};
}

hb::Boosted AsStart(SEXP init, int outputs) {
  hb::Boosted start;
  if (init == R_NilValue) return start;
  start.forest = hb::CopyOf(hb::r::AsForest(init));
  start.rounds = static_cast<int32_t>(start.forest.root.size() / outputs);
  return start;
}

template <class Fit>
void Salvaging(const hb::Boosted& model, const Rcpp::Function& salvage, Fit fit) {
  try {
    fit();
  } catch (const Rcpp::LongjumpException&) {
    if (model.rounds > 0) salvage(FromBoosted(model));
    throw;
  }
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
  const hb::BinnedData& data = AsBinned(binned, threads);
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
  const hb::BinnedData& data = AsBinned(binned, threads);
  const hb::BoostSettings boosting = AsSettings(settings);
  const int outputs = boosting.options.outputs;
  std::optional<hb::Watch> watch;
  hb::BinnedData validation;
  if (watched != R_NilValue) {
    watch = AsWatch(watched, outputs);
    if (SEXP source = Rcpp::List(watched)["source"]; source != R_NilValue) {
      validation = hb::BinLike(data.context, hb::r::AsSource(source, data.context), data);
      watch->data = &validation;
    }
  }
  hb::Boosted model = AsStart(init, outputs);
  Salvaging(model, salvage, [&] {
    hb::BoostFurther(data, hb::r::AsTargets(targets, outputs), boosting, watch, Observer(report), &model);
  });
  return FromBoosted(model);
}

// As engine_boost(), for folds that each have their training `targets` and `watched` rows. `salvage` gets the first.
// Together they may have the workspaces of so many fits.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_cross_validate(SEXP binned, const Rcpp::List& folds, int workspaces, const Rcpp::List& settings,
                                 int threads, SEXP report, SEXP init, const Rcpp::Function& salvage) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::BinnedData& data = AsBinned(binned, threads);
  hb::BoostSettings boosting = AsSettings(settings);
  boosting.histogram_bytes *= workspaces;
  const int outputs = boosting.options.outputs;
  std::vector<hb::Fold> list;
  for (const Rcpp::List fold : folds)
    list.push_back({hb::r::AsTargets(fold["targets"], outputs), AsWatch(fold["watched"], outputs)});
  hb::CrossValidated result{{}, {}, {}, AsStart(init, outputs)};
  Salvaging(result.first_fold, salvage, [&] { hb::CrossValidate(data, list, boosting, Observer(report), &result); });
  return Rcpp::List::create(Rcpp::_["rounds"] = result.first_fold.rounds, Rcpp::_["history"] = result.history,
                            Rcpp::_["margins"] = result.margins, Rcpp::_["parameters"] = result.parameters);
}
