// The order in which a factor's levels are tried. The best split into two sets is a cut in it (Fisher, 1958).
//
// Among thousands of levels, noise alone offers a cut that beats every other feature's. So in a large factor the search
// sees each level's mean drawn towards the node's, as far as an empirical Bayes estimate of their true spread says.
#pragma once

#include "runtime/team.h"
#include "tree/growth.h"

namespace hb {

HB_INLINE int32_t SymbolOfEntry(uint64_t entry) { return static_cast<int32_t>(entry & 0xffffffff); }

// Each level is judged as if it had so much more hessian, at the common ratio of gradient to hessian.
struct Shrinkage {
  double prior = 0;
  double ratio = 0;

  HB_INLINE double Excess(Sums sums) const {
    return static_cast<double>(sums.gradient) - ratio * static_cast<double>(sums.hessian);
  }

  HB_INLINE double Doubt(Sums sums) const { return prior / (static_cast<double>(sums.hessian) + prior); }

  HB_INLINE Sums Apply(Sums sums) const {
    return prior == 0 ? sums : Sums{sums.gradient - llrint(Excess(sums) * Doubt(sums)), sums.hessian};
  }
};

// In fixed point, since a team adds these up in another order than one thread does.
struct LevelSpread {
  static constexpr double kChiUnit = 0x1p10;
  static constexpr double kShareUnit = 0x1p60;

  int64_t levels;
  int64_t chi_square;
  int64_t squared_shares;

  HB_INLINE LevelSpread operator+(const LevelSpread& other) const {
    return {levels + other.levels, chi_square + other.chi_square, squared_shares + other.squared_shares};
  }
};

// The variance of the levels' means that noise does not explain gives the prior. Returns it as a share of the node's
// hessian.
HB_INLINE double PriorShare(const SplitRule& rule, const LevelSpread& spread, bool is_root) {
  const auto freedom = static_cast<double>(spread.levels - 1);
  const double chi_square = static_cast<double>(spread.chi_square) / LevelSpread::kChiUnit;
  const double concentration = static_cast<double>(spread.squared_shares) / LevelSpread::kShareUnit;
  // The tree's dispersion includes what this factor explains. Only a root's rows are counted, to take that out.
  const double noise =
      is_root && rule.rows > 2 * freedom ? Clamp((rule.rows - chi_square) / (rule.rows - freedom), 0.0, 1.0) : 1;
  const double signal = chi_square - noise * (freedom + rule.knob[0] * std::sqrt(2 * freedom));
  // The second bound lets a few large levels stand out among any number of small ones.
  return noise / Max(signal / Max(1 - concentration, 0x1p-30), rule.knob[1] / std::sqrt(concentration));
}

template <class TeamType>
HB_INLINE Shrinkage ShrinkageOf(const TeamType& team, const SplitRule& rule, const Node& node,
                                FeatureHistogram histogram, int32_t levels) {
  if (levels <= rule.knob[2] || rule.dispersion == 0) return {};
  const auto hessian = static_cast<double>(node.sums.hessian);
  Shrinkage shrinkage{0, static_cast<double>(node.sums.gradient) / hessian};
  LevelSpread spread{};
  for (int32_t symbol = team.Rank(); symbol <= levels; symbol += team.Size()) {
    const Sums sums = histogram[symbol];
    if (sums.IsEmpty()) continue;
    const double excess = shrinkage.Excess(sums);
    const double share = static_cast<double>(sums.hessian) / hessian;
    const double chi_square = Min(excess * excess / (static_cast<double>(sums.hessian) * rule.dispersion), 0x1p24);
    spread = spread + LevelSpread{1, static_cast<int64_t>(chi_square * LevelSpread::kChiUnit),
                                  static_cast<int64_t>(share * share * LevelSpread::kShareUnit)};
  }
  shrinkage.prior = hessian * PriorShare(rule, team.Reduce(spread), node.parent < 0);
  if (shrinkage.prior == 0) return {};

  // Under this ratio the shrunken gradients add up to the node's.
  Sums doubted{};
  for (int32_t symbol = team.Rank(); symbol <= levels; symbol += team.Size()) {
    const Sums sums = histogram[symbol];
    if (sums.IsEmpty()) continue;
    const double doubt = shrinkage.Doubt(sums);
    doubted += {static_cast<int64_t>(doubt * static_cast<double>(sums.gradient)),
                static_cast<int64_t>(doubt * static_cast<double>(sums.hessian))};
  }
  doubted = team.Reduce(doubted);
  if (!doubted.IsEmpty())
    shrinkage.ratio = static_cast<double>(doubted.gradient) / static_cast<double>(doubted.hessian);
  return shrinkage;
}

// Writes an entry for each symbol that the node holds, missing included, ordered by the step that it would take
// alone and then by symbol. Returns their number. `entries` needs room for levels + 1.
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
      const double step = shrinkage.Excess(sums) / (rule.Resistance(sums) + shrinkage.prior);
      entries[present + through - 1] = SortKey(step) >> 32 << 32 | static_cast<uint32_t>(symbol);
    }
    present += added;
  }
  team.Sort(entries, present);
  return present;
}

}  // namespace hb
