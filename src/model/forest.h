// A fitted model as flat arrays. docs/model-format.md describes them.
#pragma once

#include <vector>

#include "model/level_set.h"

namespace hb {

constexpr int32_t kLeaf = -1;

// `Array` is a std::vector while a forest grows, and a Span when it is read in place.
template <template <class...> class Array>
struct ForestArrays {
  Array<double> baseline;  // For each output of each bag.
  Array<int32_t> levels;   // For each feature: its number of levels, or -1 if it is numeric.
  Array<int32_t> sets;     // The words of all level sets.
  // For each tree.
  Array<int32_t> root;
  Array<int32_t> round;
  Array<int32_t> output;
  // For each node, tree by tree in breadth-first order.
  Array<int32_t> feature;  // Or kLeaf.
  Array<int32_t> left;     // The right child follows the left.
  Array<uint8_t> missing_left;
  Array<double> threshold;
  Array<int32_t> set_end;  // A node's set lies between the previous node's end and its own.
  Array<double> value;     // Width() for each node. They add to its tree's output and those that follow.
  Array<double> cover;
  Array<double> gain;
  // The outputs are those of so many models, one model after another. A prediction is their mean.
  int32_t bags = 1;
};

// Calls visit(name, array of the first forest, array of the second, ...) for each array.
template <class Visit, class... Forests>
void ForEachArray(Visit visit, Forests&... forests) {
  visit("baseline", forests.baseline...);
  visit("levels", forests.levels...);
  visit("sets", forests.sets...);
  visit("root", forests.root...);
  visit("round", forests.round...);
  visit("output", forests.output...);
  visit("feature", forests.feature...);
  visit("left", forests.left...);
  visit("missing_left", forests.missing_left...);
  visit("threshold", forests.threshold...);
  visit("set_end", forests.set_end...);
  visit("value", forests.value...);
  visit("cover", forests.cover...);
  visit("gain", forests.gain...);
}

template <class T>
struct Span {
  using value_type = T;

  const T* data = nullptr;
  int64_t size = 0;

  HB_INLINE const T& operator[](int64_t i) const { return data[i]; }
};

using Forest = ForestArrays<std::vector>;
using ForestView = ForestArrays<Span>;

ForestView ViewOf(const Forest& forest);
Forest CopyOf(const ForestView& view);

bool HasFactors(const ForestView& forest);

// The number of values in a node: 1, or with vector leaves one for each of a bag's outputs.
inline int64_t Width(const ForestView& forest) {
  return forest.feature.size == 0 ? 1 : forest.value.size / forest.feature.size;
}

// The features that the first `trees` split on, rising.
std::vector<int32_t> FeaturesSplitOn(const ForestView& forest, int64_t trees);

// Throws unless every walk from a root stays inside the arrays and ends at a leaf with a finite value.
void CheckForest(const ForestView& forest);

// `round` has the round of each tree.
int64_t TreesInRounds(Span<int32_t> round, int32_t rounds);

// Drops the trees of the later rounds.
void KeepRounds(int32_t rounds, Forest* forest);

// The levels that a node sends left, sorted. Empty unless the node splits on a factor.
std::vector<int32_t> LeftLevels(const ForestView& forest, int64_t node);

}  // namespace hb
