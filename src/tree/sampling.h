// Row and column sampling: each tree's rows and columns, and each node's columns.
#pragma once

#include "tree/growth.h"

namespace hb {

// The number of columns in a sample of this fraction. It is at least 1.
inline int32_t SampleSize(double fraction, int32_t features) {
  return static_cast<int32_t>(Clamp<int64_t>(std::llround(fraction * features), 1, features));
}

// Fills `feature_drawn` with each tree's columns, unless it is null. `round` is on the device.
void DrawTreeColumns(const Context& context, const Growth& growth, const int32_t* round, uint8_t* feature_drawn);

// Sets the `last_draw` of the batch's nodes, so that each may use `node_features` of its tree's columns.
void DrawNodeColumns(const Context& context, const Growth& growth, const Batch& batch);

// The probability that a row is in one tree's sample.
struct RowProbabilities {
  // This fraction of the sample is drawn uniformly, which bounds a sampled row's weight.
  static constexpr double kUniformFraction = 0.1;

  double fraction;
  double threshold;  // Rows with at least this |gradient| are always sampled. 0: uniform sampling.

  HB_INLINE double Of(Gradient gradient) const {
    if (threshold == 0) return fraction;
    const double least = kUniformFraction * fraction;
    const double size = std::fabs(gradient.first);
    return size < threshold ? least + (1 - least) * (size / threshold) : 1;
  }
};

// With gradient-based sampling, probabilities are proportional to |gradient|, which minimises the variance of the sums
// for a given sample size.
class RowSampler {
 public:
  RowSampler(const Context& context, const std::vector<TreePlan>& plans);

  // For each tree, on the device.
  const RowProbabilities* ProbabilitiesFor(const Growth& growth) const;

 private:
  Context context_;
  std::vector<int32_t> trees_by_gradient_;
  Buffer<int64_t> size_counts_;
  Buffer<RowProbabilities> probabilities_;
};

}  // namespace hb
