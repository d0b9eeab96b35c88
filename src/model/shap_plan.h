// A forest rewritten for SHAP: each tree becomes a list of moves that visit its splits depth first. The list is the
// same for every row, so many rows can follow it in lockstep. shap_walk.h has the arithmetic.
#pragma once

#include "model/packed_node.h"
#include "runtime/buffer.h"

namespace hb::shap {

// A walk takes this many points of a tree's quadrature rule at once.
constexpr int kPoints = 4;

// Children are called first and second in the order of their visits. The second is a split only if the first is.
struct alignas(16) Split {
  PackedNode packed;     // Its column is an index into the plan's `features`.
  double fraction;       // The first child's fraction of the cover.
  double path_fraction;  // The product of the fractions along the path at earlier splits on this feature.
  double leaves[2];      // The children that are leaves, in units of the sums.
  int32_t parent;        // Among the tree's splits, or -1.
  int16_t depth;         // 0 at the root.
  int16_t earlier;       // The depth of the nearest ancestor that splits on the same feature, or -1.
  int8_t earlier_side;   // 1 if this lies under that ancestor's first child, and -1 under its second.
  int8_t left_side;      // 1 if the left child is first, else -1.
};

enum class MoveKind : uint32_t {
  kEnter,        // Down to the first child.
  kCross,        // From the first child to the second.
  kLeaveOne,     // Up from the first child; the second is a leaf.
  kLeaveBoth,    // Up from the second child.
  kVisitLeaves,  // Both children are leaves.
};

struct Move {
  MoveKind kind;
  int32_t split;  // Among the tree's.
};

// One walk through one tree. A path on d distinct features needs d / 2 points, so a deep tree takes several passes.
struct Pass {
  double at[kPoints];
  double weight[kPoints];
  int64_t first_split;  // The tree's moves start at twice this.
  int64_t first_probs;  // The number of splits that all earlier passes have.
  int32_t splits;
  int32_t output;
};

struct Plan {
  std::vector<int32_t> features;  // The features that some tree splits on, sorted.
  std::vector<double> baseline;   // For each output: the mean margin, weighted by cover.
  std::vector<double> unit;       // For each output: what 1 in the fixed-point sums is worth.
  Buffer<Split> splits;           // On the host, as are the moves.
  Buffer<Move> moves;
  std::vector<Pass> passes;
  int32_t depth = 0;

  // How many splits a row visits.
  int64_t Visits() const { return passes.empty() ? 0 : passes.back().first_probs + passes.back().splits; }
};

Plan MakePlan(int threads, const ForestView& forest, int64_t trees);

}  // namespace hb::shap
