#include "objective/link.h"

#include "runtime/for_each.h"

namespace hb {

void InvertLink(const Context& context, Link link, double* margins, int64_t rows, int outputs) {
  if (link == Link::kLogit) {
    ForEach(context, rows, [=] HB_HOST_DEVICE(int64_t row) { margins[row] = Sigmoid(margins[row]); });
  } else if (link == Link::kSoftmax) {
    ForEach(context, rows, [=] HB_HOST_DEVICE(int64_t row) {
      const Softmax softmax(outputs, [&](int k) { return margins[k * rows + row]; });
      for (int k = 0; k < outputs; ++k) margins[k * rows + row] = softmax.Probability(margins[k * rows + row]);
    });
  } else if (link == Link::kLog) {
    ForEach(context, rows * outputs, [=] HB_HOST_DEVICE(int64_t i) { margins[i] = Exp(margins[i]); });
  } else if (link == Link::kSorted) {
    // By insertion, since they are nearly in order.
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

}  // namespace hb
