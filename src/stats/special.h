// The normal, gamma and beta distribution functions, with the same bits on every device and platform.
#pragma once

#include "stats/logarithms.h"

namespace hb {

constexpr double kPi = 3.14159265358979323846;
constexpr double kLogRootTwoPi = 0.91893853320467274178;

// The log probability that a standard normal exceeds z.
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

// ln(ratio) - (ratio - 1). Near 1 it needs the `excess`, which is ratio - 1 without its rounding.
HB_INLINE double LogBeyondTangent(double ratio, double excess) {
  if (std::fabs(excess) > 0.1) return Log(ratio) - excess;
  double series = 0;
  for (int n = 18; n >= 2; --n) series = 1.0 / n - excess * series;
  return -excess * excess * series;
}

// The asymptotic series below are precise to 1e-14 from here on.
constexpr double kLeastAsymptotic = 16;

// ln(gamma(x)) minus Stirling's approximation, (x - 1/2) ln(x) - x + ln(2 pi) / 2. Needs x > 0.
HB_INLINE double StirlingError(double x) {
  double shifted = x;
  double product = 1;
  for (; shifted < kLeastAsymptotic; shifted += 1) product *= shifted;
  const double z = 1 / (shifted * shifted);
  const double series = (1.0 / 12 - z * (1.0 / 360 - z * (1.0 / 1260 - z * (1.0 / 1680 - z / 1188)))) / shifted;
  if (shifted == x) return series;
  return series + (shifted - 0.5) * Log(shifted) - (x - 0.5) * Log(x) - (shifted - x) - Log(product);
}

// digamma(x) - ln(x). Needs x > 0.
HB_INLINE double DigammaBeyondLog(double x) {
  double shifted = x;
  double inverses = 0;
  for (; shifted < kLeastAsymptotic; shifted += 1) inverses += 1 / shifted;
  const double z = 1 / (shifted * shifted);
  const double series = -0.5 / shifted - z * (1.0 / 12 - z * (1.0 / 120 - z * (1.0 / 252 - z * (1.0 / 240 - z / 132))));
  return shifted == x ? series : series + Log(shifted / x) - inverses;
}

// ln(x^a e^-x / gamma(a)), arranged so that no large terms cancel.
HB_INLINE double LogGammaKernel(double a, double x) {
  return a * LogBeyondTangent(x / a, (x - a) / a) + Log(a) / 2 - kLogRootTwoPi - StirlingError(a);
}

// ln(p^a q^b / beta(a, b)), where p + q = 1.
HB_INLINE double LogBetaKernel(double a, double b, double p, double q) {
  return LogGammaKernel(a, (a + b) * p) + LogGammaKernel(b, (a + b) * q) - LogGammaKernel(a + b, a + b);
}

struct FractionTerm {
  double numerator;
  double denominator;
};

// first + a1 / (b1 + a2 / (b2 + ...)), where term(n) gives an and bn. It uses Lentz's method.
template <class Term>
HB_INLINE double ContinuedFraction(double first, Term term) {
  const auto not_zero = [](double x) { return std::fabs(x) < 1e-300 ? 1e-300 : x; };
  double value = not_zero(first);
  double above = value;
  double below = 0;
  for (int n = 1; n < (1 << 20); ++n) {
    const FractionTerm next = term(n);
    above = not_zero(next.denominator + next.numerator / above);
    below = 1 / not_zero(next.denominator + next.numerator * below);
    value *= above * below;
    if (!(std::fabs(above * below - 1) > 1e-15)) break;
  }
  return value;
}

// The probability that a gamma variable of this shape and of scale 1 is at most x.
HB_INLINE double GammaBelow(double shape, double x) {
  if (x <= 0 || x == kInfinity) return x <= 0 ? 0 : 1;
  const double kernel = Exp(LogGammaKernel(shape, x));
  if (x > shape + 1) {
    return 1 - kernel / ContinuedFraction(x + 1 - shape, [=](int n) {
                 return FractionTerm{n * (shape - n), x + 1 - shape + 2 * n};
               });
  }
  return kernel / ContinuedFraction(shape, [=](int n) {
           const int half = n / 2;
           return FractionTerm{(n % 2 == 0 ? half : -(shape + half)) * x, shape + n};
         });
}

// The probability that a beta variable is at most p, where p + q = 1.
HB_INLINE double BetaBelow(double a, double b, double p, double q) {
  // The fraction converges quickly only in the lower tail.
  const auto lower_tail = [](double a, double b, double p, double q) {
    return Exp(LogBetaKernel(a, b, p, q)) / a / ContinuedFraction(1, [=](int n) {
             const int half = n / 2;
             const double product = n % 2 == 0 ? half * (b - half) : -(a + half) * (a + b + half);
             return FractionTerm{product * p / ((a + n - 1) * (a + n)), 1};
           });
  };
  return p * (a + b + 2) < a + 1 ? lower_tail(a, b, p, q) : 1 - lower_tail(b, a, q, p);
}

// PartitionPoint() for a predicate that runs only on the host, which nvcc would not let that call.
template <class Predicate>
int64_t HostPartitionPoint(int64_t n, Predicate is_before) {
  int64_t low = 0;
  while (low < n) {
    const int64_t middle = low + (n - low) / 2;
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      n = middle;
    }
  }
  return low;
}

// The least number from 0 up that has reached(x), which must then hold for all larger ones.
template <class Reached>
double LeastReaching(Reached reached) {
  const auto is_short = [&](int64_t bits) { return !reached(BitCast<double>(bits)); };
  return BitCast<double>(HostPartitionPoint(BitCast<int64_t>(1e300), is_short));
}

// Needs 0 < prob < 1.
inline double NormalQuantile(double prob) {
  const double log_tail = Log(Min(prob, 1 - prob));
  const double size = LeastReaching([&](double z) { return z > 40 || LogNormalTail(z) <= log_tail; });
  return prob < 0.5 ? -size : size;
}

}  // namespace hb
