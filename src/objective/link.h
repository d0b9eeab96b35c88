// From margins to the response scale.
#pragma once

#include "objective/objective.h"

namespace hb {

// One row's softmax. margin(k) gives the margin of class k.
class Softmax {
 public:
  template <class Margin>
  HB_INLINE Softmax(int classes, Margin margin) : largest_(margin(0)) {
    for (int k = 1; k < classes; ++k) largest_ = Max(largest_, margin(k));
    for (int k = 0; k < classes; ++k) sum_ += Exp(margin(k) - largest_);
  }

  HB_INLINE double Probability(double margin) const { return Exp(margin - largest_) / sum_; }
  HB_INLINE double LogProbability(double margin) const { return (margin - largest_) - Log(sum_); }

 private:
  double largest_;
  double sum_ = 0;
};

// Replaces the margins of `rows` rows by responses.
void InvertLink(const Context& context, Link link, double* margins, int64_t rows, int outputs);

}  // namespace hb
