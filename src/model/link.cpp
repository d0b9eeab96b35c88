#include "model/link.h"

#include "model/ordinal.h"
#include "runtime/error.h"
#include "runtime/for_each.h"

namespace hb {
namespace {

void InvertInPlace(const Context& context, Link link, double* margins, int64_t rows, int outputs) {
  if (link == Link::kLogit) {
    ForEach(context, rows, [=] HB_HOST_DEVICE(int64_t row) { margins[row] = Sigmoid(margins[row]); });
  } else if (link == Link::kSoftmax) {
    if (context.OnGpu()) return ForEach(context, rows, SoftmaxOfRows<1>{{}, margins, rows, outputs});
    ForEach(context, DivideUp(rows, 256), SoftmaxOfRows<256>{{}, margins, rows, outputs}, 8);
  } else if (link == Link::kLog) {
    ForEach(context, rows * outputs, [=] HB_HOST_DEVICE(int64_t i) { margins[i] = Exp(margins[i]); });
  } else if (link == Link::kSorted) {
    ForEach(context, rows, [=] HB_HOST_DEVICE(int64_t row) { SortOutputs(margins + row, outputs, rows); });
  }
}

bool ReordersColumns(const ResponseScale& scale) {
  return scale.link == Link::kSorted && !std::is_sorted(scale.probs.begin(), scale.probs.end());
}

}  // namespace

void InvertLink(const Context& context, const ResponseScale& scale, double* margins, int64_t rows, int outputs,
                double* out) {
  const int64_t columns = scale.Columns(outputs);
  if (scale.link == Link::kOrdinal) return OrdinalProbabilities(context, scale.thresholds, margins, rows, out);
  InvertInPlace(context, WithoutSpread(scale.link), margins, rows, static_cast<int>(columns));
  if (ReordersColumns(scale)) {
    for (int k = 0; k < outputs; ++k) {
      DownloadBytes(context, out + k * rows, margins + scale.RankOf(k) * rows, rows * sizeof(double));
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
