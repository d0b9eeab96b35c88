// The boosting loops: of one model, and of the folds of a cross-validation.
#pragma once

#include "train/booster.h"

namespace hb {

struct Boosted {
  Forest forest;
  int32_t rounds = 0;           // Those kept.
  std::vector<double> history;  // For each round added, a value for each metric.
  std::vector<double> state;    // The objective's.
  // The objective's, before the first round added and after each. It may run on past the rounds kept.
  std::vector<double> parameters;
  int32_t best_rounds = 0;  // While it grows: those that it would keep if it ended now. `rounds` may lag behind.
};

// Called after each round, or each few short ones, with the rounds added and the latest metrics.
using RoundObserver = std::function<void(int32_t, const std::vector<double>&)>;

// Adds rounds to `model`. If it has any already, the targets need `starts`. After an exception it holds the rounds
// that were finished.
void BoostFurther(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
                  const std::optional<Watch>& watch, const RoundObserver& observer, Boosted* model);

Boosted Boost(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
              const std::optional<Watch>& watch = std::nullopt);

// The rows that a fold does not train on have no weight in `training`. It watches some of them.
struct Fold {
  TargetArrays training;
  std::optional<Watch> held_out;
  std::vector<double> parameters = {};  // If not empty, the objective's to start from.
};

struct CrossValidated {
  std::vector<double> history;               // For each round and metric, the mean over the folds where it is defined.
  std::vector<std::vector<double>> margins;  // For each fold, those of its held-out rows in the round kept.
  std::vector<std::vector<double>> parameters;  // For each fold, the objective's in that round.
  Boosted first_fold;                           // Its `rounds` are those kept.
  std::vector<Boosted> other_folds = {};        // Empty, unless the caller wants them all and gives their starts.
};

// The folds grow in step, so that they stop together by their mean, and they share `settings.histogram_bytes`.
// `result->first_fold` is as in BoostFurther().
void CrossValidate(const BinnedData& data, const std::vector<Fold>& folds, BoostSettings settings,
                   const RoundObserver& observer, CrossValidated* result);

}  // namespace hb
