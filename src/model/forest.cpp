#include "model/forest.h"

#include <algorithm>
#include <cmath>

#include "runtime/assert.h"
#include "runtime/error.h"

namespace hb {
namespace {

void Require(bool holds, const char* otherwise) {
  if (!holds) Fail("The model is damaged: ", otherwise, ". Load it again from an intact copy, or refit it.");
}

// The loops have no branch, so they use vector instructions.
bool NodesAreValid(const ForestView& forest, int32_t begin, int32_t end) {
  const auto n_features = static_cast<uint32_t>(forest.levels.size);
  const int32_t* feature = forest.feature.data;
  const int32_t* left = forest.left.data;
  const double* value = forest.value.data;
  const int64_t width = Width(forest);
  const double* threshold = forest.threshold.data;
  uint32_t faults = 0;
  for (int32_t node = begin; node < end; ++node) {
    const uint32_t invalid = (static_cast<uint32_t>(feature[node]) >= n_features ? 1 : 0) |
                             (left[node] <= node ? 1 : 0) | (left[node] >= end - 1 ? 1 : 0);
    faults |= invalid & (feature[node] != kLeaf ? 1 : 0);
  }
  // The top bit ends up set if a value is infinite or NaN, or if a threshold is NaN.
  constexpr uint64_t kExponentBits = 0x7ff0000000000000;
  uint64_t unusable = 0;
  for (int64_t at = begin * width; at < end * width; ++at)
    unusable |= (BitCast<uint64_t>(value[at]) & kExponentBits) + (uint64_t{1} << 52);
  for (int32_t node = begin; node < end; ++node)
    unusable |= kExponentBits - (BitCast<uint64_t>(threshold[node]) << 1 >> 1);
  return faults == 0 && (unusable >> 63) == 0;
}

void CheckSets(const ForestView& forest, int32_t begin, int32_t end) {
  for (int32_t node = begin; node < end; ++node) {
    const int32_t start = node == 0 ? 0 : forest.set_end[node - 1];
    Require(start >= 0 && start <= forest.set_end[node] && forest.set_end[node] <= forest.sets.size,
            "a set of levels lies outside its array");
    const int32_t levels = forest.feature[node] == kLeaf ? -1 : forest.levels[forest.feature[node]];
    Require(levels < 0 || !UsesBitmap(levels) || forest.set_end[node] - start == BitmapWords(levels),
            "a set of levels has the wrong length");
    for (int32_t at = start; levels >= 0 && !UsesBitmap(levels) && at < forest.set_end[node]; ++at) {
      Require(forest.sets[at] > (at == start ? -1 : forest.sets[at - 1]) && forest.sets[at] < levels,
              "a list of levels is out of order");
    }
  }
}

}  // namespace

ForestView ViewOf(const Forest& forest) {
  ForestView view;
  ForEachArray(
      [](const char* /*name*/, const auto& from, auto& to) {
        to = {from.data(), static_cast<int64_t>(from.size())};
      },
      forest, view);
  view.bags = forest.bags;
  return view;
}

Forest CopyOf(const ForestView& view) {
  Forest forest;
  ForEachArray([](const char* /*name*/, const auto& from, auto& to) { to.assign(from.data, from.data + from.size); },
               view, forest);
  forest.bags = view.bags;
  return forest;
}

bool HasFactors(const ForestView& forest) {
  return std::any_of(forest.levels.data, forest.levels.data + forest.levels.size, [](int32_t n) { return n >= 0; });
}

std::vector<int32_t> FeaturesSplitOn(const ForestView& forest, int64_t trees) {
  std::vector<bool> is_used(forest.levels.size);
  const int64_t end = trees < forest.root.size ? forest.root[trees] : forest.feature.size;
  for (int64_t node = 0; node < end; ++node) {
    if (forest.feature[node] != kLeaf) is_used[forest.feature[node]] = true;
  }
  std::vector<int32_t> used;
  for (int32_t j = 0; j < forest.levels.size; ++j) {
    if (is_used[j]) used.push_back(j);
  }
  return used;
}

void CheckForest(const ForestView& forest) {
  const int64_t trees = forest.root.size;
  const int64_t nodes = forest.feature.size;
  Require(forest.round.size == trees && forest.output.size == trees, "its trees' arrays differ in length");
  for (const int64_t size : {forest.left.size, forest.missing_left.size, forest.threshold.size, forest.set_end.size,
                             forest.cover.size, forest.gain.size}) {
    Require(size == nodes, "its nodes' arrays differ in length");
  }
  Require(forest.baseline.size > 0, "it has no baseline");
  Require(forest.bags > 0 && forest.baseline.size % forest.bags == 0, "its outputs do not divide into its bags");
  const int64_t width = Width(forest);
  Require(forest.value.size == nodes * width && (width == 1 || width == forest.baseline.size / forest.bags),
          "its nodes' arrays differ in length");
  for (int64_t k = 0; k < forest.baseline.size; ++k)
    Require(std::isfinite(forest.baseline[k]), "a baseline is not finite");
  Require(trees == 0 ? nodes == 0 : forest.root[0] == 0, "some nodes belong to no tree");
  for (int64_t tree = 0; tree < trees; ++tree) {
    const int64_t end = tree + 1 < trees ? forest.root[tree + 1] : nodes;
    Require(forest.root[tree] < end && end <= nodes, "a tree lies outside the nodes");
    Require(forest.output[tree] >= 0 && forest.output[tree] + width <= forest.baseline.size,
            "a tree belongs to no output");
    Require(forest.round[tree] >= (tree == 0 ? 0 : forest.round[tree - 1]) && forest.round[tree] <= tree,
            "its rounds are out of order");
  }
  const bool has_factors = HasFactors(forest);
  for (int64_t tree = 0; tree < trees; ++tree) {
    const auto end = static_cast<int32_t>(tree + 1 < trees ? forest.root[tree + 1] : nodes);
    Require(NodesAreValid(forest, forest.root[tree], end), "a node has an invalid feature, child, threshold or value");
    if (has_factors) CheckSets(forest, forest.root[tree], end);
  }
}

int64_t TreesInRounds(Span<int32_t> round, int32_t rounds) {
  return std::lower_bound(round.data, round.data + round.size, rounds) - round.data;
}

void KeepRounds(int32_t rounds, Forest* forest) {
  HB_ASSERT(rounds >= 0);
  const size_t trees = TreesInRounds(ViewOf(*forest).round, rounds);
  if (trees == forest->root.size()) return;
  const size_t nodes = forest->root[trees];
  forest->value.resize(nodes * Width(ViewOf(*forest)));
  forest->sets.resize(nodes == 0 ? 0 : forest->set_end[nodes - 1]);
  for (auto* array : {&forest->root, &forest->round, &forest->output}) array->resize(trees);
  for (auto* array : {&forest->feature, &forest->left, &forest->set_end}) array->resize(nodes);
  for (auto* array : {&forest->threshold, &forest->cover, &forest->gain}) array->resize(nodes);
  forest->missing_left.resize(nodes);
}

std::vector<int32_t> LeftLevels(const ForestView& forest, int64_t node) {
  std::vector<int32_t> found;
  const int32_t levels = forest.feature[node] == kLeaf ? -1 : forest.levels[forest.feature[node]];
  if (levels < 0) return found;
  const int32_t* words = forest.sets.data + (node == 0 ? 0 : forest.set_end[node - 1]);
  if (!UsesBitmap(levels)) return {words, forest.sets.data + forest.set_end[node]};
  for (int32_t level = 0; level < levels; ++level) {
    if (SetContains(words, BitmapWords(levels), true, level)) found.push_back(level);
  }
  return found;
}

}  // namespace hb
