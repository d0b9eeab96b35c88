// The start of a round: from gradients to a root for each tree.
#pragma once

#include "tree/partition.h"

namespace hb {

class RootPlanter {
 public:
  RootPlanter(const Context& context, int32_t trees);

  // Zeroes the gradients of the rows left out of the sample, and chooses each tree's scale. `round` lies on the device.
  void Prepare(const Growth& growth, const TreeSettings& settings, const int32_t* round) const;

  void Plant(const Growth& growth, const std::vector<RowPartition>& partitions) const;

 private:
  Context context_;
  Buffer<int64_t> exponent_counts_;  // For each tree, those of its gradients and then of its hessians.
  Buffer<Sums> root_sums_;
};

}  // namespace hb
