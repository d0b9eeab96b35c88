// Inverse links, which turn margins into predictions on the response scale.
#pragma once

#include "runtime/arithmetic.h"
#include "runtime/buffer.h"

namespace hb {

// kSorted sorts each row's outputs, so that quantiles never cross. kOrdinal turns one margin into class probabilities.
enum class Link : uint8_t { kIdentity, kLogit, kSoftmax, kLog, kSorted, kOrdinal };

const char* LinkName(Link link);

// A link and the values that it needs, on the host.
struct ResponseScale {
  Link link = Link::kIdentity;
  std::vector<double> thresholds;  // For kOrdinal. Increasing, and one fewer than the classes.
  std::vector<double> probs;       // For kSorted: the columns come in this order. Empty: in increasing order.

  // The number of columns of predictions. Throws if the thresholds or probabilities do not suit `outputs`.
  int64_t Columns(int64_t outputs) const;
};

// One row's softmax. margin(k) gives the margin of class k.
class Softmax {
 public:
  template <class Margin>
  HB_INLINE Softmax(int classes, Margin margin) {
    for (int k = 0; k < classes; ++k) Compare(margin(k));
    for (int k = 0; k < classes; ++k) Add(margin(k));
  }

  // The same in steps, for a loop over many rows: compare all the margins, and then add them all.
  Softmax() = default;
  HB_INLINE void Compare(double margin) { largest_ = Max(margin, largest_); }
  HB_INLINE double Add(double margin) {
    const double term = Exp(margin - largest_);
    sum_ += term;
    return term;
  }

  HB_INLINE double ShareOf(double term) const { return term / sum_; }
  HB_INLINE double Probability(double margin) const { return ShareOf(Exp(margin - largest_)); }
  HB_INLINE double LogProbability(double margin) const { return (margin - largest_) - Log(sum_); }

 private:
  double largest_ = -kInfinity;
  double sum_ = 0;
};

// Writes `rows` by scale.Columns(outputs) predictions to `out` on the host, column by column. `margins` is on the
// device and is overwritten.
void InvertLink(const Context& context, const ResponseScale& scale, double* margins, int64_t rows, int outputs,
                double* out);

// The same for margins on the host, which are left as they are.
void InvertLinkOnHost(int threads, const ResponseScale& scale, const double* margins, int64_t rows, int outputs,
                      double* out);

}  // namespace hb
