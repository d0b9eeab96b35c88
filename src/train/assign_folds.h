// Assigns units, which are rows or groups of rows, to folds at random. It runs on the host.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/buffer.h"

namespace hb {

struct FoldPlan {
  const int32_t* strata = nullptr;  // Each unit's stratum, counted from 1. Null if there is only one.
  std::vector<int64_t> sizes;       // The number of units in each stratum, over all processes.
  std::vector<int64_t> taken;       // How many of each stratum's units go to a fold.
  int32_t folds = 1;
  uint64_t seed = 0;
};

// Returns the fold of each of this process's `units` from 1, or 0 for none. Each stratum is shuffled and assigned
// round-robin, so if it is taken whole, its counts in the folds differ by at most one.
Buffer<int32_t> AssignFolds(const Context& host, const FoldPlan& plan, int64_t units);

}  // namespace hb
