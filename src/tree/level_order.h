// Sorts a factor's levels for split search. The best split into two sets is a cut in this order (Fisher, 1958).
//
// With thousands of levels, noise alone gives a split that beats every other feature. So for a large factor the search
// shrinks each level's mean towards the node's, by an empirical Bayes estimate of the true variance between levels. If
// the levels vary no more than noise would, the node does not split on that factor.
#pragma once

#include "runtime/team_sort.h"
#include "tree/growth.h"

namespace hb {

HB_INLINE int32_t SymbolOfEntry(uint64_t entry) { return static_cast<int32_t>(entry & 0xffffffff); }

// How many standard errors the variance between levels must exceed noise by. False splits on a small factor do less
// harm.
HB_INLINE double NoiseMargin(int32_t levels) { return levels > kMostPlainLevels ? 3 : 1; }

// Each level gets `prior` extra hessian, with the node's common `ratio` of gradient to hessian.
struct Shrinkage {
  double prior = 0;
  double ratio = 0;

  HB_INLINE bool IsTotal() const { return prior == kInfinity; }

  HB_INLINE double Excess(Sums sums) const {
    return static_cast<double>(sums.gradient) - ratio * static_cast<double>(sums.hessian);
  }

  HB_INLINE double PriorWeight(Sums sums) const { return prior / (static_cast<double>(sums.hessian) + prior); }

  HB_INLINE Sums Apply(Sums sums) const {
    return prior == 0 ? sums : Sums{sums.gradient - llrint(Excess(sums) * PriorWeight(sums)), sums.hessian};
  }
};

// In fixed point, since a team adds these up in another order than one thread does.
struct LevelSpread {
  static constexpr double kChiUnit = 0x1p10;
  static constexpr double kWeightedChiUnit = 0x1p36;
  static constexpr double kFractionUnit = 0x1p60;

  int64_t levels;
  int64_t chi_square;
  int64_t weighted_chi_square;
  int64_t squared_fractions;

  HB_INLINE LevelSpread operator+(const LevelSpread& other) const {
    return {levels + other.levels, chi_square + other.chi_square, weighted_chi_square + other.weighted_chi_square,
            squared_fractions + other.squared_fractions};
  }
};

// The fraction of the tree's dispersion that is between levels. It needs the row count, which only a root has.
HB_INLINE double ExplainedFraction(const SplitRule& rule, const LevelSpread& spread) {
  const auto freedom = static_cast<double>(spread.levels - 1);
  const double chi_square = static_cast<double>(spread.chi_square) / LevelSpread::kChiUnit;
  return rule.rows > 2 * freedom ? Clamp((chi_square - freedom) / (rule.rows - freedom), 0.0, 1.0) : 0;
}

// The prior as a fraction of the node's hessian: the noise divided by the true variance of the level means. That
// variance is the larger of two estimates. The second weights levels by size, so that a few large levels stand out
// among many small ones.
HB_INLINE double PriorFraction(const LevelSpread& spread, double noise, double margin) {
  const auto freedom = static_cast<double>(spread.levels - 1);
  const double concentration = static_cast<double>(spread.squared_fractions) / LevelSpread::kFractionUnit;
  const double of_all = static_cast<double>(spread.chi_square) / LevelSpread::kChiUnit -
                        noise * (freedom + margin * std::sqrt(2 * freedom));
  const double of_large = static_cast<double>(spread.weighted_chi_square) / LevelSpread::kWeightedChiUnit -
                          noise * (1 - concentration + margin * std::sqrt(2 * concentration));
  const double variance = Max(of_all / Max(1 - concentration, 0x1p-30), of_large / concentration);
  return variance > 0 ? noise / variance : kInfinity;
}

template <class TeamType>
HB_INLINE Shrinkage ShrinkageOf(const TeamType& team, const Growth& growth, const Node& node, int32_t feature,
                                FeatureHistogram histogram) {
  const SplitRule& rule = growth.rules[node.tree];
  const int32_t levels = growth.features[feature].bins;
  if (!IsShrunk(levels, rule.l2, rule.smoothing) || rule.dispersion == 0) return {};
  const auto hessian = static_cast<double>(node.sums.hessian);
  Shrinkage shrinkage{0, static_cast<double>(node.sums.gradient) / hessian};
  LevelSpread spread{};
  HB_UNROLL_4
  for (int32_t symbol = team.Rank(); symbol <= levels; symbol += team.Size()) {
    const Sums sums = histogram[symbol];
    if (sums.IsEmpty()) continue;
    const double excess = shrinkage.Excess(sums);
    const double fraction = static_cast<double>(sums.hessian) / hessian;
    const double chi_square = Min(excess * excess / (static_cast<double>(sums.hessian) * rule.dispersion), 0x1p24);
    spread = spread + LevelSpread{1, static_cast<int64_t>(chi_square * LevelSpread::kChiUnit),
                                  static_cast<int64_t>(chi_square * fraction * LevelSpread::kWeightedChiUnit),
                                  static_cast<int64_t>(fraction * fraction * LevelSpread::kFractionUnit)};
  }
  spread = team.Reduce(spread);
  double& root_explained = growth.explained[int64_t{node.tree} * growth.n_features + feature];
  const double explained = node.parent < 0 ? ExplainedFraction(rule, spread) : root_explained;
  if (node.parent < 0 && team.Rank() == 0) root_explained = explained;
  shrinkage.prior = hessian * PriorFraction(spread, 1 - explained, NoiseMargin(levels));
  if (shrinkage.prior == 0 || shrinkage.IsTotal()) return shrinkage;

  // Under this ratio the shrunken gradients add up to the node's.
  Sums weighted{};
  for (int32_t symbol = team.Rank(); symbol <= levels; symbol += team.Size()) {
    const Sums sums = histogram[symbol];
    if (sums.IsEmpty()) continue;
    const double prior_weight = shrinkage.PriorWeight(sums);
    weighted += {static_cast<int64_t>(prior_weight * static_cast<double>(sums.gradient)),
                 static_cast<int64_t>(prior_weight * static_cast<double>(sums.hessian))};
  }
  weighted = team.Reduce(weighted);
  if (!weighted.IsEmpty())
    shrinkage.ratio = static_cast<double>(weighted.gradient) / static_cast<double>(weighted.hessian);
  return shrinkage;
}

// Writes an entry for each symbol that the node holds, missing included, ordered by the step that it would take
// alone and then by symbol. Returns their number. `entries` is from LevelScratch.
template <class TeamType>
HB_INLINE int32_t OrderLevels(const TeamType& team, const SplitRule& rule, Shrinkage shrinkage,
                              FeatureHistogram histogram, int32_t levels, uint64_t* entries) {
  int32_t present = 0;
  for (int32_t first = 0; first <= levels; first += team.Size()) {
    const int32_t symbol = first + team.Rank();
    const Sums sums = symbol <= levels ? histogram[symbol] : Sums{};
    int32_t added = 0;
    const int32_t through = team.Scan(sums.IsEmpty() ? 0 : 1, &added);
    if (!sums.IsEmpty()) {
      const double step = shrinkage.Excess(sums) / (rule.RegularisedHessian(sums) + shrinkage.prior);
      entries[present + through - 1] = SortKey(step) >> 32 << 32 | static_cast<uint32_t>(symbol);
    }
    present += added;
  }
  SortByHighHalf(team, entries, present, entries + levels + 1);
  return present;
}

}  // namespace hb
