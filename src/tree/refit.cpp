#include "tree/refit.h"

#include "runtime/assert.h"
#include "runtime/team.h"

namespace hb {
namespace {

// The round's nodes as one of a tree's outputs sees them. A team works on each output.
struct OutputView {
  const Growth& growth;
  LeafState* states;
  NodeEstimate* estimates;

  HB_INLINE int Depths() const {
    int depths = 0;
    while (growth.HasDepth(depths)) ++depths;
    return depths;
  }

  template <class Visit>
  HB_INLINE void Upwards(const Block& team, Visit visit) const {
    for (int depth = Depths() - 1; depth >= 0; --depth) growth.ForNodesAt(team, depth, visit);
  }

  template <class Visit>
  HB_INLINE void Downwards(const Block& team, Visit visit) const {
    for (int depth = 0; growth.HasDepth(depth); ++depth) growth.ForNodesAt(team, depth, visit);
  }

  HB_INLINE void AverageChildren(int32_t id, const Node& node) const {
    if (node.IsLeaf()) return;
    states[id].value = MeanOfChildren(states[id], states + node.split.left);
  }

  HB_INLINE void BoundChildren(int32_t id, const Node& node) const {
    if (node.parent < 0) estimates[id] = {states[id].value, Bounds::None()};
    if (node.split.left == 0) return;
    LeafState* children = states + node.split.left;
    SettleChildren(growth.rules[node.tree], growth.constraints.DirectionOf(node.split), states[id], estimates[id],
                   children, estimates + node.split.left);
    if (node.IsLeaf() || node.leaf != id) children[0].value = children[1].value = states[id].value;
  }
};

// Fills each node's state. With vector leaves, `sums` has those of the nodes where rows ended. Without a LeafFitter, a
// leaf takes its Newton step.
struct ReadStates {
  Growth growth;
  int32_t outputs;
  int32_t width;
  int64_t most_nodes;
  bool has_fitter;
  Sums* sums;
  const Scale* scales;
  LeafState* states;

  HB_INLINE void operator()(const Block& team, int64_t k) const {
    const OutputView view{growth, states + k * most_nodes, nullptr};
    for (int64_t id = growth.counters->nodes + team.Rank(); id < most_nodes; id += team.Size()) view.states[id] = {};
    view.Upwards(team, [&](int32_t id, const Node& node) {
      const TreePlan& plan = growth.plans[node.tree];
      LeafState state{};
      state.leaf = static_cast<int32_t>(k * most_nodes + node.leaf);
      state.output = static_cast<int32_t>((int64_t{plan.output} * width + k) % outputs);
      state.scale = width == 1 ? growth.rules[node.tree].scale : scales[node.tree * width + k];
      state.sums = width == 1 ? node.sums : sums[k * most_nodes + id];
      if (width > 1 && node.split.left != 0)
        state.sums += view.states[node.split.left].sums + view.states[node.split.left + 1].sums;
      SplitRule rule = SplitRule::From(plan, state.scale, state.scale.gradient);
      rule.learning_rate = 1;
      state.cover = rule.Cover(state.sums);
      state.is_fitted = node.IsLeaf() && node.leaf == id && !state.sums.IsEmpty();
      if (state.is_fitted && !has_fitter) state.value = rule.LeafValue(rule.NewtonStep(state.sums, Bounds::None()));
      view.states[id] = state;
    });
  }
};

struct SettleValues {
  Growth growth;
  int64_t most_nodes;
  const double* max_steps;
  LeafState* states;
  NodeEstimate* estimates;
  double* vectors;

  HB_INLINE void operator()(const Block& team, int64_t k) const {
    const OutputView view{growth, states + k * most_nodes, estimates + k * most_nodes};
    view.Upwards(team, [&](int32_t id, const Node& node) {
      double& value = view.states[id].value;
      value = Clamp(value, -max_steps[node.tree], max_steps[node.tree]) * growth.rules[node.tree].learning_rate;
      view.AverageChildren(id, node);
    });
    view.Downwards(team, [&](int32_t id, Node& node) {
      view.BoundChildren(id, node);
      (vectors == nullptr ? node.value : vectors[k * most_nodes + id]) = view.states[id].value;
    });
  }
};

}  // namespace

LeafRefitter::LeafRefitter(const Context& context, const Objective* objective, RoundShape shape, int32_t trees,
                           int64_t rows, int64_t most_nodes)
    : context_(context), shape_(shape), most_nodes_(most_nodes) {
  const int64_t width = shape.Width();
  if (objective != nullptr) fitter_ = objective->MakeLeafFitter(rows * width, most_nodes * width);
  if (fitter_ == nullptr && width == 1) return;
  states_ = {context, most_nodes * width};
  estimates_ = {context, most_nodes * width};
  if (width == 1) return;
  sums_ = {context, most_nodes * width};
  scales_ = {context, trees * width};
  vectors_ = {context, most_nodes * width};
}

void LeafRefitter::Refit(const Growth& growth, const std::vector<RowPartition>& partitions,
                         const GradientSketch& sketch, const double* margins, const double* max_steps) const {
  HB_ASSERT(IsNeeded());
  const int32_t width = shape_.Width();
  if (sketch.IsNeeded()) sketch.SumByNode(growth, partitions, most_nodes_, sums_.data(), scales_.data());
  ForEachTeam<Block>(context_, width, {0, nullptr, 8},
                     ReadStates{growth, shape_.outputs, width, most_nodes_, fitter_ != nullptr, sums_.data(),
                                scales_.data(), states_.data()});
  if (fitter_ != nullptr) {
    GrownLeaves leaves;
    leaves.trees = growth.trees;
    leaves.outputs = shape_.outputs;
    leaves.width = width;
    leaves.most_nodes = most_nodes_;
    leaves.rows = growth.rows;
    for (const RowPartition& partition : partitions) {
      const PartitionView& view = partition.View();
      leaves.pages.push_back({view.page.first_row, view.page.rows, view.tags});
    }
    leaves.gradients = sketch.IsNeeded() ? sketch.Gradients() : growth.gradients;
    leaves.margins = margins;
    leaves.nodes = states_.data();
    fitter_->Fit(leaves);
  }
  ForEachTeam<Block>(context_, width, {0, nullptr, 8},
                     SettleValues{growth, most_nodes_, max_steps, states_.data(), estimates_.data(), vectors_.data()});
}

}  // namespace hb
