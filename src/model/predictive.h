// The distribution that a model gives one row's response. Crps() is the continuous ranked probability score: the mean
// distance of a draw from the response, less half that between two draws.
#pragma once

#include "stats/special.h"

namespace hb {

struct NormalResponse {
  double mean;
  double log_sd;

  // The limits keep the standard deviation and its inverse finite.
  HB_INLINE double LogSd() const { return Clamp(log_sd, -300.0, 300.0); }
  HB_INLINE double Sd() const { return Exp(LogSd()); }
  HB_INLINE double Standardised(double y) const { return (y - mean) / Sd(); }

  HB_INLINE double LogDensity(double y) const {
    const double z = Standardised(y);
    return -z * z / 2 - LogSd() - kLogRootTwoPi;
  }

  HB_INLINE double Crps(double y) const {
    const double z = std::fabs(Standardised(y));
    const double density = Exp(-z * z / 2 - kLogRootTwoPi);
    return Sd() * (z * (1 - 2 * Exp(LogNormalTail(z))) + 2 * density - 1 / std::sqrt(kPi));
  }
};

struct GammaResponse {
  double mean;
  double shape;

  // A perfect fit has a dispersion of 0, and is given a very narrow distribution.
  HB_INLINE static GammaResponse WithDispersion(double mean, double dispersion) {
    return {mean, 1 / Max(dispersion, 1e-10)};
  }

  double Quantile(double prob) const {
    return mean * (LeastReaching([&](double x) { return GammaBelow(shape, x) >= prob; }) / shape);
  }

  HB_INLINE double Crps(double y) const {
    const double x = y / mean * shape;
    const double sum = shape + 0.5;
    const double log_inverse_beta =
        LogBetaKernel(0.5, shape, 0.5 / sum, shape / sum) + Log(2 * sum) / 2 + shape * Log1P(0.5 / shape);
    return y * (2 * GammaBelow(shape, x) - 1) - mean * (2 * GammaBelow(shape + 1, x) - 1) -
           mean / shape * Exp(log_inverse_beta);
  }
};

// A negative binomial count, whose variance is mean + mean^2 / size.
struct CountResponse {
  double mean;
  double size;

  static constexpr double kGreatestLogSize = 30;

  HB_INLINE static CountResponse OfMargins(double log_mean, double log_size) {
    return {Exp(log_mean), Exp(Clamp(log_size, -kGreatestLogSize, +kGreatestLogSize))};
  }

  // Its variance is `dispersion` times its mean, but not less than Poisson's.
  HB_INLINE static CountResponse WithDispersion(double mean, double dispersion) {
    return {mean, dispersion > 1 && mean > 0 ? mean / (dispersion - 1) : double{kInfinity}};
  }

  // Beyond this the beta function's rounding would exceed the difference from Poisson's distribution.
  HB_INLINE bool IsPoisson() const { return size > 1e8 * Max(mean, 1.0); }
  HB_INLINE double Variance() const { return mean + mean * mean / size; }

  HB_INLINE double LogDensity(double y) const {
    if (y == 0) return IsPoisson() ? -mean : -size * Log1P(mean / size);
    if (IsPoisson()) return LogGammaKernel(y, mean) - Log(y);
    return LogBetaKernel(size, y, size / (size + mean), mean / (size + mean)) - Log(y);
  }

  // The probability of at most y.
  HB_INLINE double Below(double y) const {
    if (y < 0) return 0;
    if (IsPoisson()) return 1 - GammaBelow(std::floor(y) + 1, mean);
    return BetaBelow(size, std::floor(y) + 1, size / (size + mean), mean / (size + mean));
  }

  double Quantile(double prob) const {
    // Cantelli's inequality bounds it.
    const double bound = mean + std::sqrt(Variance() * prob / (1 - prob)) + 1;
    if (!(bound < 0x1p62)) return kMissing;
    const auto is_short = [&](int64_t count) { return Below(static_cast<double>(count)) < prob * (1 - 1e-14); };
    return static_cast<double>(HostPartitionPoint(static_cast<int64_t>(bound), is_short));
  }

  HB_INLINE double Crps(double y) const {
    const CountResponse size_biased{mean + mean / size, size + 1};
    return y * (2 * Below(y) - 1) + mean * (1 - 2 * size_biased.Below(y - 1)) - MeanDifference() / 2;
  }

 private:
  // Between two draws. With the characteristic function f at 2 atan(u), it is the integral of (1 - |f|^2) / (pi u^2)
  // over u > 0. The trapezoid rule in ln(u) gives that to 8 digits, at the same cost for any mean.
  HB_INLINE double MeanDifference() const {
    constexpr double kStep = 0.25;
    constexpr double kReach = 20;
    const double variance = Variance();
    const double start = -kReach - Log(Clamp(variance + variance / size, 1.0, 1e100)) / 2;
    const double growth = Exp(kStep);
    double sum = 0;
    double u = Exp(start);
    for (int left = static_cast<int>((kReach - start) / kStep); left > 0; --left, u *= growth) {
      const double spread = 4 * variance * (u * u / (1 + u * u));
      const double log_modulus = IsPoisson() ? -spread : -size * Log1P(spread / size);
      sum += OneMinusExp(log_modulus) / u;
    }
    return sum * kStep / kPi;
  }
};

}  // namespace hb
