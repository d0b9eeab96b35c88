// The boosting loop.
#pragma once

#include <optional>

#include "train/watcher.h"

namespace hb {

struct BoostSettings {
  std::string objective = "squared";
  int32_t outputs = 1;
  int32_t rounds = 100;        // To add.
  double seconds = kInfinity;  // No round starts after so long, except the first.
  TreeSettings tree;
  int64_t histogram_bytes = Grower::kHistogramBytes;
};

struct Boosted {
  Forest forest;
  int32_t rounds = 0;           // Those kept.
  std::vector<double> history;  // For each round added, a value for each metric.
};

// Called after each round, or each few short ones, with the rounds added and the latest metrics.
using RoundObserver = std::function<void(int32_t, const std::vector<double>&)>;

// Adds rounds to `model`. If it has any already, the targets need `starts`. After an exception it holds the rounds
// that were finished.
void BoostFurther(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
                  const std::optional<Watch>& watch, const RoundObserver& observer, Boosted* model);

Boosted Boost(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
              const std::optional<Watch>& watch = std::nullopt);

}  // namespace hb
