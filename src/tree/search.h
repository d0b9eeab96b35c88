// Finding each node's best split, and making its children.
#pragma once

#include "tree/leaf_budget.h"
#include "tree/partition.h"

namespace hb {

// Scratch for ordering the levels of any of a data set's factors.
struct LevelScratch {
  int64_t bytes = 0;
  Buffer<uint8_t> overflow;
};

class SplitSearch {
 public:
  explicit SplitSearch(const BinnedData& data);

  // Splits the batch's nodes where that gains. Needs their histograms; completes them if the batch is kept.
  // Short lists, which exist only in data of one page, are read through `partition`.
  void SplitNodes(const Growth& growth, const Batch& batch, const PartitionView& partition,
                  const LeafBudget& budget) const;

 private:
  Context context_;
  Buffer<int32_t> numeric_;
  Buffer<int32_t> small_factors_;
  Buffer<int32_t> large_factors_;
  Buffer<int32_t> short_lists_;
  LevelScratch level_scratch_;
};

// Raises each node's `best` to the best split on the short lists among `features`.
void SearchShortLists(const Context& context, const Growth& growth, const Batch& batch, const PartitionView& partition,
                      const Buffer<int32_t>& features);

// Turns each node's `best` into its split and two leaves.
void CommitSplits(const Context& context, const Growth& growth, const Batch& batch, const PartitionView& partition,
                  const LevelScratch& scratch);

}  // namespace hb
