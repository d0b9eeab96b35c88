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

  // Takes `kWalks` walks from the nodes `at` to their leaves, for rows that are `row_step` apart. They descend
  // together, so that their loads overlap and no branch depends on a value. `kPlain` promises numeric splits and a full
  // block.
  template <int kWalks, bool kPlain>
  HB_INLINE void Descend(const CsrView& block, int64_t first_row, int row_step, int32_t* at) const {
    int32_t unfinished = 0;
    for (int k = 0; k < kWalks; ++k) unfinished |= nodes[at[k]].left;
    while (unfinished != 0) {
      unfinished = 0;
      for (int k = 0; k < kWalks; ++k) {
        const PackedNode node = nodes[at[k]];
        const int64_t row = first_row + k * row_step;
        const double value = kPlain ? block.InFull(row, node.Column()) : block.At(row, node.Column());
        const int32_t child = node.left + static_cast<int32_t>(!node.SendsLeft<kPlain>(value, sets));
        // Children come after their parent. At a leaf `child` is 0 or 1, and is masked so that the walk stays.
        at[k] = Max(at[k], child & -static_cast<int32_t>(!node.IsLeaf()));
        unfinished |= nodes[at[k]].left;
      }
    }
  }

  // Finds the leaves of `kRows` consecutive rows.
  template <int kRows, bool kPlain = false>
  HB_INLINE void Walk(int64_t tree, const CsrView& block, int64_t first_row, int32_t* leaves) const {
    for (int k = 0; k < kRows; ++k) leaves[k] = root[tree];
    Descend<kRows, kPlain>(block, first_row, 1, leaves);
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
