#include "model/ordinal.h"

#include "runtime/error.h"
#include "runtime/for_each.h"

namespace hb {

void OrdinalProbabilities(const Context& context, const std::vector<double>& thresholds, const double* margins,
                          int64_t rows, double* out) {
  const auto classes = static_cast<int>(thresholds.size()) + 1;
  const Mirror<double> on_device(context, thresholds.data(), classes - 1);
  const ProportionalOdds model{on_device.data(), classes};
  // One class at a time, so that the device needs room for only one column.
  const Buffer<double> column(context, rows, Place::kDeviceIfRoom);
  double* probabilities = column.data();
  for (int k = 0; k < classes; ++k) {
    ForEach(context, rows,
            [=] HB_HOST_DEVICE(int64_t row) { probabilities[row] = model.Probability(k, margins[row]); });
    column.DownloadTo(out + k * rows);
  }
}

void OrdinalLogProbabilities(const std::vector<double>& thresholds, const double* margins, const int32_t* classes,
                             int64_t rows, double* out) {
  const ProportionalOdds model{thresholds.data(), static_cast<int>(thresholds.size()) + 1};
  for (int64_t row = 0; row < rows; ++row) {
    if (classes[row] < 1 || classes[row] > model.classes) {
      Fail("The class of row ", row + 1, " must be from 1 to ", model.classes, ".");
    }
    out[row] = model.LogProbability(classes[row] - 1, margins[row]);
  }
}

}  // namespace hb
