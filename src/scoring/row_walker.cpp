#include "scoring/row_walker.h"

#include <map>

#include "model/add_trees.h"

namespace hb {
namespace {

constexpr int kTreesAtOnce = 12;
constexpr int64_t kMostIndices = 1 << 16;
constexpr int64_t kMostLevelBytes = 1 << 22;

// The last group repeats the last tree.
int32_t RootAt(const PreparedForest& forest, int64_t tree) { return forest.root[Min(tree, forest.Trees() - 1)]; }

}  // namespace

RowWalker::RowWalker(const PreparedForest& forest) : forest_(forest) {
  is_planned_ = Plan();
  if (!is_planned_) conditions_ = 0;
}

bool RowWalker::Plan() {
  const std::vector<PackedNode>& packed = forest_.nodes;
  std::map<std::pair<int32_t, bool>, std::vector<int32_t>> splits_of_run;
  for (int32_t id = 0; id < static_cast<int32_t>(packed.size()); ++id) {
    const PackedNode& node = packed[id];
    if (!node.IsLeaf()) splits_of_run[{node.Column(), !node.IsOnFactor() && node.SendsMissingLeft()}].push_back(id);
  }
  if (static_cast<int64_t>(splits_of_run.size()) > forest_.Trees() / 2) return false;

  nodes_.resize(packed.size());
  int64_t level_bytes = 0;
  for (auto& [key, splits] : splits_of_run) {
    Run run{key.first, key.second, conditions_, 0, {}, {}};
    const int64_t levels = forest_.levels[forest_.columns[run.column]];
    if (levels < 0)
      std::sort(splits.begin(), splits.end(),
                [&](int32_t a, int32_t b) { return packed[a].number < packed[b].number; });
    for (const int32_t id : splits) {
      const bool is_new = levels >= 0 || run.size == 0 || packed[id].number != run.thresholds.back();
      if (is_new && levels < 0) run.thresholds.push_back(packed[id].number);
      run.size += is_new ? 1 : 0;
      nodes_[id].condition = static_cast<uint16_t>(run.first + run.size - 1);
    }
    conditions_ += run.size;
    level_bytes += levels < 0 ? 0 : (levels + 1) * run.size;
    if (conditions_ > kMostIndices || level_bytes > kMostLevelBytes) return false;
    for (int64_t level = -1; levels >= 0 && level < levels; ++level) {
      const double value = level < 0 ? kMissing : static_cast<double>(level);
      for (const int32_t id : splits)
        run.by_level.push_back(packed[id].SendsLeft<false>(value, forest_.sets.data()) ? 0 : 1);
    }
    runs_.push_back(std::move(run));
  }

  depths_.resize(DivideUp(forest_.Trees(), kTreesAtOnce));
  std::vector<int32_t> depth(packed.size());
  for (int64_t tree = 0; tree < forest_.Trees(); ++tree) {
    const int32_t root = forest_.root[tree];
    if (forest_.EndOfTree(tree) - root > kMostIndices) return false;
    for (int32_t id = root; id < forest_.EndOfTree(tree); ++id) {
      const PackedNode& node = packed[id];
      nodes_[id].left = static_cast<uint16_t>((node.IsLeaf() ? id : node.left) - root);
      numbers_.push_back(node.number);
      depths_[tree / kTreesAtOnce] = Max(depths_[tree / kTreesAtOnce], depth[id]);
      for (int side = 0; side < 2 && !node.IsLeaf(); ++side)
        depth[node.left + side] = Max(depth[node.left + side], depth[id] + 1);
    }
  }
  return true;
}

void RowWalker::Decide(const CsrView& block, int64_t row, uint8_t* sends_right) const {
  sends_right[0] = 0;
  for (const Run& run : runs_) {
    const double value = block.InFull(row, run.column);
    uint8_t* own = sends_right + run.first;
    if (run.thresholds.empty()) {
      std::copy_n(&run.by_level[IsMissing(value) ? 0 : (static_cast<int64_t>(value) + 1) * run.size], run.size, own);
      continue;
    }
    int64_t passed = PartitionPoint(run.size, [&](int64_t k) { return run.thresholds[k] <= value; });
    if (IsMissing(value) && !run.missing_left) passed = run.size;
    std::fill_n(std::fill_n(own, passed, 1), run.size - passed, 0);
  }
}

void RowWalker::FindLeaves(int64_t first_tree, const uint8_t* sends_right, int32_t* leaves) const {
  const Node* trees[kTreesAtOnce];
  int32_t at[kTreesAtOnce] = {};
  for (int k = 0; k < kTreesAtOnce; ++k) trees[k] = nodes_.data() + RootAt(forest_, first_tree + k);
  for (int32_t left = depths_[first_tree / kTreesAtOnce]; left > 0; --left) {
    HB_UNROLL_FULLY
    for (int k = 0; k < kTreesAtOnce; ++k) at[k] = trees[k][at[k]].left + sends_right[trees[k][at[k]].condition];
  }
  for (int k = 0; k < kTreesAtOnce; ++k) leaves[k] = static_cast<int32_t>(trees[k] - nodes_.data()) + at[k];
}

void RowWalker::AddTrees(const CsrView& block, int64_t row, uint8_t* scratch, double* margins) const {
  if (is_planned_) Decide(block, row, scratch);
  for (int64_t first = 0; first < forest_.Trees(); first += kTreesAtOnce) {
    int32_t leaves[kTreesAtOnce];
    if (is_planned_) {
      FindLeaves(first, scratch, leaves);
    } else {
      for (int k = 0; k < kTreesAtOnce; ++k) leaves[k] = RootAt(forest_, first + k);
      HostWalker(forest_).Descend<kTreesAtOnce, false>(block, row, 0, leaves);
    }
    for (int64_t k = 0; k < Min<int64_t>(kTreesAtOnce, forest_.Trees() - first); ++k) {
      const double number = is_planned_ ? numbers_[leaves[k]] : forest_.nodes[leaves[k]].number;
      double* own = margins + forest_.output[first + k] * block.rows;
      if (forest_.width == 1) *own += number;
      for (int64_t j = 0; forest_.width > 1 && j < forest_.width; ++j)
        own[j * block.rows] += forest_.leaf_vectors[static_cast<int64_t>(number) + j];
    }
  }
}

}  // namespace hb
