// The pairs of a query's rows, 32 by 32.
//
// At step s, upper row k is paired with the tile's row (k + s) mod 32, so no row is in two pairs of one step. A step is
// then one instruction stream for a warp or for CPU vectors. Each pair is computed once, and both devices add in the
// same order.
#pragma once

#include "objective/objective.h"
#include "runtime/team.h"

namespace hb {

constexpr int kTile = Warp::kWidth;

// Swapping two rows changes the metric by the difference of their gains times that of their discounts.
struct RankedRow {
  float score;  // Minus the query's best score, so that a large offset costs no precision.
  float gain;
  float discount;
  float weight;  // As a fraction of the query's. A pair has that of its more relevant row.

  // Padding rows. Their discounts are outside the real range, so they form no pairs.
  HB_INLINE static RankedRow NoUpper() { return {0, 0, -64, 0}; }
  HB_INLINE static RankedRow NoLower() { return {0, 0, 2, 0}; }
};

// A pair's contribution to the gradient of `above`. The other row gets the opposite gradient and the same hessian. It
// is zero unless `above` has the greater discount. If kWeighted, the pair is weighted by the change in the metric
// divided by the gap in score.
template <bool kWeighted>
HB_INLINE Gradient PairGradient(RankedRow above, RankedRow below, float least_damping) {
  const float gap = std::fabs(above.score - below.score);
  const float gain_change = above.gain - below.gain;
  const float swap = std::fabs(gain_change) * Max(above.discount - below.discount, 0.0F);
  const float odds = ExpOfNegative(-gap);
  // One division serves both the sigmoid and the damping.
  const float damping = kWeighted ? gap + least_damping : 1.0F;
  const float reciprocal = 1 / ((1 + odds) * damping);
  const float of_rows = gain_change > 0 ? above.weight : below.weight;
  const float weight = (kWeighted ? swap : swap > 0 ? 1.0F : 0.0F) * of_rows * reciprocal;
  return {(gain_change > 0 ? -odds : 1.0F) * weight, 2 * Max(odds * (reciprocal * damping), 1e-16F) * weight};
}

template <int kRows>
struct RankedRows {
  float score[kRows];
  float gain[kRows];
  float discount[kRows];
  float weight[kRows];

  HB_INLINE RankedRow Get(int i) const { return {score[i], gain[i], discount[i], weight[i]}; }
  HB_INLINE void Set(int i, RankedRow row) {
    score[i] = row.score;
    gain[i] = row.gain;
    discount[i] = row.discount;
    weight[i] = row.weight;
  }
};

template <class T, int kRows>
struct GradientSums {
  T first[kRows];
  T second[kRows];
};

// Each row is stored twice, 32 places apart, so that k + s needs no modulo.
struct Tile {
  RankedRows<2 * kTile> rows;
  GradientSums<float, 2 * kTile> totals;
  double magnitudes[kTile];
};

// The upper rows that one member of a warp holds: one on a GPU, and all on the CPU.
struct UpperRows {
  static constexpr int kOwn = kTile / Warp::kMembers;
  static constexpr int kStepsAtOnce = 4;

  RankedRows<kOwn> rows;
  GradientSums<double, kOwn> totals{};
  double magnitudes[kOwn] = {};

  template <bool kWeighted>
  HB_INLINE void AddTile(const Warp& team, int steps, bool scores_differ, Tile* tile) {
    const float least_damping = scores_differ ? 0.01F : 1.0F;
    GradientSums<float, kOwn> sums{};
    float sizes[kOwn] = {};
    for (int step = 0; step < steps; step += kStepsAtOnce) {
      GradientSums<float, kOwn> pairs[kStepsAtOnce];
      HB_UNROLL_4
      for (int u = 0; u < kStepsAtOnce; ++u) {
        for (int i = 0; i < kOwn; ++i) {
          const Gradient pair =
              PairGradient<kWeighted>(rows.Get(i), tile->rows.Get(team.Rank() + i + step + u), least_damping);
          pairs[u].first[i] = pair.first;
          pairs[u].second[i] = pair.second;
        }
      }
      HB_UNROLL_4
      for (int u = 0; u < kStepsAtOnce; ++u) {
        for (int i = 0; i < kOwn; ++i) {
          sums.first[i] += pairs[u].first[i];
          sums.second[i] += pairs[u].second[i];
          sizes[i] += std::fabs(pairs[u].first[i]);
          tile->totals.first[team.Rank() + i + step + u] -= pairs[u].first[i];
          tile->totals.second[team.Rank() + i + step + u] += pairs[u].second[i];
        }
        team.Sync();
      }
    }
    for (int i = 0; i < kOwn; ++i) {
      totals.first[i] += sums.first[i];
      totals.second[i] += sums.second[i];
      magnitudes[i] += sizes[i];
    }
  }
};

}  // namespace hb
