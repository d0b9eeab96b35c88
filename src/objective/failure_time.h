// Accelerated failure times: log(time) = margin + scale * z, where z is normal, logistic or of the least extreme value.
#pragma once

#include "objective/logarithms.h"
#include "objective/objective.h"

namespace hb {

constexpr double kLogRootTwoPi = 0.91893853320467274178;

// The logarithm of the chance that a standard normal exceeds z.
HB_INLINE double LogNormalTail(double z) {
  const double size = std::fabs(z);
  const double log_density = -z * z / 2 - kLogRootTwoPi;
  if (size < 3) {
    double sum = z;
    double term = z;
    for (int n = 3; std::fabs(term) > 1e-17 * std::fabs(sum); n += 2) sum += term *= z * z / n;
    return Log(0.5 - Exp(log_density) * sum);
  }
  double fraction = size;  // Laplace's continued fraction, which converges faster further out.
  for (int n = 8 + static_cast<int>(150 / size); n > 0; --n) fraction = size + n / fraction;
  const double log_tail = log_density - Log(fraction);
  return z > 0 ? log_tail : Log1MExp(log_tail);
}

// One row's negative log likelihood, and its first two derivatives in the margin and in the logarithm of the scale.
struct TimeLoss {
  double loss;
  double slope;
  double curvature;
  double scale_slope;
  double scale_curvature;
};

struct TimeLaw {
  Law law;
  double scale;

  // The logarithm of the density, and its first two derivatives.
  struct Density {
    double log;
    double slope;
    double bend;
  };

  // Further out, the derivatives would be lost to cancellation. A step from there is as long as is allowed anyway.
  HB_INLINE double Tame(double z) const { return Clamp(z, -1e3, law == Law::kWeibull ? 15 : 1e3); }

  HB_INLINE Density DensityAt(double z) const {
    if (law == Law::kLogNormal) return {-z * z / 2 - kLogRootTwoPi, -z, -1};
    if (law == Law::kWeibull) return {z - Exp(z), 1 - Exp(z), -Exp(z)};
    const double p = Sigmoid(z);
    return {z - 2 * Softplus(z), 1 - 2 * p, -2 * p * (1 - p)};
  }

  HB_INLINE double LogAbove(double z) const {
    return law == Law::kLogNormal ? LogNormalTail(z) : law == Law::kWeibull ? -Exp(z) : -Softplus(z);
  }

  HB_INLINE double LogBelow(double z) const {
    return law != Law::kWeibull ? LogAbove(-z) : z < -40 ? z : Log1MExp(-Exp(z));
  }

  HB_INLINE double LogBetween(double low, double high) const {
    if (high == kInfinity) return LogAbove(low);
    if (low == -kInfinity) return LogBelow(high);
    const double larger = low > 0 ? LogAbove(low) : LogBelow(high);
    return larger + Log1MExp((low > 0 ? LogAbove(high) : LogBelow(low)) - larger);
  }

  // The time lies between two logarithms, which are equal if it was observed and infinite where it is unbounded.
  HB_INLINE TimeLoss LossOf(double log_lower, double log_upper, double margin) const {
    double low = (log_lower - margin) / scale;
    double high = (log_upper - margin) / scale;
    const double width = high - low;
    if (width < 1e-5) {
      const double z = Tame(low + width / 2);
      const Density at = DensityAt(z);
      const bool is_exact = log_lower == log_upper;
      return {(is_exact ? Log(scale) + log_lower : -Log(Max(width, 1e-300))) - DensityAt(low + width / 2).log,
              at.slope / scale, -at.bend / (scale * scale), at.slope * z + 1, -(at.slope + at.bend * z) * z};
    }
    // An interval far out in a tail is moved in whole.
    const double shift = low > 0 ? Tame(low) - low : high < 0 ? Tame(high) - high : 0;
    const double log_chance = LogBetween(low + shift, high + shift);
    TimeLoss sums{shift == 0 ? -log_chance : -LogBetween(low, high), 0, 0, 0, 0};
    for (int end = 0; end < 2; ++end) {
      const double z = (end == 0 ? low : high) + shift;
      if (std::fabs(z) > (law == Law::kWeibull && z > 0 ? 700 : 1e100)) continue;
      const Density at = DensityAt(z);
      const double ratio = (end == 0 ? -1 : 1) * Exp(at.log - log_chance);
      sums.slope += ratio;
      sums.curvature -= ratio * at.slope;
      sums.scale_slope += ratio * z;
      sums.scale_curvature -= ratio * z * z * at.slope;
    }
    return {sums.loss, sums.slope / scale, (sums.slope * sums.slope + sums.curvature) / (scale * scale),
            sums.scale_slope, sums.scale_slope * (sums.scale_slope - 1) + sums.scale_curvature};
  }

  HB_INLINE TimeLoss LossOf(const TargetView& y, int64_t row, double margin) const {
    return LossOf(Log(y.Label(row, 0)), Log(y.Label(row, 1)), margin);
  }
};

}  // namespace hb
