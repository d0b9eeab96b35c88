// How the CPU finds the leaves of a tile of rows without following any row down a tree.
//
// A row mask has a bit for each row of the tile. Every distinct condition in the forest gets the mask of the rows that
// it sends right, once for each tile. A tree's leaves are numbered from the left, and its mask k holds the rows whose
// leaf is k or later. Mask 0 has all the rows, and the mask after the last leaf has none. If a split covers the leaves
// [first, end), and its right subtree starts at `middle`, then
//
//     from[middle] = from[end] | (from[first] & condition)
//
// So a split costs two bitwise operations for the whole tile, whatever the shape of the tree. The Gray codes of leaves
// k - 1 and k differ in one bit, so one exclusive-or of each mask gives the bits of every row's code.
#pragma once

#include <vector>

#include "model/bin_index.h"
#include "model/prepared_forest.h"

namespace hb {

constexpr int64_t kMaskRows = 512;

struct MaskPlan {
  // A column is binned at its thresholds. It has a mask for each bin, then one for missing values. The mask of a
  // numeric bin ends up as that of the condition `value >= lower bound`. A threshold appears twice if splits send
  // missing values both ways at it.
  struct Column {
    Feature feature;  // It has no bins if only walked trees use the column.
    int32_t first_mask = 0;
    BinIndex index;
  };

  // A split on a factor. Its mask is the union of the masks members[begin, end), or the complement of that.
  struct LevelSet {
    int32_t mask = 0;
    bool is_complement = false;
    int64_t begin = 0;
    int64_t end = 0;
  };

  struct Split {
    int32_t condition;  // The index of its mask.
    uint16_t first;
    uint16_t middle;
    uint16_t end;
  };

  struct Tree {
    int32_t leaves = 0;  // 0 if the tree is faster to walk.
    int64_t first_split = 0;
    int64_t first_value = 0;
    // Estimates in CPU cycles, summed over this tree and those before it.
    double cycles_per_tile = 0;
    double walking_cycles_per_row = 0;
  };

  // Whether masks beat walking for the first so many trees, on tiles of so many rows.
  bool IsFaster(int64_t first_trees, int64_t tile_rows, double entries_per_row) const;

  int64_t ScratchMasks() const { return int64_t{masks} + most_leaves + 1; }

  std::vector<Column> columns;
  std::vector<double> lower_bounds;
  std::vector<uint8_t> missing_right;  // For each lower bound.
  std::vector<LevelSet> level_sets;
  std::vector<int32_t> members;
  int32_t masks = 0;

  std::vector<Tree> trees;
  std::vector<Split> splits;   // Parents come before their children.
  std::vector<double> values;  // Each tree's leaves, at their Gray codes.
  int32_t most_leaves = 0;
};

MaskPlan PlanMasks(const PreparedForest& forest);

}  // namespace hb
