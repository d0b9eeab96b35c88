// The tuning arguments of one tree. Their defaults are in R alone, and convert_settings.cpp reads each by name.
#pragma once

#include "runtime/portable.h"

namespace hb {

struct TreeSettings {
  int32_t depth{};
  int32_t leaves{};  // If positive, trees grow best first to this many leaves.
  double learning_rate{};
  double l2{};
  double l1{};
  double min_gain{};
  double max_step{};
  double min_leaf_weight{};
  double smoothing{};
  double row_sample{};
  bool sample_by_gradient{};
  double column_sample{};
  double node_sample{};
  int32_t split_points{};  // If positive, a node tries this many evenly spaced thresholds of each numeric feature.
  uint64_t seed{};

  // Not an argument. The booster sets it if the weights vary too widely for 20-bit gradients. It is slow on a GPU.
  bool wide_sums{};
};

// What one model grows in a round.
struct RoundShape {
  int32_t outputs = 1;
  int32_t bags = 1;
  bool vector_leaves = false;

  int32_t Width() const { return vector_leaves ? outputs : 1; }
  int32_t Columns() const { return outputs * bags; }  // Of margins and of gradients.
  int32_t Trees() const { return Columns() / Width(); }
};

// One of the trees that grow together, with its model's settings.
struct TreePlan : TreeSettings {
  int32_t output{};         // Its place among its model's trees.
  int32_t tree_features{};  // How many columns it may use,
  int32_t node_features{};  // and how many of those one of its nodes may.

  HB_INLINE bool SamplesByGradient() const { return sample_by_gradient && row_sample < 1; }
};

}  // namespace hb
