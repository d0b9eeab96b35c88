#include "model/prepared_forest.h"

#include <algorithm>

#include "model/mask_plan.h"
#include "runtime/error.h"

namespace hb {
namespace {

constexpr int64_t kMostBitmapWords = 1 << 22;

struct Bitmaps {
  std::vector<int32_t> sets;
  std::vector<int32_t> set_end;
};

// Every set of levels as a bitmap, which is faster to look in than a list. Empty if they already are, or are too large.
Bitmaps AsBitmaps(const ForestView& forest) {
  const auto words_of = [&](int64_t node) {
    return forest.feature[node] == kLeaf ? 0 : BitmapWords(Max(forest.levels[forest.feature[node]], 0));
  };
  if (std::all_of(forest.levels.data, forest.levels.data + forest.levels.size, UsesBitmap)) return {};
  int64_t words = 0;
  for (int64_t node = 0; node < forest.feature.size; ++node) words += words_of(node);
  if (words > kMostBitmapWords) return {};
  Bitmaps bitmaps{std::vector<int32_t>(words), {}};
  for (int32_t node = 0, begin = 0; node < forest.feature.size; begin += words_of(node++)) {
    for (const int32_t level : LeftLevels(forest, node))
      bitmaps.sets[begin + level / kLevelsPerWord] |= 1 << (level % kLevelsPerWord);
    bitmaps.set_end.push_back(begin + words_of(node));
  }
  return bitmaps;
}

template <class T>
std::vector<T> ToVector(Span<T> span) {
  return {span.data, span.data + span.size};
}

}  // namespace

void CheckColumns(Span<int32_t> levels, const Source& source) {
  if (source.Columns() != levels.size || levels.size > PackedNode::kFeatureMask) {
    Fail("The model has ", levels.size, " features, but the data have ", source.Columns(), " columns.");
  }
  for (int32_t j = 0; j < source.Columns(); ++j) {
    if (source.Levels(j) != levels[j]) Fail("The model is damaged: its trees and columns disagree on levels.");
  }
}

PreparedForest::PreparedForest(const ForestView& forest)
    : baseline(ToVector(forest.baseline)),
      levels(ToVector(forest.levels)),
      root(ToVector(forest.root)),
      round(ToVector(forest.round)),
      output(ToVector(forest.output)),
      bags(forest.bags),
      width(Width(forest)),
      columns(FeaturesSplitOn(forest, forest.root.size)) {
  if (columns.empty() && !levels.empty()) columns.push_back(0);
  Bitmaps bitmaps = AsBitmaps(forest);
  const bool all_bitmaps = !bitmaps.sets.empty();
  ForestView repacked = forest;
  if (all_bitmaps) repacked.set_end.data = bitmaps.set_end.data();
  sets = all_bitmaps ? std::move(bitmaps.sets) : ToVector(forest.sets);

  std::vector<uint32_t> column_of(levels.size());
  for (size_t k = 0; k < columns.size(); ++k) column_of[columns[k]] = k;
  nodes.reserve(forest.feature.size);
  for (int64_t node = 0; node < forest.feature.size; ++node) {
    PackedNode packed = PackNode(repacked, node, all_bitmaps);
    if (!packed.IsLeaf()) packed.feature = (packed.feature & ~PackedNode::kFeatureMask) | column_of[packed.Column()];
    if (packed.IsLeaf() && width > 1) {
      packed.number = static_cast<double>(leaf_vectors.size());
      leaf_vectors.insert(leaf_vectors.end(), &forest.value[node * width], &forest.value[node * width] + width);
    }
    has_factors |= packed.IsOnFactor();
    nodes.push_back(packed);
  }
}

int64_t PreparedForest::TreesInRounds(int32_t rounds) const {
  return hb::TreesInRounds({round.data(), Trees()}, rounds);
}

int32_t PreparedForest::EndOfTree(int64_t tree) const {
  return tree + 1 < Trees() ? root[tree + 1] : static_cast<int32_t>(nodes.size());
}

Source PreparedForest::UsedColumns(const Source& source) const {
  CheckColumns({levels.data(), static_cast<int64_t>(levels.size())}, source);
  return source.Pick(columns);
}

const MaskPlan& PreparedForest::Masks() const {
  if (masks_ == nullptr) masks_ = std::make_shared<const MaskPlan>(PlanMasks(*this));
  return *masks_;
}

}  // namespace hb
