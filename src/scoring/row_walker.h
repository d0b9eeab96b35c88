// Finds one row's leaves in all the trees. That time goes to cache misses, so the nodes are made small.
//
// Every distinct condition in the forest is first decided for the row, which is a run of ones and a run of zeros for
// the rising thresholds of a feature. A node then needs only four bytes: its condition, and its left child.
#pragma once

#include "data/csr.h"
#include "model/prepared_forest.h"

namespace hb {

class RowWalker {
 public:
  // The forest must outlive this.
  explicit RowWalker(const PreparedForest& forest);

  int64_t ScratchBytes() const { return conditions_; }

  // Adds the trees to the row's margins, which are `block.rows` apart. The block is full.
  void AddTrees(const CsrView& block, int64_t row, uint8_t* scratch, double* margins) const;

 private:
  struct Node {
    uint16_t condition;  // A leaf has condition 0, which sends no row right, and is its own left child.
    uint16_t left;       // Within its tree.
  };

  // The conditions on one column: rising thresholds that send missing values the same way, or the sets of a factor.
  struct Run {
    int32_t column = 0;
    bool missing_left = false;
    int64_t first = 0;
    int64_t size = 0;
    std::vector<double> thresholds;
    std::vector<uint8_t> by_level;  // Which conditions send a missing value right, and then each level.
  };

  bool Plan();
  void Decide(const CsrView& block, int64_t row, uint8_t* sends_right) const;
  void FindLeaves(int64_t first_tree, const uint8_t* sends_right, int32_t* leaves) const;

  const PreparedForest& forest_;
  bool is_planned_ =
      false;  // If the forest is too large for small nodes, or too wide to gain, its own nodes are walked.
  int64_t conditions_ = 1;
  std::vector<Run> runs_;
  std::vector<Node> nodes_;
  std::vector<double> numbers_;  // Of the packed nodes.
  std::vector<int32_t> depths_;  // The greatest in each group of trees that descend together.
};

}  // namespace hb
