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
  }
}

}  // namespace hb
