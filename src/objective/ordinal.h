// Proportional odds: a row's class is at most k with probability Sigmoid(thresholds[k] - margin).
#pragma once

#include "objective/logarithms.h"

namespace hb {

struct OrdinalLaw {
  const double* thresholds;  // Rising. One fewer than the classes.
  int classes;

  // The chances that the class is above k, and below it. Their difference is the gradient in the margin.
  HB_INLINE double Above(int k, double margin) const { return k + 1 < classes ? Sigmoid(margin - thresholds[k]) : 0; }
  HB_INLINE double Below(int k, double margin) const { return k > 0 ? Sigmoid(thresholds[k - 1] - margin) : 0; }

  // A difference of two sigmoids is a product of three factors, none of which cancels.
  HB_INLINE double LogProbability(int k, double margin) const {
    const bool has_upper = k + 1 < classes;
    return (k > 0 && has_upper ? Log1MExp(thresholds[k - 1] - thresholds[k]) : 0) -
           (has_upper ? Softplus(margin - thresholds[k]) : 0) - (k > 0 ? Softplus(thresholds[k - 1] - margin) : 0);
  }
};

}  // namespace hb
