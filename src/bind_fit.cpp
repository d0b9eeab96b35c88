#include <chrono>

#include "convert_settings.h"
#include "data/fingerprint.h"
#include "model/margins.h"
#include "runtime/error.h"
#include "train/boost.h"
#include "train/cross_validate.h"
#include "tree/replay.h"

namespace {

using hb::r::AsBinned;

Rcpp::List FromBoosted(const hb::Boosted& boosted) {
  return Rcpp::List::create(Rcpp::_["forest"] = hb::r::FromForest(boosted.forest), Rcpp::_["rounds"] = boosted.rounds,
                            Rcpp::_["history"] = boosted.history, Rcpp::_["state"] = boosted.state,
                            Rcpp::_["parameters"] = boosted.parameters, Rcpp::_["start_values"] = boosted.start_values,
                            Rcpp::_["timed_out"] = boosted.timed_out);
}

// Reports progress ten times a second, and saves checkpoints often enough to take at most a twentieth of the time.
// `callbacks` has the functions `report` and `save`, which may be NULL, and `least_seconds` between saves.
class Observer {
 public:
  Observer(const Rcpp::List& callbacks, const hb::Boosted& first, const hb::CrossValidated* folds = nullptr)
      : report_(callbacks["report"]),
        save_(callbacks["save"]),
        least_seconds_(Rcpp::as<double>(callbacks["least_seconds"])),
        first_(first),
        folds_(folds),
        next_report_(Now() + 0.1),
        next_save_(Now() + least_seconds_) {}

  void operator()(int32_t rounds, const std::vector<double>& values) {
    if (report_ != R_NilValue && Now() >= next_report_) {
      next_report_ = Now() + 0.1;
      Rcpp::Function{report_}(rounds, values);
    }
    if (save_ == R_NilValue || Now() < next_save_ || first_.rounds == 0) return;
    const double start = Now();
    Save(hb::Min(first_.rounds, first_.best_rounds));
    next_save_ = least_seconds_ == 0 ? 0 : Now() + hb::Max(least_seconds_, 20 * (Now() - start));
  }

  void Save(int32_t rounds) const {
    if (save_ == R_NilValue) return;
    Rcpp::List runs(1 + (folds_ == nullptr ? 0 : folds_->other_folds.size()));
    for (R_xlen_t k = 0; k < runs.size(); ++k) {
      hb::Boosted model = k == 0 ? first_ : folds_->other_folds[k - 1];
      model.Keep(rounds);
      runs[k] = FromBoosted(model);
    }
    Rcpp::Function{save_}(runs, folds_ == nullptr ? first_.history : folds_->history);
  }

 private:
  static double Now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  SEXP report_;
  SEXP save_;
  double least_seconds_;
  const hb::Boosted& first_;
  const hb::CrossValidated* folds_;
  double next_report_;
  double next_save_;
};

hb::EvalSet AsEvalSet(const Rcpp::List& list, hb::RoundShape shape) {
  hb::EvalSet eval_set;
  eval_set.targets = hb::r::AsTargets(list["targets"], shape.outputs, shape.bags);
  eval_set.rows = hb::r::IntegersOrNull(list["rows"]);
  eval_set.metrics = hb::r::AsMetrics(list["metrics"]);
  return eval_set;
}

hb::Boosted AsStart(SEXP init, hb::RoundShape shape) {
  hb::Boosted start;
  if (init == R_NilValue) return start;
  start.forest = hb::CopyOf(hb::r::AsForest(init));
  start.rounds = static_cast<int32_t>(start.forest.root.size() / shape.Trees());
  return start;
}

hb::Contender AsContender(const Rcpp::List& list, bool is_saved, int threads) {
  hb::Contender contender{hb::r::AsSettings(list["settings"]), {}};
  const hb::RoundShape shape = contender.settings.Shape();
  for (const Rcpp::List fold : Rcpp::List(list["folds"])) {
    if (contender.folds.empty()) {
      contender.result.first_fold = AsStart(fold["init"], shape);
    } else if (is_saved || contender.settings.resumes) {
      contender.result.other_folds.push_back(AsStart(fold["init"], shape));
    }
    contender.folds.push_back({hb::r::AsTargets(fold["targets"], shape.outputs, shape.bags),
                               AsEvalSet(fold["watched"], shape), Rcpp::as<std::vector<double>>(fold["parameters"])});
    if (SEXP own = fold["own_bins"]; own != R_NilValue) {
      contender.folds.back().data = &AsBinned(Rcpp::List(own)["pointer"], threads);
      contender.folds.back().constraints = hb::r::AsConstraints(own);
    }
  }
  return contender;
}

template <class Fit>
void SalvageOnInterrupt(const hb::Boosted& model, const Rcpp::Function& salvage, Fit fit) {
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
  return hb::r::FromBinned(hb::BinData(context, hb::r::AsSource(source, context), bins));
}

// [[Rcpp::export(rng = false)]]
bool engine_is_alive(SEXP binned) { return hb::r::IsBinned(binned); }

// [[Rcpp::export(rng = false)]]
void engine_release(SEXP binned) { Rcpp::XPtr<hb::BinnedData>(binned).release(); }

// Whether any feature has two bins, or a bin and missing values.
// [[Rcpp::export(rng = false)]]
bool engine_features_vary(SEXP binned) {
  const std::vector<hb::Feature>& features = Rcpp::XPtr<hb::BinnedData>(binned)->cuts->features;
  return std::any_of(features.begin(), features.end(),
                     [](const hb::Feature& one) { return one.bins > 1 || one.has_missing; });
}

// The margins of binned rows under a checked forest without vector leaves: each bag's, or their mean.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_binned_margins(SEXP binned, SEXP forest, const Rcpp::List& targets, int threads,
                                          bool by_bag) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::BinnedData& data = AsBinned(binned, threads);
  const hb::ForestView view = hb::r::AsForest(forest);
  const hb::TargetArrays arrays =
      hb::r::AsTargets(targets, static_cast<int>(view.baseline.size) / view.bags, view.bags);
  if (arrays.rows != data.rows) hb::Fail("There must be a response for each row.");
  const hb::Buffer<double> margins = hb::StartingMargins(
      data.context, arrays, {view.baseline.data, view.baseline.data + view.baseline.size}, view.bags);
  hb::AddForest(data, view, margins.data());
  const int32_t averaged = by_bag ? 1 : view.bags;
  hb::AverageBags(data.context, margins.data(), averaged, margins.size() / averaged, margins.data());
  return Rcpp::wrap(hb::Download(data.context, margins.data(), margins.size() / averaged));
}

// The fingerprint of the binned rows, or of the rows of `source` in the same bins if that is not NULL. The result is
// exact in a double.
// [[Rcpp::export(rng = false)]]
double engine_fingerprint(SEXP binned, SEXP source, int threads) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::BinnedData& data = AsBinned(binned, threads);
  const uint64_t hash = source == R_NilValue
                            ? hb::Fingerprint(data)
                            : hb::Fingerprint(hb::BinLike(data.context, hb::r::AsSource(source, data.context), data));
  return static_cast<double>(hash >> 11);
}

// `init` is a checked forest to continue, or NULL. After an interrupt, the callback `salvage` gets the rounds that were
// finished.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_boost(SEXP binned, const Rcpp::List& targets, const Rcpp::List& settings, SEXP watched, int threads,
                        const Rcpp::List& callbacks, SEXP init) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::BinnedData& data = AsBinned(binned, threads);
  const hb::BoostSettings boosting = hb::r::AsSettings(settings);
  const hb::RoundShape shape = boosting.Shape();
  std::optional<hb::EvalSet> eval_set;
  hb::BinnedData validation;
  if (watched != R_NilValue) {
    eval_set = AsEvalSet(watched, shape);
    if (SEXP source = Rcpp::List(watched)["source"]; source != R_NilValue) {
      validation = hb::BinLike(data.context, hb::r::AsSource(source, data.context), data);
      eval_set->data = &validation;
    }
  }
  hb::Boosted model = AsStart(init, shape);
  const Observer observer(callbacks, model);
  SalvageOnInterrupt(model, callbacks["salvage"], [&] {
    hb::BoostFurther(data, hb::r::AsTargets(targets, shape.outputs, shape.bags), boosting, eval_set, observer, &model);
  });
  observer.Save(model.rounds);
  return FromBoosted(model);
}

// Like engine_boost(), for `contenders` that each have `settings` and `folds`. Each fold has its own `targets`,
// `watched` rows, `init`, `parameters` and `own_bins`. The callbacks get the first contender, `salvage` only its first
// fold. Each result's `forest` is its first fold's. All the folds together may use `workspaces` times the histogram
// memory of one fit.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_cross_validate(SEXP binned, const Rcpp::List& contenders, int workspaces, int threads,
                                 const Rcpp::List& callbacks) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::BinnedData& data = AsBinned(binned, threads);
  const bool is_saved = static_cast<SEXP>(callbacks["save"]) != R_NilValue;
  std::vector<hb::Contender> all;
  for (const Rcpp::List contender : contenders) all.push_back(AsContender(contender, is_saved, threads));
  hb::HistogramBudget histograms;
  histograms.bytes *= workspaces;
  const hb::CrossValidated& first = all[0].result;
  const Observer observer(callbacks, first.first_fold, &first);
  SalvageOnInterrupt(first.first_fold, callbacks["salvage"],
                     [&] { hb::CrossValidate(data, histograms, observer, &all); });
  observer.Save(first.first_fold.rounds);
  Rcpp::List results(all.size());
  for (R_xlen_t k = 0; k < results.size(); ++k) {
    const hb::CrossValidated& result = all[k].result;
    Rcpp::List grown = FromBoosted(result.first_fold);
    grown["history"] = result.history;
    grown["parameters"] = result.parameters;
    grown["values"] = result.values;
    grown["margins"] = result.margins;
    results[k] = grown;
  }
  return results;
}
