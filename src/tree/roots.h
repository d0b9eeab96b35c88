// The start of a round: samples rows, scales the gradients and makes each tree's root.
#pragma once

#include "tree/partition.h"
#include "tree/sampling.h"

namespace hb {

// Whether the weights span such a range that many rows' gradients would round to 0 in 20 bits. `weights` is on the
// device, and may be null.
bool NeedsWideSums(const Context& context, const double* weights, int64_t rows);

class RootBuilder {
 public:
  RootBuilder(const Context& context, const std::vector<TreePlan>& plans);

  // Zeroes the gradients of the rows left out of the sample, chooses each tree's scale, and makes the roots.
  // `round` is on the device.
  void Build(const Growth& growth, const int32_t* round, const std::vector<RowPartition>& partitions) const;

 private:
  Context context_;
  Buffer<int64_t> exponent_counts_;  // For each tree, a histogram of gradient exponents and one of hessian exponents.
  Buffer<RootTotals> totals_;
  RowSampler sampler_;
};

}  // namespace hb
