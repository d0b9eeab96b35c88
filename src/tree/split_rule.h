// Leaf values, split gains and the order among splits.
#pragma once

#include "objective/gradient.h"
#include "runtime/arithmetic.h"
#include "runtime/assert.h"
#include "tree/settings.h"

namespace hb {

// The range that monotone constraints leave to a node's step.
struct Bounds {
  double low;
  double high;

  HB_INLINE static Bounds None() { return {-kInfinity, kInfinity}; }
  HB_INLINE double Limit(double step) const { return Clamp(step, low, high); }

  // Side 0 is the left.
  HB_INLINE Bounds OfChild(int side, int direction, double middle) const {
    if (direction == 0) return *this;
    return (direction > 0) == (side == 0) ? Bounds{low, middle} : Bounds{middle, high};
  }
};

// The totals over a tree's rows. `squares` and `rows` are needed only for large factors.
struct RootTotals {
  static constexpr float kSquareUnit = 0x1p-16F;

  Sums sums;
  int64_t squares;  // The sum of squared gradients, on the narrow scale.
  int64_t rows;

  HB_INLINE static int64_t Square(float scaled) {
    return static_cast<int64_t>(Min(scaled * scaled * kSquareUnit, 0x1p40F));
  }
};

// One tree's settings, in the units of its fixed-point sums.
struct SplitRule {
  Scale scale;
  double l2;
  double l1;
  double min_gain;
  double max_step;
  int64_t min_hessian;
  double learning_rate;
  int32_t depth;
  int32_t sum_bits;    // Every sum over the tree's rows is below 2 to this power, or else below 2^32.
  float narrow_scale;  // The gradients' scale if `wide_sums` were off.
  double dispersion;   // The variance of a sum of gradients, for each unit of its hessian.
  double rows;
  double smoothing;  // Unscaled, like a node's cover.

  HB_INLINE static SplitRule From(const TreeSettings& settings, Scale scale, float narrow_scale) {
    const double g = scale.gradient;
    const double h = scale.hessian;
    SplitRule rule{};
    rule.scale = scale;
    rule.l2 = settings.l2 * h;
    rule.l1 = settings.l1 * g;
    rule.min_gain = settings.min_gain * g * g / h;
    rule.max_step = settings.max_step * g / h;
    rule.min_hessian = static_cast<int64_t>(std::ceil(Clamp(settings.min_leaf_weight * h, 1.0, 0x1p62)));
    rule.learning_rate = settings.learning_rate;
    rule.depth = settings.depth;
    rule.sum_bits = 63;
    rule.narrow_scale = narrow_scale;
    rule.smoothing = settings.smoothing;
    return rule;
  }

  HB_INLINE void SetDispersion(const RootTotals& totals) {
    if (totals.sums.IsEmpty()) return;
    const double widening = static_cast<double>(scale.gradient) / narrow_scale;
    dispersion = static_cast<double>(totals.squares) / RootTotals::kSquareUnit * widening * widening /
                 static_cast<double>(totals.sums.hessian);
    rows = static_cast<double>(totals.rows);
  }

  // |G| soft-thresholded by the L1 penalty.
  HB_INLINE double ThresholdedGradient(Sums sums) const {
    return Max(std::fabs(static_cast<double>(sums.gradient)) - l1, 0.0);
  }
  HB_INLINE double RegularisedHessian(Sums sums) const { return static_cast<double>(sums.hessian) + l2; }
  HB_INLINE double NewtonStep(Sums sums, Bounds bounds) const {
    const double size = sums.IsEmpty() ? 0 : Min(ThresholdedGradient(sums) / RegularisedHessian(sums), max_step);
    return bounds.Limit(sums.gradient > 0 ? 0 - size : size);
  }

  // Twice the second-order reduction in loss from a leaf's step. It is G^2 / (H + l2) unless the step is clipped.
  HB_INLINE double Score(Sums sums, double step) const {
    const double gradient = static_cast<double>(step < 0 ? sums.gradient : -sums.gradient) - l1;
    return std::fabs(step) * (2 * gradient - RegularisedHessian(sums) * std::fabs(step));
  }

  HB_INLINE bool CanSplit(Sums sums, int at_depth) const { return at_depth < depth && sums.hessian / 2 >= min_hessian; }

  // Hierarchical shrinkage: a node moves from its parent's smoothed estimate by a fraction of the difference between
  // their raw estimates. The fraction grows with the parent's cover.
  HB_INLINE double Smoothed(double own, double parent_own, double parent_smoothed, double parent_cover) const {
    return smoothing == 0 ? own : parent_smoothed + (own - parent_own) * (parent_cover / (parent_cover + smoothing));
  }

  // The inverse of a power of two, without a slow division.
  HB_INLINE static double Inverse(double power) { return PowerOfTwo(-Exponent(power)); }

  // These convert from fixed-point units.
  HB_INLINE double LeafValue(double step) const {
    return step * scale.hessian * Inverse(scale.gradient) * learning_rate;
  }
  HB_INLINE double Cover(Sums sums) const { return static_cast<double>(sums.hessian) * Inverse(scale.hessian); }
  HB_INLINE double Gain(double gain) const {
    return gain * Inverse(scale.gradient) * Inverse(scale.gradient) * scale.hessian;
  }
};

// A split as one integer, so that an atomic maximum finds the winner in any order of search. The higher gain wins,
// compared to 22 bits; then the lower position, and so the lower feature; then missing values going right.
// 0 stands for no split.
class SplitKey {
 public:
  HB_INLINE explicit SplitKey(uint64_t bits) : bits_(bits) {}
  HB_INLINE SplitKey(double gain, int32_t position, bool missing_left)
      : bits_(BitCast<uint64_t>(gain) >> 31 << 32 | ~(static_cast<uint32_t>(position) << 1 | (missing_left ? 1 : 0))) {}

  HB_INLINE uint64_t Bits() const { return bits_; }
  HB_INLINE uint64_t GainBits() const { return bits_ >> 32; }
  HB_INLINE double GainFloor() const { return BitCast<double>(GainBits() << 31); }
  HB_INLINE int32_t Position() const { return static_cast<int32_t>(~static_cast<uint32_t>(bits_) >> 1); }
  HB_INLINE bool MissingLeft() const { return (bits_ & 1) == 0; }

 private:
  uint64_t bits_;
};

// Keeps the best of the splits offered for one node and feature. `bounds` is null if no feature is monotone.
class SplitEvaluator {
 public:
  HB_INLINE SplitEvaluator(const SplitRule& rule, Sums total, double score, uint64_t best_so_far, const Bounds* bounds,
                           int direction)
      : rule_(rule), total_(total), score_(score), bounds_(bounds), direction_(direction) {
    Keep(best_so_far);
  }

  HB_INLINE void Offer(Sums left, int32_t position, bool missing_left) {
    Consider(left, position, missing_left, direction_);
  }

  // Missing values have no order, so splitting them from the rest never violates a monotone constraint.
  HB_INLINE void OfferMissing(Sums missing, int32_t position) { Consider(missing, position, true, 0); }

  HB_INLINE uint64_t Best() const { return best_; }

  // `best` is at least Best().
  HB_INLINE void Keep(uint64_t best) {
    best_ = best;
    score_to_beat_ = (score_ + SplitKey(best).GainFloor()) * (1 - 0x1p-44);
  }

  // Most splits need not be offered, because their unclipped scores together are below this.
  HB_INLINE double ScoreToBeat() const { return score_to_beat_; }

  // The same in single precision, for a GPU: a split cannot win if its RoughScore() is below RoughScoreToBeat().
  HB_INLINE float RoughScore(Sums left) const {
    const Sums right = total_ - left;
    const auto l1 = static_cast<float>(rule_.l1 * (1 - 0x1p-20));
    const auto l2 = static_cast<float>(Min(rule_.l2, 0x1p62));
    const auto score = [&](Sums sums) {
      const float gradient = Max(std::fabs(static_cast<float>(sums.gradient)) - l1, 0.0F);
      return gradient * RoughQuotient(gradient, static_cast<float>(sums.hessian) + l2);
    };
    return Min(left.hessian, right.hessian) < rule_.min_hessian ? -1 : score(left) + score(right);
  }
  HB_INLINE float RoughScoreToBeat() const {
    return static_cast<float>(Max(score_to_beat_ * (1 - 0x1p-19) - 0x1p-100, 0.0));
  }

 private:
  // Within two units in the last place.
  HB_INLINE static float RoughQuotient(float numerator, float denominator) {
#ifdef __CUDA_ARCH__
    return __fdividef(numerator, denominator);
#else
    return numerator / denominator;
#endif
  }

  HB_INLINE void Consider(Sums left, int32_t position, bool missing_left, int direction) {
    HB_ASSERT(position >= 0);
    const Sums right = total_ - left;
    if (left.hessian < rule_.min_hessian || right.hessian < rule_.min_hessian) return;
    const double gradient_left = rule_.ThresholdedGradient(left);
    const double gradient_right = rule_.ThresholdedGradient(right);
    const double hessian_left = rule_.RegularisedHessian(left);
    const double hessian_right = rule_.RegularisedHessian(right);
    // The two unclipped scores as one fraction. Most splits lose here, without a division.
    const double numerator =
        gradient_left * gradient_left * hessian_right + gradient_right * gradient_right * hessian_left;
    const double denominator = hessian_left * hessian_right;
    if (numerator < score_to_beat_ * denominator) return;
    const bool may_clip = rule_.max_step < kInfinity || bounds_ != nullptr;
    const double gain = (may_clip ? ClippedScores(left, right, direction) : numerator / denominator) - score_;
    // A gain within the rounding error of the scores counts as 0. The bound is relative, so tiny responses still split.
    if (gain > rule_.min_gain + std::fabs(score_) * 0x1p-46)
      Keep(Max(best_, SplitKey(gain, position, missing_left).Bits()));
  }

  HB_INLINE double ClippedScores(Sums left, Sums right, int direction) const {
    const Bounds bounds = bounds_ == nullptr ? Bounds::None() : *bounds_;
    const double left_step = rule_.NewtonStep(left, bounds);
    const double right_step = rule_.NewtonStep(right, bounds);
    if (direction * (right_step - left_step) < 0) return -kInfinity;
    return rule_.Score(left, left_step) + rule_.Score(right, right_step);
  }

  const SplitRule& rule_;
  Sums total_;
  double score_;
  const Bounds* bounds_;
  int direction_;
  uint64_t best_ = 0;
  double score_to_beat_ = 0;
};

}  // namespace hb
