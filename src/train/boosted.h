// A model and its training history, while it grows and afterwards.
#pragma once

#include "train/booster.h"

namespace hb {

struct Boosted {
  Forest forest;
  int32_t rounds = 0;                // The number of rounds in `forest`.
  std::vector<double> history;       // For each round added, a value for each metric.
  std::vector<double> start_values;  // The metrics before the first added round, if early stopping needed them.
  bool timed_out = false;            // The time limit ended the fit.
  std::vector<double> state;         // Objective::State() at the end.
  // Objective::Parameters() before the first added round and after each. It may extend past the rounds kept.
  std::vector<double> parameters;
  int32_t best_rounds = 0;  // During training, the rounds that early stopping would keep now. `rounds` may lag behind.

  void Start(const Booster& booster);
  void RecordParameters(const Booster& booster);
  void Append(const BinnedData& data, const std::vector<GrownTrees>& grown, int32_t place_in_cohort);
  void Keep(int32_t first_rounds);
};

}  // namespace hb
