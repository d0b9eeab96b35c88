// Best-first (leaf-wise) growth, one depth at a time.
//
// Splitting one leaf at a time would take a pass over the rows for each. Instead, each depth splits every node that
// could still be among the first `leaves - 1` in best-first order, and better splits found later displace earlier ones.
// A displaced node is pruned: its `best` is cleared and it is a leaf again. The result is exactly the best-first tree.
#pragma once

#include "tree/growth.h"

namespace hb {

class LeafBudget {
 public:
  // `leaves` is the most that any tree may have. Either all the trees have a budget, or it is 0 and this does nothing.
  LeafBudget(const Context& context, int32_t trees, int64_t leaves);

  // For one tree. A depth that is grown in batches may split twice as many nodes as it keeps.
  static int64_t MostNodesAtOneDepth(int64_t leaves) { return 4 * (leaves - 1); }

  // Clears `best` in the nodes that are over budget. Call it between a batch's search and its commit.
  void SelectSplits(const Growth& growth, const Batch& batch) const;

  // Rows have already moved below the pruned nodes, so this gives each descendant its pruned ancestor's number and
  // value.
  void CollapsePruned(const Growth& growth) const;

 private:
  Context context_;
  int64_t room_;              // For each tree.
  Buffer<int32_t> selected_;  // Tree by tree: a count, and the nodes.
};

}  // namespace hb
