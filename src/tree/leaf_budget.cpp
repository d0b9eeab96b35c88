#include "tree/leaf_budget.h"

#include "runtime/team.h"

namespace hb {
namespace {

// The order in which best-first growth would split two nodes. It reaches a node only after the weakest split on the
// path to it, so the node whose weakest split below their common ancestor has more gain comes first. Ties go to the
// left.
struct ComesFirst {
  const Node* nodes;

  HB_INLINE bool operator()(int32_t a, int32_t b) const {
    uint64_t weakest_a = ~uint64_t{0};
    uint64_t weakest_b = weakest_a;
    int32_t top_a = 0;
    int32_t top_b = 0;
    while (a != b) {
      if (a > b) {
        weakest_a = Min(weakest_a, SplitKey(nodes[a].best).GainBits());
        top_a = a;
        a = nodes[a].parent;
      } else {
        weakest_b = Min(weakest_b, SplitKey(nodes[b].best).GainBits());
        top_b = b;
        b = nodes[b].parent;
      }
    }
    return weakest_a != weakest_b ? weakest_a > weakest_b : top_a < top_b;
  }
};

}  // namespace

LeafBudget::LeafBudget(const Context& context, int32_t trees, int64_t leaves)
    : context_(context),
      room_(leaves == 0 ? 0 : leaves + MostNodesAtOneDepth(leaves)),
      selected_(context, trees * room_) {}

void LeafBudget::SelectSplits(const Growth& growth, const Batch& batch) const {
  if (room_ == 0) return;
  const int64_t room = room_;
  int32_t* selected = selected_.data();
  const TeamOptions options{0, nullptr, 16};
  ForEachTeam<LargeBlock>(context_, growth.trees, options, [=] HB_HOST_DEVICE(const LargeBlock& team, int64_t tree) {
    const int64_t splits = growth.plans[tree].leaves - 1;
    int32_t* list = selected + tree * room + 1;
    int32_t count = batch.depth == 0 && batch.first == 0 ? 0 : list[-1];
    for (int32_t first = 0; first < batch.Size(growth); first += team.Size()) {
      const int32_t id = batch.FirstNode(growth) + first + team.Rank();
      const bool applies =
          first + team.Rank() < batch.Size(growth) && growth.nodes[id].tree == tree && growth.nodes[id].best != 0;
      int32_t added = 0;
      const int32_t through = team.Scan(applies ? 1 : 0, &added);
      if (applies) list[count + through - 1] = id;
      count += added;
    }
    if (count > splits) team.Sort(list, count, ComesFirst{growth.nodes});
    for (int64_t k = splits + team.Rank(); k < count; k += team.Size()) growth.nodes[list[k]].best = 0;
    team.Sync();
    if (team.Rank() == 0) list[-1] = static_cast<int32_t>(Min<int64_t>(count, splits));
  });
}

void LeafBudget::CollapsePruned(const Growth& growth) const {
  if (room_ == 0) return;
  ForEachTeam<Block>(context_, 1, {}, [=] HB_HOST_DEVICE(const Block& team, int64_t /*item*/) {
    for (int depth = 1; growth.HasDepth(depth); ++depth) {
      growth.ForNodesAt(team, depth, [&](int32_t /*id*/, Node& node) {
        const Node& parent = growth.nodes[node.parent];
        if (parent.best != 0 && parent.leaf == node.parent) return;
        node.leaf = parent.leaf;
        node.value = parent.value;
      });
    }
  });
}

}  // namespace hb
