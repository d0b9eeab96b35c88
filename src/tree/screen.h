// Tells which splits cannot win, in far fewer operations than scoring them takes.
//
// With the L2 penalty in the hessians, a split's two scores add up to G^2 / H + (G_left - H_left G / H)^2 H / (H_left
// H_right). The L1 penalty and limits on the steps only lower that.
#pragma once

#include "tree/split_rule.h"

namespace hb {

class Screen {
 public:
  HB_INLINE Screen(const SplitRule& rule, Sums total) : is_valid_(rule.sum_bits <= kMostShiftedBits) {
    const double l2 = std::floor(Min(rule.l2, 0x1p48));
    hessian_shift_ = kShift - l2;
    gradient_ = static_cast<double>(total.gradient);
    hessian_ = static_cast<double>(total.hessian) + 2 * l2;
    inverse_ = 1 / hessian_;
  }

  // It takes sums with this added, which makes their bits those of doubles. That is faster than converting them.
  HB_INLINE static Sums Shift() { return {BitCast<int64_t>(double{kShift}), BitCast<int64_t>(double{kShift})}; }

  // The margin covers the rounding errors, even where one side has very little hessian.
  HB_INLINE double Bar(double score_to_beat) const {
    return is_valid_ ? (score_to_beat * (1 - 0x1p-22) - gradient_ * gradient_ * inverse_) * inverse_ : 0;
  }

  // Whether all of kCount splits are below a positive Bar(), given their shifted left sums.
  template <int kCount>
  HB_INLINE bool RulesOut(const Sums* lefts, double bar) const {
    const double ratio = gradient_ * inverse_;
    uint64_t signs = ~uint64_t{0};
    for (int k = 0; k < kCount; ++k) {
      const double hessian = BitCast<double>(lefts[k].hessian) - hessian_shift_;
      const double excess = (BitCast<double>(lefts[k].gradient) - kShift) - ratio * hessian;
      signs &= BitCast<uint64_t>(excess * excess - bar * hessian * (hessian_ - hessian));
    }
    return signs >> 63 != 0;
  }

 private:
  static constexpr double kShift = 0x1.8p52;
  static constexpr int kMostShiftedBits = 50;

  bool is_valid_;
  double hessian_shift_;
  double gradient_;
  double hessian_;
  double inverse_;
};

}  // namespace hb
