// The search keeps only each node's winning key, so the children's sums are computed again here.
#include "tree/commit.h"

#include "runtime/team.h"
#include "tree/level_order.h"

namespace hb {
namespace {

// The occupied bins on each side of a cut.
struct Sides {
  Sums left;
  Sums right;
  int32_t last_left;
  int32_t first_right;

  HB_INLINE static Sides None() { return {{}, {}, -1, 0x7fffffff}; }

  HB_INLINE static Sides Of(int32_t bin, Sums sums, int32_t cut) {
    // Empty bins come at random, so a mask is faster than a branch.
    const int32_t if_empty = -static_cast<int32_t>(sums.IsEmpty());
    return bin < cut ? Sides{sums, {}, bin | if_empty, None().first_right}
                     : Sides{{}, sums, -1, (bin | if_empty) & None().first_right};
  }

  HB_INLINE Sides operator+(const Sides& other) const {
    return {left + other.left, right + other.right, Max(last_left, other.last_left),
            Min(first_right, other.first_right)};
  }
};

template <class TeamType>
struct Commit {
  const TeamType& team;
  const Growth& growth;
  int32_t id;
  int32_t feature;
  int32_t cut;

  HB_INLINE Sides SidesOfHistogram(FeatureHistogram histogram) const {
    Sides sides = Sides::None();
    const int32_t bins = growth.features[feature].bins;
    HB_UNROLL_8
    for (int32_t bin = team.Rank(); bin < bins; bin += team.Size()) sides = sides + Sides::Of(bin, histogram[bin], cut);
    return team.Reduce(sides);
  }

  HB_INLINE Sides SidesOfList(const PartitionView& partition) const {
    const Node& node = growth.nodes[id];
    const PageView& page = partition.page;
    Sides sides = Sides::None();
    for (int64_t i = page.lists[feature].begin + team.Rank(); i < page.lists[feature].end; i += team.Size()) {
      const uint32_t row = page.list_rows[i];
      if (RowTag::NodeOf(partition.tags[node.tree * page.rows + row]) != id) continue;
      const Sums sums = growth.rules[node.tree].scale.Quantise(growth.gradients[node.tree * growth.rows + row]);
      sides = sides + Sides::Of(page.list_symbols[i], sums, cut);
    }
    sides = team.Reduce(sides);
    return sides + Sides::Of(growth.features[feature].zero_bin, node.sums - sides.left - sides.right, cut);
  }

  // The threshold goes in the middle of the empty bins between the two sides. If the node has no missing rows, missing
  // values go the same way as zero. Returns the left child's sums.
  HB_INLINE Sums OnNumbers(const Sides& sides, Split* split) const {
    const Sums missing = growth.nodes[id].sums - sides.left - sides.right;
    split->bound = sides.last_left < 0 ? 0 : (sides.last_left + 1 + sides.first_right) / 2;
    split->zero_left = growth.features[feature].zero_bin < split->bound;
    if (missing.IsEmpty()) split->missing_left = split->zero_left;
    return split->missing_left ? sides.left + missing : sides.left;
  }

  // The side with less hessian goes left, so levels absent from the node go to the heavier child. Returns the left
  // child's sums.
  HB_INLINE Sums OnLevels(FeatureHistogram histogram, Split* split) const {
    const Node& node = growth.nodes[id];
    const int32_t levels = growth.features[feature].bins;
    auto* entries = team.template Scratch<uint64_t>();
    const SplitRule& rule = growth.rules[node.tree];
    const int32_t present =
        OrderLevels(team, rule, ShrinkageOf(team, growth, node, feature, histogram), histogram, levels, entries);
    Sums low{};
    for (int32_t k = team.Rank(); k < cut; k += team.Size()) low += histogram[SymbolOfEntry(entries[k])];
    low = team.Reduce(low);
    const bool low_is_lighter = 2 * low.hessian <= node.sums.hessian;
    uint64_t* chosen = low_is_lighter ? entries : entries + cut;
    int32_t count = low_is_lighter ? cut : present - cut;
    // Each symbol goes in both halves of its entry, to be sorted by.
    for (int32_t k = team.Rank(); k < count; k += team.Size()) chosen[k] = SymbolOfEntry(chosen[k]) * 0x100000001;
    SortByHighHalf(team, chosen, count, entries + levels + 1);
    split->missing_left = SymbolOfEntry(chosen[count - 1]) == levels;
    count -= split->missing_left ? 1 : 0;
    StoreSet(chosen, count, levels, split);
    return low_is_lighter ? low : node.sums - low;
  }

  HB_INLINE void StoreSet(const uint64_t* chosen, int32_t count, int32_t levels, Split* split) const {
    split->set_size = UsesBitmap(levels) ? BitmapWords(levels) : count;
    split->bound = team.Reduce(team.Rank() == 0 ? AtomicAdd(&growth.counters->set_words, split->set_size) : 0);
    int32_t* words = growth.sets + split->bound;
    for (int32_t k = team.Rank(); k < split->set_size; k += team.Size()) {
      words[k] = UsesBitmap(levels) ? 0 : SymbolOfEntry(chosen[k]);
    }
    team.Sync();
    for (int32_t k = team.Rank(); UsesBitmap(levels) && k < count; k += team.Size()) {
      const int32_t level = SymbolOfEntry(chosen[k]);
      team.Add(words + level / kLevelsPerWord, 1 << (level % kLevelsPerWord));
    }
  }
};

// Reserves `count` nodes at the next depth, and returns the first.
HB_INLINE int32_t AddNodes(TreeCounters& counters, int depth, int32_t count) {
  const int32_t next_begin = counters.depth_begin[depth] + counters.depth_size[depth];
  const int32_t first = next_begin + AtomicAdd(&counters.depth_size[depth + 1], count);
  RelaxedStore(&counters.depth_begin[depth + 1], next_begin);
  AtomicAdd(&counters.nodes, count);
  return first;
}

// Numbers the children in the order of their parents. That keeps each tree's nodes together, and it gives all processes
// the same numbers, which they need to sum their histograms node by node.
void NumberChildren(const Context& context, const Growth& growth, const Batch& batch) {
  ForEachTeam<LargeBlock>(context, 1, {}, [=] HB_HOST_DEVICE(const LargeBlock& team, int64_t /*item*/) {
    Node* nodes = growth.nodes + batch.FirstNode(growth);
    for (int32_t first = 0; first < batch.Size(growth); first += team.Size()) {
      const int32_t i = first + team.Rank();
      const bool splits = i < batch.Size(growth) && nodes[i].best != 0;
      int32_t children = 0;
      const int32_t through = team.Scan(splits ? 2 : 0, &children);
      const int32_t before =
          team.Reduce(team.Rank() == 0 && children > 0 ? AddNodes(*growth.counters, batch.depth, children) : 0);
      if (splits) nodes[i].split.left = before + through - 2;
    }
  });
}

// Each child gets its own thread, because the next depth waits for this chain of divisions. The first thread has
// `split.left`.
HB_INLINE void MakeChildren(const Warp& team, const Growth& growth, int depth, int32_t id, Split split, Sums left) {
  Node& node = growth.nodes[id];
  const SplitRule& rule = growth.rules[node.tree];
  split.left = team.From(0, split.left);
  const Sums right = node.sums - left;
  const int direction = growth.constraints.DirectionOf(split);
  const auto step_of = [&](Sums sums) {
    const double own = rule.NewtonStep(sums, node.bounds);
    if (rule.smoothing == 0) return own;
    return node.bounds.Limit(rule.Smoothed(own, rule.NewtonStep(node.sums, node.bounds), node.step, node.cover));
  };
  const double middle = direction == 0 ? 0 : (step_of(left) + step_of(right)) / 2;
  double scores = 0;
  for (int side = team.Rank(); side < 2; side += team.Size()) {
    const Sums sums = side == 0 ? left : right;
    const Bounds bounds = node.bounds.OfChild(side, direction, middle);
    scores += growth.PlaceLeaf(split.left + side, node.tree, depth + 1, id, sums, bounds, bounds.Limit(step_of(sums)),
                               Mix(node.key + side));
    growth.node_rows[split.left + side] = growth.weighs_children ? sums.hessian : 0;
  }
  if (team.Size() > 1) scores += team.From(1, scores);
  if (team.Rank() != 0) return;
  node.gain = rule.Gain(scores - node.score);
  node.split = split;
}

template <class TeamType>
struct CommitNode {
  Growth growth;
  Batch batch;
  PartitionView partition;

  HB_INLINE void operator()(const TeamType& team, int64_t item) const {
    const auto i = static_cast<int32_t>(item);
    if (i >= batch.Size(growth)) return;
    const int32_t id = batch.FirstNode(growth) + i;
    const SplitKey best(growth.nodes[id].best);
    if (best.Bits() == 0) return;
    Split split{};
    // The children are numbered first, so that the atomic addition returns while the rest is done.
    split.left = growth.nodes[id].split.left;
    if (split.left == 0 && team.Rank() == 0) split.left = AddNodes(*growth.counters, batch.depth, 2);
    const Warp first(nullptr);
    const int32_t feature = first.FindPartitionPoint(growth.n_features, [&](int32_t j) {
      return growth.FirstPosition(j) <= best.Position();
    }) - 1;
    const Commit<TeamType> commit{team, growth, id, feature, best.Position() - growth.FirstPosition(feature)};
    split.feature = feature;
    split.missing_symbol = growth.features[feature].bins;
    split.categorical = growth.features[feature].categorical;
    split.missing_left = best.MissingLeft();
    const FeatureHistogram histogram = batch.HistogramOf(growth, i, feature);
    Sums left;
    if (split.categorical) {
      left = commit.OnLevels(histogram, &split);
    } else {
      const bool is_listed = growth.cells[feature].storage == Storage::kShortList;
      left = commit.OnNumbers(is_listed ? commit.SidesOfList(partition) : commit.SidesOfHistogram(histogram), &split);
    }
    if (team.Rank() < first.Size()) MakeChildren(first, growth, batch.depth, id, split, left);
  }
};

template <class TeamType>
void CommitByTeams(const Context& context, const Growth& growth, const Batch& batch, const PartitionView& partition,
                   const LevelScratch& scratch) {
  ForEachTeam<TeamType, 2>(context, batch.limit, scratch.For<TeamType>(4),
                           CommitNode<TeamType>{growth, batch, partition});
}

}  // namespace

// With many nodes a warp for each does, unless large factors or sparse lists give it too much to do.
void CommitSplits(const Context& context, const Growth& growth, const Batch& batch, const PartitionView& partition,
                  const LevelScratch& scratch) {
  if (context.distributed || growth.trees > 1) NumberChildren(context, growth, batch);
  const bool suits_warp =
      scratch.MostLevels() <= LevelScratch::kMostForWarp && partition.page.lists == nullptr && batch.limit > 256;
  const auto commit = scratch.MostLevels() > LevelScratch::kMostForBlock ? CommitByTeams<LargeBlock>
                      : suits_warp                                       ? CommitByTeams<Warp>
                                                                         : CommitByTeams<Block>;
  commit(context, growth, batch, partition, scratch);
}

}  // namespace hb
