// One round's trees while they grow on the device. The trees of all outputs, and of all models that grow abreast, grow
// together, one depth at a time.
#pragma once

#include "data/ellpack.h"
#include "model/level_set.h"
#include "runtime/random.h"
#include "tree/split_rule.h"

namespace hb {

constexpr int kMaxDepth = 255;

// Split search shrinks the level means of a factor with more levels than this. level_order.h says why.
constexpr int32_t kMostPlainLevels = 64;
constexpr int32_t kMostPlainLevelsIfSmoothed = 16;

HB_INLINE bool IsShrunk(int32_t levels, double l2, double smoothing) {
  return levels > kMostPlainLevelsIfSmoothed && (smoothing > 0 || (levels > kMostPlainLevels && l2 > 0));
}

struct alignas(16) Split {
  int32_t left;  // The left child, which the right one follows. 0 in a leaf.
  int32_t missing_symbol;
  int32_t bound;  // Numeric: the first bin that goes right. Factor: where its set of levels starts.
  bool categorical;
  bool missing_left;
  bool zero_left;  // Where zeros go, which a sparse list does not store.
  int32_t set_size;
  int32_t feature;

  HB_INLINE bool GoesLeft(uint32_t symbol, const int32_t* sets) const {
    const auto bin = static_cast<int32_t>(symbol);
    if (categorical) return HasOnLeft(bin, sets);
    return static_cast<int>(bin < bound) + static_cast<int>(bin == (missing_left ? missing_symbol : -1)) > 0;
  }

  // For a factor.
  HB_INLINE bool HasOnLeft(int32_t level, const int32_t* sets) const {
    if (level == missing_symbol) return missing_left;
    return SetContains(sets + bound, set_size, UsesBitmap(missing_symbol), level);
  }
};

// The nodes at one depth are contiguous, tree by tree, and siblings are adjacent. The order within a tree may vary from
// run to run, except in a distributed fit.
struct Node {
  Split split;
  Sums sums;
  double score;
  uint64_t best;  // A SplitKey.
  int32_t tree;
  int32_t parent;
  int32_t leaf;  // Itself, or the ancestor that became a leaf when its split was pruned.
  bool can_split;
  Bounds bounds;
  double step;         // The Newton step, in fixed-point units, that `value` comes from.
  uint64_t key;        // Seeds its random draws. It depends on the path from the root, not on the node's number.
  uint64_t last_draw;  // It may use the columns whose draws are at most this.
  // These three are unscaled, not fixed point.
  double value;
  double cover;
  double gain;

  // Valid once its depth has been committed.
  HB_INLINE bool IsLeaf() const { return split.left == 0 || best == 0; }
  HB_INLINE uint64_t DrawOf(int32_t feature) const { return Mix(key + (feature + 1) * 0x9e3779b97f4a7c15); }
};

// Where each depth's nodes are, and how much of `nodes` and `sets` the round has used.
struct TreeCounters {
  int32_t depth_begin[kMaxDepth + 1];
  int32_t depth_size[kMaxDepth + 1];
  int32_t nodes;
  int32_t set_words;
  int32_t overflowed;  // Some gradient is not finite.
};

struct ConstraintView {
  const int8_t* monotone;  // Null if no feature is monotone.
  const uint64_t* groups;  // For each feature, a bit for each group of interactions that it is in.
  int32_t group_words;

  HB_INLINE int DirectionOf(int32_t feature) const { return monotone == nullptr ? 0 : monotone[feature]; }
  HB_INLINE int DirectionOf(const Split& split) const { return split.bound == 0 ? 0 : DirectionOf(split.feature); }

  // Whether one interaction group contains this feature and every feature on the path to the node.
  HB_INLINE bool MayInteract(const Node* nodes, const Node& node, int32_t feature) const {
    for (int32_t word = 0; word < group_words; ++word) {
      uint64_t common = ~uint64_t{0};
      for (int32_t above = node.parent; above >= 0; above = nodes[above].parent) {
        const int64_t other = nodes[above].split.feature;
        if (other != feature)
          common &= groups[other * group_words + word] & groups[int64_t{feature} * group_words + word];
      }
      if (common != 0) return true;
    }
    return group_words == 0;
  }
};

// With `split_points`, a node groups a feature's bins into runs and splits only between them.
struct BinRuns {
  int32_t length;
  int32_t shift;  // The first run is shorter by this much.

  HB_INLINE int32_t RunOf(int32_t bin) const { return (bin + shift) / length; }
  HB_INLINE int32_t FirstBin(int32_t run) const { return Max(run * length - shift, 0); }
};

// The state that every step of tree growth reads. All the arrays are on the device.
struct Growth {
  int32_t trees;
  int32_t n_features;
  int64_t rows;
  const TreePlan* plans;
  const Feature* features;
  const Cell* cells;
  const int32_t* first_slots;
  const uint8_t* feature_drawn;  // Tree by tree; null if all are.
  Gradient* gradients;           // Tree by tree. Zero for a row that is held out or not sampled.
  SplitRule* rules;
  TreeCounters* counters;
  Node* nodes;
  int64_t* node_rows;
  int32_t* sets;
  ConstraintView constraints;
  // Whether any tree has these.
  bool samples_rows;
  bool samples_in_nodes;
  bool has_split_points;
  // Tree by tree, the fraction of dispersion that each large factor explains at the root. Null without large factors.
  double* explained;
  int64_t first_row;  // This process's first row, numbered over all processes.
  // Streamed rows are routed and counted in one pass, so the smaller sibling must be chosen before its rows are known.
  // If this is set, `node_rows` holds each child's hessian instead of its row count.
  bool weighs_children;
  // With vector leaves, the nodes' values for `width` outputs, which lie `most_nodes` apart. Otherwise null.
  const double* vectors;
  int32_t width;
  int64_t most_nodes;

  HB_INLINE bool DrawsInNodes() const { return samples_in_nodes || has_split_points; }
  HB_INLINE bool HasDepth(int depth) const { return depth <= kMaxDepth && counters->depth_size[depth] > 0; }

  // Calls visit(id, node) for each node at a depth, spread over the team, and then synchronises the team.
  template <class TeamType, class Visit>
  HB_INLINE void ForNodesAt(const TeamType& team, int depth, Visit visit) const {
    for (int32_t i = team.Rank(); i < counters->depth_size[depth]; i += team.Size()) {
      visit(counters->depth_begin[depth] + i, nodes[counters->depth_begin[depth] + i]);
    }
    team.Sync();
  }

  // The first node at a depth that is in this tree or a later one.
  HB_INLINE int32_t FirstNodeOfTree(int depth, int32_t tree) const {
    const int32_t first = counters->depth_begin[depth];
    const int32_t size = counters->depth_size[depth];
    if (tree == 0 || tree == trees) return tree == 0 ? first : first + size;
    return first + PartitionPoint(size, [&](int32_t i) { return nodes[first + i].tree < tree; });
  }

  // Returns the leaf's score.
  HB_INLINE double PlaceLeaf(int32_t id, int32_t tree, int depth, int32_t parent, Sums sums, Bounds bounds, double step,
                             uint64_t key) const {
    const SplitRule& rule = rules[tree];
    Node node{};
    node.sums = sums;
    node.score = rule.Score(sums, rule.NewtonStep(sums, bounds));
    node.tree = tree;
    node.parent = parent;
    node.leaf = id;
    node.can_split = rule.CanSplit(sums, depth);
    node.bounds = bounds;
    node.step = step;
    node.key = key;
    node.last_draw = ~uint64_t{0};
    node.value = rule.LeafValue(step);
    node.cover = rule.Cover(sums);
    nodes[id] = node;
    return node.score;
  }

  HB_INLINE bool IsDrawn(int32_t tree, int32_t feature) const {
    return feature_drawn == nullptr || feature_drawn[int64_t{tree} * n_features + feature] != 0;
  }

  // Whether the node may split on a feature that its tree has sampled.
  HB_INLINE bool MayUse(const Node& node, int32_t feature) const {
    return (!samples_in_nodes || node.DrawOf(feature) <= node.last_draw) &&
           constraints.MayInteract(nodes, node, feature);
  }

  HB_INLINE BinRuns RunsOf(const Node& node, int32_t feature) const {
    const int32_t split_points = has_split_points ? plans[node.tree].split_points : 0;
    if (split_points == 0) return {1, 0};
    const auto length = static_cast<int32_t>(Max<int64_t>(DivideUp(features[feature].bins - 1, split_points), 1));
    return {length, static_cast<int32_t>(static_cast<uint32_t>(node.DrawOf(feature)) % length)};
  }

  // Unrestricted fits use a separately compiled search, because these checks would slow it.
  bool IsRestricted() const { return DrawsInNodes() || constraints.monotone != nullptr || constraints.group_words > 0; }

  template <bool kRestricted>
  HB_INLINE SplitEvaluator EvaluatorFor(const Node& node, int32_t feature) const {
    const bool is_bounded = kRestricted && constraints.monotone != nullptr;
    return {rules[node.tree],
            node.sums,
            node.score,
            RelaxedLoad(&node.best),
            is_bounded ? &node.bounds : nullptr,
            is_bounded ? constraints.DirectionOf(feature) : 0};
  }

  // A split's position is its feature's first, plus the number of bins or levels on its left.
  HB_INLINE int32_t FirstPosition(int32_t feature) const { return features[feature].first_bin + feature; }
};

// A node's sums for one feature, by symbol.
struct FeatureHistogram {
  const Sums* sums;
  const Sums* less;  // If not null, `sums` are the parent's and these the sibling's. Integers subtract exactly.

  HB_INLINE Sums operator[](int32_t symbol) const {
    return less == nullptr ? sums[symbol] : sums[symbol] - less[symbol];
  }
};

// Nodes at one depth whose histograms are in memory together. They are indexed from 0.
struct Batch {
  int32_t depth;
  int32_t first;  // Counted from the first node at this depth.
  int32_t limit;  // An upper bound on the number of nodes, since the host may not know the exact count.
  int64_t slots;
  Sums* histograms;
  const Sums* parents;  // The histograms of all nodes one depth up, or null if they were not kept.
  bool keep;            // The next depth will subtract from these.
  // A small node's features can be searched as they are counted, while they are in the cache. These say which nodes are
  // small enough, and are 0 if none is. A GPU fuses only the transient nodes.
  int64_t most_fused_rows;
  int64_t most_transient_rows;

  HB_INLINE int32_t Size(const Growth& growth) const { return Min(limit, growth.counters->depth_size[depth] - first); }
  HB_INLINE int32_t FirstNode(const Growth& growth) const { return growth.counters->depth_begin[depth] + first; }
  HB_INLINE Sums* Histogram(int32_t i) const { return histograms + i * slots; }

  // Whether the node and its sibling have so few rows that counting them costs less than storing their histograms. Only
  // the winning feature's is stored. Their children are smaller still, and so never subtract.
  HB_INLINE bool IsTransient(const Growth& growth, int32_t i) const {
    if (most_transient_rows == 0 || depth == 0) return false;
    const int64_t* rows = growth.node_rows + FirstNode(growth);
    return Max(rows[i], rows[i ^ 1]) <= most_transient_rows;
  }

  // Whether the node and its sibling are searched as they are counted.
  HB_INLINE bool IsFused(const Growth& growth, int32_t i) const {
    if (most_fused_rows == 0 || depth == 0) return IsTransient(growth, i);
    const int64_t* rows = growth.node_rows + FirstNode(growth);
    return (parents == nullptr ? Max(rows[i], rows[i ^ 1]) : Min(rows[i], rows[i ^ 1])) <= most_fused_rows;
  }

  // Whether the node's histogram comes from subtraction: it has more rows than its sibling.
  HB_INLINE bool IsDerived(const Growth& growth, int32_t i) const {
    if (parents == nullptr || IsTransient(growth, i)) return false;
    const int64_t* rows = growth.node_rows + FirstNode(growth);
    return rows[i] + (i & 1) > rows[i ^ 1];
  }

  HB_INLINE bool IsCounted(const Growth& growth, int32_t i) const {
    if (i >= Size(growth) || IsDerived(growth, i)) return false;
    const Node* nodes = growth.nodes + FirstNode(growth);
    return nodes[i].can_split || (parents != nullptr && !IsTransient(growth, i) && nodes[i ^ 1].can_split);
  }

  // Whether it is counted into its histogram before the search.
  HB_INLINE bool IsBuilt(const Growth& growth, int32_t i) const { return IsCounted(growth, i) && !IsFused(growth, i); }

  HB_INLINE FeatureHistogram HistogramOf(const Growth& growth, int32_t i, int32_t feature) const {
    const int32_t slot = growth.first_slots[feature];
    if (!IsDerived(growth, i)) return {Histogram(i) + slot, nullptr};
    const int32_t parent = growth.nodes[FirstNode(growth) + i].parent - growth.counters->depth_begin[depth - 1];
    return {parents + parent * slots + slot, Histogram(i ^ 1) + slot};
  }
};

}  // namespace hb
