// The gradients of trees with vector leaves. Such a tree is grown as if it had one output, on a sketch: a weighted sum
// of the outputs' gradients, with random weights that change every round. In expectation a split's gain on the sketch
// is the sum of its gains on the outputs (Iosipoi and Vakhrushev, 2022), and the search costs the same for any number
// of them. The leaves are then fitted to each output's own gradients.
#pragma once

#include "tree/partition.h"

namespace hb {

class GradientSketch {
 public:
  // It holds nothing if `width` is 1.
  GradientSketch(const Context& context, const std::vector<TreePlan>& plans, int32_t width, int64_t rows);

  bool IsNeeded() const { return width_ > 1; }

  // Output by output for each tree. Fill them before Project().
  Gradient* Gradients() const { return gradients_.data(); }

  // Writes the sketch to `growth.gradients`. `round` is on the device.
  void Project(const Growth& growth, const int32_t* round) const;

  // Once the sampled rows are in their leaves, adds up their gradients in each of `most_nodes` nodes. `sums` has the
  // nodes of the trees' first outputs, then of their second, and so on. `scales` has one for each tree and output.
  void SumByNode(const Growth& growth, const std::vector<RowPartition>& partitions, int64_t most_nodes, Sums* sums,
                 Scale* scales) const;

 private:
  Context context_;
  int32_t width_;
  bool samples_by_gradient_;
  int64_t all_rows_ = 0;
  Buffer<Gradient> gradients_;
  Buffer<float> weights_;
  Buffer<uint64_t> largest_;  // The bits of each output's largest gradient, and of its largest hessian.
};

}  // namespace hb
