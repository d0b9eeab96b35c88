// Evaluates the watched rows after each round, and tracks their best round.
#pragma once

#include "metric/metric.h"
#include "tree/grower.h"

namespace hb {

struct Watch {
  TargetArrays targets;
  const BinnedData* data = nullptr;  // From BinLike(). If null, the rows are the training set's:
  const int32_t* rows = nullptr;     // these, listed on the host, or all of them if this is null too.
  std::vector<Metric> metrics;
  int32_t patience = 0;  // If positive: stop after so many rounds without a better first metric, and keep the best.
};

// Baseline plus offset, output by output; or the targets' `starts` if they have them.
Buffer<double> StartingMargins(const Context& context, const TargetArrays& arrays, TargetView y,
                               const std::vector<double>& baseline);

class Watcher {
 public:
  Watcher(const BinnedData& training, const Watch& watch, Link link, const std::vector<double>& baseline,
          Grower* grower);

  std::vector<double> Observe(int32_t rounds_done, const double* training_margins);

  int32_t RoundsToKeep(int32_t rounds_done) const { return watch_.patience > 0 ? best_round_ : rounds_done; }
  bool OutOfPatience(int32_t rounds_done) const {
    return rounds_done - RoundsToKeep(rounds_done) >= Max(watch_.patience, 1);
  }

 private:
  const BinnedData& training_;
  const Watch& watch_;
  Targets targets_;
  Mirror<int32_t> rows_;
  Buffer<double> margins_;
  Predictions predictions_;
  double least_loss_ = kInfinity;
  int32_t best_round_ = 0;
};

}  // namespace hb
