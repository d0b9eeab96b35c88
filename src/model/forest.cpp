#include "model/forest.h"

#include <algorithm>
#include <cmath>

#include "runtime/error.h"

namespace hb {
namespace {

void Require(bool holds, const char* otherwise) {
  if (!holds) Fail("The model is damaged: ", otherwise, ". Load it again from an intact copy, or refit it.");
}

void CheckNode(const ForestView& forest, int64_t node, int64_t tree_end) {
  const int64_t set_size = int64_t{forest.set_end[node]} - (node == 0 ? 0 : forest.set_end[node - 1]);
  Require(set_size >= 0 && forest.set_end[node] <= forest.sets.size, "a set of levels lies outside its array");
  const int32_t feature = forest.feature[node];
  if (feature == kLeaf) return Require(std::isfinite(forest.value[node]), "a leaf has no finite value");
  Require(feature >= 0 && feature < forest.levels.size, "a split names no feature");
  Require(forest.left[node] > node && forest.left[node] < tree_end - 1, "a node's children lie outside its tree");
  const int32_t levels = forest.levels[feature];
  if (levels < 0) return Require(!IsMissing(forest.threshold[node]), "a split has no threshold");
  Require(!UsesBitmap(levels) || set_size == BitmapWords(levels), "a set of levels has the wrong length");
}

}  // namespace

ForestView ViewOf(const Forest& forest) {
  ForestView view;
  ForEachArray(
      [](const char* /*name*/, const auto& from, auto& to) {
        to = {from.data(), static_cast<int64_t>(from.size())};
      },
      forest, view);
  return view;
}

void CheckForest(const ForestView& forest) {
  const int64_t trees = forest.root.size;
  const int64_t nodes = forest.feature.size;
  Require(forest.round.size == trees && forest.output.size == trees, "its trees' arrays differ in length");
  for (const int64_t size : {forest.left.size, forest.missing_left.size, forest.threshold.size, forest.set_end.size,
                             forest.value.size, forest.cover.size, forest.gain.size}) {
    Require(size == nodes, "its nodes' arrays differ in length");
  }
  Require(forest.baseline.size > 0, "it has no baseline");
  for (int64_t k = 0; k < forest.baseline.size; ++k)
    Require(std::isfinite(forest.baseline[k]), "a baseline is not finite");
  Require(trees == 0 ? nodes == 0 : forest.root[0] == 0, "some nodes belong to no tree");
  for (int64_t tree = 0; tree < trees; ++tree) {
    const int64_t end = tree + 1 < trees ? forest.root[tree + 1] : nodes;
    Require(forest.root[tree] < end && end <= nodes, "a tree lies outside the nodes");
    Require(forest.output[tree] >= 0 && forest.output[tree] < forest.baseline.size, "a tree belongs to no output");
    Require(forest.round[tree] >= (tree == 0 ? 0 : forest.round[tree - 1]), "its rounds are out of order");
    for (int64_t node = forest.root[tree]; node < end; ++node) CheckNode(forest, node, end);
  }
}

void KeepRounds(int32_t rounds, Forest* forest) {
  const size_t trees = std::lower_bound(forest->round.begin(), forest->round.end(), rounds) - forest->round.begin();
  if (trees == forest->root.size()) return;
  const size_t nodes = forest->root[trees];
  forest->sets.resize(nodes == 0 ? 0 : forest->set_end[nodes - 1]);
  for (auto* array : {&forest->root, &forest->round, &forest->output}) array->resize(trees);
  for (auto* array : {&forest->feature, &forest->left, &forest->set_end}) array->resize(nodes);
  for (auto* array : {&forest->threshold, &forest->value, &forest->cover, &forest->gain}) array->resize(nodes);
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
