// Finds each node's best split.
#pragma once

#include "tree/level_scratch.h"
#include "tree/partition.h"

namespace hb {

class SplitSearch {
 public:
  SplitSearch(const BinnedData& data, const std::vector<TreePlan>& plans);

  // Sets `best` in each node of the batch. Needs the built histograms, and stores the derived ones if `batch.keep`.
  // Short lists, which exist only in data of one page, are read through `partition`.
  void FindSplits(const Growth& growth, const Batch& batch, const PartitionView& partition,
                  const LevelScratch& scratch) const;

 private:
  void SearchNumeric(const Growth& growth, const Batch& batch) const;

  Context context_;
  bool scans_all_bins_;  // Some tree has no `split_points`.
  Buffer<int32_t> numeric_;
  Buffer<int32_t> with_few_bins_;  // These two divide the numeric features.
  Buffer<int32_t> with_many_bins_;
  Buffer<int32_t> small_factors_;
  Buffer<int32_t> medium_factors_;
  Buffer<int32_t> large_factors_;
  Buffer<int32_t> short_lists_;
};

// FindSplits() leaves out the fused nodes. This takes one feature's sums in one that was counted, searches it there and
// in a sibling that is derived, and stores what is needed later.
void SearchFused(const Growth& growth, const Batch& batch, int32_t i, int32_t feature, const Sums* sums);

// Raises each node's `best` to the best split on the short lists among `features`.
void SearchShortLists(const Context& context, const Growth& growth, const Batch& batch, const PartitionView& partition,
                      const Buffer<int32_t>& features);

}  // namespace hb
