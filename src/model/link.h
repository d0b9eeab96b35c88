// Inverse links, which turn margins into predictions on the response scale.
#pragma once

#include <string>

#include "runtime/arithmetic.h"
#include "runtime/buffer.h"
#include "runtime/vectorised.h"

namespace hb {

// kSorted sorts each row's outputs, so that quantiles never cross. kOrdinal turns one margin into class probabilities.
// Under the last two, the first output gives the mean, and the second is the spread about it.
enum class Link : uint8_t { kIdentity, kLogit, kSoftmax, kLog, kSorted, kOrdinal, kFirst, kLogOfFirst };

inline bool HasSpread(Link link) { return link == Link::kFirst || link == Link::kLogOfFirst; }
inline Link WithoutSpread(Link link) {
  return link == Link::kFirst ? Link::kIdentity : link == Link::kLogOfFirst ? Link::kLog : link;
}

const char* LinkName(Link link);
Link LinkNamed(const std::string& name);

// A link and the values that it needs, on the host.
struct ResponseScale {
  Link link = Link::kIdentity;
  std::vector<double> thresholds;  // For kOrdinal. Increasing, and one fewer than the classes.
  std::vector<double> probs;       // For kSorted: the columns come in this order. Empty: in increasing order.

  // The number of columns of predictions. Throws if the thresholds or probabilities do not suit `outputs`.
  int64_t Columns(int64_t outputs) const;

  // The place of column k among a row's sorted outputs.
  int64_t RankOf(int k) const;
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

// Takes `kRows` rows at once. On the CPU that makes each step a loop over neighbouring values.
template <int kRows>
struct SoftmaxOfRows : WidelyVectorised {
  double* margins;
  int64_t rows;
  int outputs;

  HB_INLINE void operator()(int64_t tile) const {
    const int64_t count = Min<int64_t>(kRows, rows - tile * kRows);
    Softmax of_row[kRows];
    const auto for_each_margin = [&](auto visit) {
      for (int k = 0; k < outputs; ++k) {
        double* own = margins + k * rows + tile * kRows;
        for (int64_t i = 0; i < count; ++i) visit(of_row[i], own[i]);
      }
    };
    for_each_margin([](Softmax& softmax, double& margin) { softmax.Compare(margin); });
    for_each_margin([](Softmax& softmax, double& margin) { margin = softmax.Add(margin); });
    for_each_margin([](Softmax& softmax, double& term) { term = softmax.ShareOf(term); });
  }
};

// Of one row. It is an insertion sort, since quantiles are nearly in order already.
HB_INLINE void SortOutputs(double* margins, int outputs, int64_t stride) {
  for (int k = 1; k < outputs; ++k) {
    const double value = margins[k * stride];
    int64_t at = k * stride;
    for (; at > 0 && margins[at - stride] > value; at -= stride) margins[at] = margins[at - stride];
    margins[at] = value;
  }
}

// Writes `rows` by scale.Columns(outputs) predictions to `out` on the host, column by column. `margins` is on the
// device and is overwritten.
void InvertLink(const Context& context, const ResponseScale& scale, double* margins, int64_t rows, int outputs,
                double* out);

// The same for margins on the host, which are left as they are.
void InvertLinkOnHost(int threads, const ResponseScale& scale, const double* margins, int64_t rows, int outputs,
                      double* out);

// The same on the calling thread alone, with `out` row by row. `margins` is overwritten.
void InvertLinkByRow(const ResponseScale& scale, double* margins, int64_t rows, int outputs, double* out);

}  // namespace hb
