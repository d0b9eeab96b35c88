#include "model/link.h"

#include "model/ordinal.h"
#include "runtime/error.h"
#include "runtime/for_each.h"

namespace hb {
namespace {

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

void InvertInPlace(const Context& context, Link link, double* margins, int64_t rows, int outputs) {
  if (link == Link::kLogit) {
    ForEach(context, rows, [=] HB_HOST_DEVICE(int64_t row) { margins[row] = Sigmoid(margins[row]); });
  } else if (link == Link::kSoftmax) {
    if (context.OnGpu()) return ForEach(context, rows, SoftmaxOfRows<1>{{}, margins, rows, outputs});
    ForEach(context, DivideUp(rows, 256), SoftmaxOfRows<256>{{}, margins, rows, outputs}, 8);
  } else if (link == Link::kLog) {
    ForEach(context, rows * outputs, [=] HB_HOST_DEVICE(int64_t i) { margins[i] = Exp(margins[i]); });
  } else if (link == Link::kSorted) {
    // Insertion sort, since the quantiles are nearly in order already.
    ForEach(context, rows, [=] HB_HOST_DEVICE(int64_t row) {
      for (int k = 1; k < outputs; ++k) {
        const double value = margins[k * rows + row];
        int64_t at = k * rows + row;
        for (; at > row && margins[at - rows] > value; at -= rows) margins[at] = margins[at - rows];
        margins[at] = value;
      }
    });
  }
}

bool ReordersColumns(const ResponseScale& scale) {
  return scale.link == Link::kSorted && !std::is_sorted(scale.probs.begin(), scale.probs.end());
}

// The place of probs[k] in increasing order.
int64_t RankOf(const std::vector<double>& probs, int k) {
  return std::count_if(probs.begin(), probs.end(), [&](double prob) { return prob < probs[k]; });
}

}  // namespace

const char* LinkName(Link link) {
  switch (link) {
    case Link::kIdentity:
      return "identity";
    case Link::kLogit:
      return "logit";
    case Link::kSoftmax:
      return "softmax";
    case Link::kLog:
      return "log";
    case Link::kSorted:
      return "sorted";
    case Link::kOrdinal:
      return "ordinal";
  }
  Fail("The link is unknown.");
}

int64_t ResponseScale::Columns(int64_t outputs) const {
  if (link == Link::kSorted && !probs.empty() && static_cast<int64_t>(probs.size()) != outputs) {
    Fail("The model is damaged: it has ", outputs, " outputs for ", probs.size(), " quantiles.");
  }
  if (link != Link::kOrdinal) return outputs;
  if (outputs != 1 || thresholds.empty()) Fail("The model is damaged: ordered classes need one output and thresholds.");
  return static_cast<int64_t>(thresholds.size()) + 1;
}

void InvertLink(const Context& context, const ResponseScale& scale, double* margins, int64_t rows, int outputs,
                double* out) {
  const int64_t columns = scale.Columns(outputs);
  if (scale.link == Link::kOrdinal) return OrdinalProbabilities(context, scale.thresholds, margins, rows, out);
  InvertInPlace(context, scale.link, margins, rows, outputs);
  if (ReordersColumns(scale)) {
    for (int k = 0; k < outputs; ++k) {
      DownloadBytes(context, out + k * rows, margins + RankOf(scale.probs, k) * rows, rows * sizeof(double));
    }
    return;
  }
  DownloadBytes(context, out, margins, rows * columns * sizeof(double));
}

void InvertLinkOnHost(int threads, const ResponseScale& scale, const double* margins, int64_t rows, int outputs,
                      double* out) {
  const Context context{Context::kCpu, threads};
  if (scale.Columns(outputs) != outputs || ReordersColumns(scale)) {
    const Buffer<double> copy(context, margins, rows * outputs);
    return InvertLink(context, scale, copy.data(), rows, outputs, out);
  }
  std::copy_n(margins, rows * outputs, out);
  InvertInPlace(context, scale.link, out, rows, outputs);
}

}  // namespace hb
