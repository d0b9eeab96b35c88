// The rows on which metrics are computed after each round, as with XGBoost's `evals`.
#pragma once

#include "metric/metric.h"
#include "tree/grower.h"

namespace hb {

struct EvalSet {
  TargetArrays targets;
  const BinnedData* data = nullptr;  // From BinLike(). If null, the rows are part of the training set.
  const int32_t* rows = nullptr;     // Those training rows, on the host. Null for all of them.
  std::vector<Metric> metrics;
};

// Returns `arrays.starts` if it is given, and otherwise the baseline plus the offsets.
Buffer<double> StartingMargins(const Context& context, const TargetArrays& arrays, const std::vector<double>& baseline,
                               int32_t bags);

class EvalMonitor {
 public:
  EvalMonitor(const BinnedData& training, const EvalSet& eval_set, PredictionsBuilder predictions,
              const std::vector<double>& baseline, int32_t bags, const double* training_margins);

  // If the set has its own data, the grower must route them.
  bool HasOwnData() const { return eval_set_.data != nullptr; }
  void Follow(Grower* grower) const;

  // ComputeMetrics() evaluates the last snapshot. If a set lists training rows, their margins are copied, so training
  // may continue between the two calls. Both serve many monitors for the cost in launches of one.
  void SetParameters(std::vector<double> parameters) { parameters_ = std::move(parameters); }
  static void Snapshot(const std::vector<EvalMonitor*>& monitors);
  static std::vector<std::vector<double>> ComputeMetrics(const std::vector<EvalMonitor*>& monitors);

  // For a set that lists training rows: Keep() saves the last snapshot, and the other two return what it saved.
  void Keep();
  const std::vector<double>& KeptParameters() const { return kept_parameters_; }
  std::vector<double> KeptMargins() const;

 private:
  // The mean over the bags, which is in `mean_` unless there is one.
  const double* MeanOf(const double* margins) const;

  const BinnedData& training_;
  int32_t bags_;
  const EvalSet& eval_set_;
  Targets targets_;
  Mirror<int32_t> rows_;
  Buffer<double> margins_;
  Buffer<double> mean_;
  PredictionsBuilder predictions_;
  const double* training_margins_;
  std::vector<double> parameters_;
  Buffer<double> kept_;
  std::vector<double> kept_parameters_;
};

}  // namespace hb
