// Proportional odds: a row's class is at most k with probability Sigmoid(thresholds[k] - margin).
#pragma once

#include "runtime/buffer.h"
#include "stats/logarithms.h"

namespace hb {

struct ProportionalOdds {
  const double* thresholds;  // Increasing, and one fewer than the classes.
  int classes;

  // The probabilities that the class is above k, and below it. Their difference is the gradient in the margin.
  HB_INLINE double Above(int k, double margin) const { return k + 1 < classes ? Sigmoid(margin - thresholds[k]) : 0; }
  HB_INLINE double Below(int k, double margin) const { return k > 0 ? Sigmoid(thresholds[k - 1] - margin) : 0; }

  // The difference of two sigmoids is written as a product of three factors, which keeps it precise in the tails.
  HB_INLINE double LogProbability(int k, double margin) const {
    const bool has_upper = k + 1 < classes;
    return (k > 0 && has_upper ? Log1MExp(thresholds[k - 1] - thresholds[k]) : 0) -
           (has_upper ? Softplus(margin - thresholds[k]) : 0) - (k > 0 ? Softplus(thresholds[k - 1] - margin) : 0);
  }

  HB_INLINE double Probability(int k, double margin) const { return Exp(LogProbability(k, margin)); }
};

// Writes `rows` by classes probabilities to `out` on the host, column by column. `margins` is on the device.
void OrdinalProbabilities(const Context& context, const std::vector<double>& thresholds, const double* margins,
                          int64_t rows, double* out);

// Writes the log probability of each row's class, which counts from 1. All arrays are on the host.
void OrdinalLogProbabilities(const std::vector<double>& thresholds, const double* margins, const int32_t* classes,
                             int64_t rows, double* out);

}  // namespace hb
