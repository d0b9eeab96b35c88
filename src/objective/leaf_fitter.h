// How an objective sets the values of a grown tree's leaves, where Newton's step is not the right one.
#pragma once

#include <vector>

#include "data/row_tag.h"
#include "objective/gradient.h"

namespace hb {

// What a LeafFitter sees of one node, or with vector leaves of one node and output.
struct LeafState {
  int32_t leaf;  // The leaf that this node's rows belong to: itself, or an ancestor whose split was pruned.
  int32_t output;
  Scale scale;     // Of the tree's fixed-point sums.
  Sums sums;       // Over the node's rows, in fixed point.
  double cover;    // The sum of hessians, unscaled.
  double value;    // For the fitter to set.
  bool is_fitted;  // Whether this is a leaf with rows. The other nodes' values are ignored.
};

struct PageTags {
  int64_t first_row;
  int64_t rows;
  const uint32_t* tags;  // Each row's RowTag, tree by tree.
};

// One round's trees, once every row has reached its leaf. The arrays are on the device.
struct GrownLeaves {
  int32_t trees = 0;
  int32_t outputs = 1;  // Of one bag.
  int32_t width = 1;    // The number of outputs that a tree adds to.
  int64_t most_nodes = 0;
  int64_t rows = 0;
  std::vector<PageTags> pages;
  const Gradient* gradients = nullptr;  // Output by output, after sampling.
  const double* margins = nullptr;      // Output by output, before this round.
  // `most_nodes` for each of a tree's outputs in turn, which is the number given to Objective::MakeLeafFitter().
  LeafState* nodes = nullptr;
};

class LeafFitter {
 public:
  LeafFitter() = default;
  LeafFitter(const LeafFitter&) = delete;
  LeafFitter& operator=(const LeafFitter&) = delete;
  virtual ~LeafFitter() = default;

  // Sets `value` in each fitted leaf. The grower then applies `max_step`, the learning rate, smoothing and monotone
  // constraints. This may be recorded in a CUDA graph, so it must not allocate on a GPU or wait for it.
  virtual void Fit(const GrownLeaves& leaves) const = 0;
};

}  // namespace hb
