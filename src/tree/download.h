// Copies grown trees from the device to the host.
#pragma once

#include <chrono>

#include "model/forest.h"
#include "tree/growth.h"

namespace hb {

// The fields of a Node that a forest stores. Copying whole nodes would keep the GPU waiting.
struct GrownNode {
  Split split;
  double value;
  double cover;
  double gain;
};

// One round's trees, as copied from the device.
struct GrownTrees {
  int32_t round = 0;
  std::vector<GrownNode> nodes;
  std::vector<int32_t> sets;
  std::vector<double> vectors;  // With vector leaves, each node's values in turn.

  // Appends the trees of one of the models that grew abreast. It renumbers the nodes breadth first, so that the forest
  // does not depend on the order in which they were created.
  void AppendTo(const Cuts& cuts, int32_t model, Forest* forest) const;
};

// Buffers the trees of several short rounds on the device. Waiting for each round would leave a GPU mostly idle.
class TreeDownloader {
 public:
  TreeDownloader(const Context& context, const Growth& growth, int64_t most_set_words);

  // Queues the round that has just grown, without waiting for it. Needs !IsFull().
  void Add(int32_t round);
  bool IsFull() const { return held_ == batch_; }

  // Whether the next round may grow before Collect(), as long as it is not added.
  bool HoldsCopies() const { return capacity_ > 1; }

  // Waits for the rounds that were added, and removes them.
  std::vector<GrownTrees> Collect();

 private:
  Context context_;
  Growth growth_{};
  int64_t most_nodes_ = 0;
  int64_t most_set_words_ = 0;
  int64_t vector_width_ = 0;  // 0 without vector leaves.
  int64_t capacity_ = 1;      // In rounds. If it is 1, the counters and sets are read in place.
  int64_t batch_ = 1;
  int64_t held_ = 0;
  std::chrono::steady_clock::time_point started_;
  int32_t last_round_ = 0;
  Buffer<TreeCounters> counters_;
  Buffer<GrownNode> nodes_;
  Buffer<int32_t> sets_;
  Buffer<double> vectors_;
};

}  // namespace hb
