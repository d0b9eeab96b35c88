// Fits the folds of a cross-validation, for one choice of settings or for many at once.
#pragma once

#include "train/boosting_loop.h"

namespace hb {

// Rows that the fold does not train on have zero weight in `training`. `held_out` lists those to evaluate.
struct Fold {
  TargetArrays training;
  std::optional<EvalSet> held_out;
  std::vector<double> parameters = {};  // If not empty, the starting values of the objective's parameters.
  // If not null, the fold has other columns for the same rows, with these constraints.
  const BinnedData* data = nullptr;
  Constraints constraints = {};
};

struct CrossValidated {
  std::vector<double> history;               // For each round and metric, the mean over the folds where it is defined.
  std::vector<std::vector<double>> margins;  // For each fold, its held-out margins in the round kept.
  std::vector<std::vector<double>> parameters;  // For each fold, the objective's parameters in that round.
  std::vector<std::vector<double>> values;      // For each fold, its metrics in that round.
  Boosted first_fold;                           // Its `rounds` is the number kept.
  std::vector<Boosted> other_folds = {};        // Empty, or a starting model for each further fold to be kept.
};

// Its folds stop together, by the mean of their first metric. `result.first_fold` is treated like `model` in
// BoostFurther().
struct Contender {
  BoostSettings settings;
  std::vector<Fold> folds;
  CrossValidated result = {};
};

// The contenders have the same kind of objective and the same measures, and start from the same round. Each gets the
// result that it would get alone. `histograms` is the budget of all the folds together, and replaces their own.
void CrossValidate(const BinnedData& data, const HistogramBudget& histograms, const RoundObserver& observer,
                   std::vector<Contender>* contenders);

}  // namespace hb
