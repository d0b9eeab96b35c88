// Takes rows from the root of a tree to its leaves, one node at a time.
#pragma once

#include "data/csr.h"
#include "model/packed_node.h"

namespace hb {

// The arrays of a PreparedForest, on the device.
struct Walker {
  const PackedNode* nodes = nullptr;
  const int32_t* sets = nullptr;
  const int32_t* root = nullptr;
  bool has_factors = false;

  // Finds the leaves of `kRows` consecutive rows. They descend together, so that their loads overlap and no branch
  // depends on a value. `kPlain` promises numeric splits and a full block.
  template <int kRows, bool kPlain = false>
  HB_INLINE void Walk(int64_t tree, const CsrView& block, int64_t first_row, int32_t* leaves) const {
    for (int k = 0; k < kRows; ++k) leaves[k] = root[tree];
    for (int32_t unfinished = nodes[leaves[0]].left; unfinished != 0;) {
      unfinished = 0;
      for (int k = 0; k < kRows; ++k) {
        const PackedNode node = nodes[leaves[k]];
        const int64_t row = first_row + k;
        const double value = kPlain ? block.InFull(row, node.Column()) : block.At(row, node.Column());
        const int32_t child = node.left + static_cast<int32_t>(!node.SendsLeft<kPlain>(value, sets));
        // Children come after their parent, and no leaf here is node 0. At a leaf `child` is 0 or 1, so the row stays.
        leaves[k] = Max(leaves[k], child);
        unfinished |= nodes[leaves[k]].left;
      }
    }
  }

  template <int kRows, bool kPlain = false>
  HB_INLINE void AddLeaves(int64_t tree, const CsrView& block, int64_t first_row, double* sums) const {
    int32_t leaves[kRows];
    Walk<kRows, kPlain>(tree, block, first_row, leaves);
    for (int k = 0; k < kRows; ++k) sums[k] += nodes[leaves[k]].number;
  }

  // Adds a tree's values to the sums of `count` consecutive rows, on one CPU thread.
  HB_INLINE void AddTree(int64_t tree, const CsrView& block, int64_t first_row, int64_t count, double* sums) const {
    constexpr int kRowsAtOnce = 16;
    int64_t i = 0;
    for (; block.IsFull() && !has_factors && i + kRowsAtOnce <= count; i += kRowsAtOnce)
      AddLeaves<kRowsAtOnce, true>(tree, block, first_row + i, sums + i);
    for (; block.IsFull() && i + kRowsAtOnce <= count; i += kRowsAtOnce)
      AddLeaves<kRowsAtOnce>(tree, block, first_row + i, sums + i);
    for (; i < count; ++i) AddLeaves<1>(tree, block, first_row + i, sums + i);
  }
};

// The roots of output k's trees, in order, are roots[begins[k]] to before roots[begins[k + 1]].
struct TreesByOutput {
  const int32_t* begins;
  const int32_t* roots;
  int64_t outputs;
};

namespace gpu {
// `margins` starts at the block's first row, and has `stride` between outputs.
void AddTrees(const Context& context, const Walker& walker, const TreesByOutput& trees, const CsrBlock& block,
              double* margins, int64_t stride);
// `vectors` is the forest's `leaf_vectors`, on the device.
void AddVectorTrees(const Context& context, const Walker& walker, const TreesByOutput& trees, const double* vectors,
                    int64_t width, const CsrBlock& block, double* margins, int64_t stride);
}  // namespace gpu

}  // namespace hb
