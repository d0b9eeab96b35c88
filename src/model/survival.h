// The distributions of times under accelerated failure time (AFT) and Cox models.
#pragma once

#include <string>
#include <vector>

#include "stats/special.h"

namespace hb {

enum class TimeDistribution : uint8_t { kLogNormal, kLogLogistic, kWeibull };

// Takes "lognormal", "loglogistic" or "weibull".
TimeDistribution TimeDistributionNamed(const std::string& name);

// The distribution of z in log(time) = margin + scale * z: normal, logistic or minimum extreme value.
struct TimeErrors {
  TimeDistribution distribution;

  // The log density and its first two derivatives.
  struct Density {
    double log;
    double slope;
    double curvature;
  };

  HB_INLINE bool IsWeibull() const { return distribution == TimeDistribution::kWeibull; }

  HB_INLINE Density DensityAt(double z) const {
    if (distribution == TimeDistribution::kLogNormal) return {-z * z / 2 - kLogRootTwoPi, -z, -1};
    if (IsWeibull()) return {z - Exp(z), 1 - Exp(z), -Exp(z)};
    const double p = Sigmoid(z);
    return {z - 2 * Softplus(z), 1 - 2 * p, -2 * p * (1 - p)};
  }

  HB_INLINE double LogAbove(double z) const {
    return distribution == TimeDistribution::kLogNormal ? LogNormalTail(z) : IsWeibull() ? -Exp(z) : -Softplus(z);
  }

  HB_INLINE double LogBelow(double z) const { return !IsWeibull() ? LogAbove(-z) : z < -40 ? z : Log1MExp(-Exp(z)); }

  double Quantile(double prob) const {
    if (distribution == TimeDistribution::kLogNormal) return NormalQuantile(prob);
    return Log(IsWeibull() ? Log1P(prob / (1 - prob)) : prob / (1 - prob));
  }

  HB_INLINE double LogBetween(double low, double high) const {
    if (high == kInfinity) return LogAbove(low);
    if (low == -kInfinity) return LogBelow(high);
    const double larger = low > 0 ? LogAbove(low) : LogBelow(high);
    return larger + Log1MExp((low > 0 ? LogAbove(high) : LogBelow(low)) - larger);
  }
};

// Cox's baseline hazards: for each stratum and cause, a step function of time.
struct BaselineHazards {
  std::vector<double> times;       // Of the events, increasing within a stratum.
  std::vector<int32_t> strata;     // Each time's, in increasing order. Empty if there is one stratum.
  std::vector<double> cumulative;  // Up to and including each time, for a margin of 0. A column for each cause.

  // Throws unless the arrays agree.
  void Check(int64_t causes) const;
};

// One row's prospects under a Cox model.
class CoxCurves {
 public:
  // The causes' margins are `stride` apart.
  CoxCurves(const BaselineHazards& hazards, int32_t stratum, const double* margins, int64_t causes, int64_t stride);

  // The probability that no event has come by this time.
  double Survival(double time) const { return Exp(-TotalHazard(EventsUntil(time))); }

  // The first event time by which the chance of some event has reached `prob`, or NaN if it never does.
  double Quantile(double prob) const;

  // Writes the probability that each cause has come first by each of the `times`, which `rising` puts in order. The
  // results are `stride` apart, cause by cause.
  void Incidence(const std::vector<double>& times, const std::vector<int64_t>& rising, double* out,
                 int64_t stride) const;

 private:
  int64_t EventsUntil(double time) const;
  double Baseline(int64_t cause, int64_t events) const;
  double TotalHazard(int64_t events) const;

  const BaselineHazards& hazards_;
  const double* margins_;
  int64_t causes_;
  int64_t stride_;
  int64_t first_ = 0;  // The stratum's part of the hazards.
  int64_t count_;
};

}  // namespace hb
