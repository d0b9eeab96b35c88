// Sets the values of a round's leaves where those from the split search will not do: under an objective that has a
// LeafFitter, and in vector leaves.
#pragma once

#include "objective/objective.h"
#include "tree/gradient_sketch.h"

namespace hb {

// What smoothing and monotone constraints need of a node while its children are settled.
struct NodeEstimate {
  double raw;
  Bounds bounds;
};

HB_INLINE double MeanOfChildren(const LeafState& own, const LeafState* children) {
  return children[0].value + (children[1].value - children[0].value) * (children[1].cover / own.cover);
}

// Smooths and bounds the raw values of a settled node's children. The monotone bounds used during growth were in the
// units of the gradients, so they are computed again. Children that violate the constraint both get their parent's
// value.
HB_INLINE void SettleChildren(const SplitRule& rule, int direction, const LeafState& own, NodeEstimate estimate,
                              LeafState* children, NodeEstimate* their_estimates) {
  double smoothed[2];
  for (int side = 0; side < 2; ++side)
    smoothed[side] = rule.Smoothed(children[side].value, estimate.raw, own.value, own.cover);
  const double left = estimate.bounds.Limit(smoothed[0]);
  const double right = estimate.bounds.Limit(smoothed[1]);
  const double middle = direction * (right - left) < 0 ? own.value : left + (right - left) / 2;
  for (int side = 0; side < 2; ++side) {
    const Bounds bounds = estimate.bounds.OfChild(side, direction, middle);
    their_estimates[side] = {children[side].value, bounds};
    children[side].value = bounds.Limit(smoothed[side]);
  }
}

class LeafRefitter {
 public:
  // The objective may be null. `rows` and `most_nodes` count those of all the trees.
  LeafRefitter(const Context& context, const Objective* objective, RoundShape shape, int32_t trees, int64_t rows,
               int64_t most_nodes);

  bool IsNeeded() const { return states_.size() > 0; }

  // The rows must be in their leaves. An inner node's value becomes the mean of its leaves' values, weighted by cover.
  // `max_steps` is on the device, and has one for each tree.
  void Refit(const Growth& growth, const std::vector<RowPartition>& partitions, const GradientSketch& sketch,
             const double* margins, const double* max_steps) const;

  // With vector leaves, Refit() writes the values here and not in the nodes: all nodes' first output, then their
  // second.
  double* Vectors() const { return vectors_.data(); }

 private:
  Context context_;
  RoundShape shape_;
  int64_t most_nodes_;
  std::unique_ptr<LeafFitter> fitter_;
  Buffer<LeafState> states_;
  Buffer<NodeEstimate> estimates_;
  Buffer<Sums> sums_;
  Buffer<Scale> scales_;
  Buffer<double> vectors_;
};

}  // namespace hb
