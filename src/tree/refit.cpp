#include "tree/refit.h"

#include "runtime/assert.h"
#include "runtime/team.h"

namespace hb {
namespace {

HB_INLINE LeafState StateOf(const Growth& growth, int64_t id) {
  LeafState state{};
  if (id >= growth.counters->nodes) return state;
  const Node& node = growth.nodes[id];
  state.leaf = node.leaf;
  state.tree = node.tree;
  state.scale = growth.rules[node.tree].scale;
  state.sums = node.sums;
  state.cover = node.cover;
  state.is_fitted = node.IsLeaf() && node.leaf == id && !node.sums.IsEmpty();
  return state;
}

// The monotone bounds used during growth were in the units of the gradients, so they are recomputed from the new
// values. Children that violate the constraint are both set to their mean.
HB_INLINE void BoundChildren(const Growth& growth, int32_t id, const Node& node) {
  if (node.split.left == 0) return;
  Node* children = growth.nodes + node.split.left;
  for (int side = 0; side < 2; ++side) {
    children[side].step = children[side].value;
    children[side].value = growth.rules[node.tree].Smoothed(
        children[side].step, node.parent < 0 ? node.value : node.step, node.value, node.cover);
  }
  const int direction = growth.constraints.DirectionOf(node.split);
  const double left = node.bounds.Limit(children[0].value);
  const double right = node.bounds.Limit(children[1].value);
  const double middle = direction * (right - left) < 0 ? node.value : left + (right - left) / 2;
  for (int side = 0; side < 2; ++side) {
    children[side].bounds = node.bounds.OfChild(side, direction, middle);
    children[side].value =
        node.IsLeaf() || node.leaf != id ? node.value : children[side].bounds.Limit(children[side].value);
  }
}

void SpreadValues(const Context& context, const Growth& growth) {
  ForEachTeam<Block>(context, 1, {}, [=] HB_HOST_DEVICE(const Block& team, int64_t /*item*/) {
    int depths = 0;
    while (growth.HasDepth(depths)) ++depths;
    for (int depth = depths - 1; depth >= 0; --depth) {
      growth.ForNodesAt(team, depth, [&](int32_t /*id*/, Node& node) {
        if (node.IsLeaf()) return;
        const Node* children = growth.nodes + node.split.left;
        node.value = children[0].value + (children[1].value - children[0].value) * (children[1].cover / node.cover);
      });
    }
    for (int depth = 0; depth < depths; ++depth) {
      growth.ForNodesAt(team, depth, [&](int32_t id, Node& node) { BoundChildren(growth, id, node); });
    }
  });
}

}  // namespace

LeafRefitter::LeafRefitter(const Context& context, const Objective* objective, int64_t rows_in_all_trees,
                           int64_t most_nodes)
    : context_(context),
      fitter_(objective == nullptr ? nullptr : objective->MakeLeafFitter(rows_in_all_trees, most_nodes)),
      states_(context, fitter_ == nullptr ? 0 : most_nodes) {}

void LeafRefitter::Refit(const Growth& growth, const std::vector<RowPartition>& partitions, const double* margins,
                         double max_step) const {
  HB_ASSERT(IsNeeded());
  LeafState* states = states_.data();
  ForEach(context_, states_.size(), [=] HB_HOST_DEVICE(int64_t id) { states[id] = StateOf(growth, id); });

  GrownLeaves leaves;
  leaves.trees = growth.trees;
  leaves.rows = growth.rows;
  for (const RowPartition& partition : partitions) {
    const PartitionView& view = partition.View();
    leaves.pages.push_back({view.page.first_row, view.page.rows, view.tags});
  }
  leaves.gradients = growth.gradients;
  leaves.margins = margins;
  leaves.nodes = states;
  fitter_->Fit(leaves);

  ForEach(context_, states_.size(), [=] HB_HOST_DEVICE(int64_t id) {
    if (!states[id].is_fitted) return;
    growth.nodes[id].value = Clamp(states[id].value, -max_step, max_step) * growth.rules[states[id].tree].learning_rate;
  });
  SpreadValues(context_, growth);
}

}  // namespace hb
