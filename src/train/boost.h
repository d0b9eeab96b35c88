// The boosting loop.
#pragma once

#include <optional>

#include "metric/metric.h"
#include "tree/grower.h"

namespace hb {

struct BoostSettings {
  std::string objective = "squared";
  int32_t outputs = 1;
  int32_t rounds = 100;
  TreeSettings tree;
  int64_t histogram_bytes = Grower::kHistogramBytes;
};

// Rows that are evaluated after each round.
struct Watch {
  TargetArrays targets;
  const BinnedData* data = nullptr;  // From BinLike(). If null, the rows are the training set's:
  const int32_t* rows = nullptr;     // these, listed on the host, or all of them if this is null too.
  std::vector<Metric> metrics;
  int32_t patience = 0;  // If positive: stop after so many rounds without a better first metric, and keep the best.
};

struct Boosted {
  Forest forest;
  int32_t rounds = 0;           // Those kept.
  std::vector<double> history;  // Round by round, a value for each metric.
};

// Called after each round, or each few short ones, with the rounds done and the latest metrics. It may throw, to stop
// the fit.
using RoundObserver = std::function<void(int32_t, const std::vector<double>&)>;

Boosted Boost(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
              const std::optional<Watch>& watch = std::nullopt, const RoundObserver& observer = nullptr);

}  // namespace hb
