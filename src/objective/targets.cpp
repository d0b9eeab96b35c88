#include "objective/targets.h"

#include "runtime/for_each.h"
#include "stats/summaries.h"

namespace hb {
namespace {

// Copies the weights with 0 for the left-out rows. data() is never null, even with no rows, because all processes must
// agree on whether there are weights.
Buffer<double> WeightsWithout(const Context& context, const TargetArrays& arrays) {
  Buffer<double> weights(context, Max<int64_t>(arrays.rows, 1), Place::kDeviceIfRoom);
  double* weight = weights.data();
  if (arrays.weights != nullptr) {
    UploadBytes(context, weight, arrays.weights, arrays.rows * sizeof(double));
  } else {
    ForEach(context, arrays.rows, [=] HB_HOST_DEVICE(int64_t row) { weight[row] = 1; });
  }
  const int64_t piece = Max<int64_t>(Affordable(context, 4 * arrays.n_left_out, 0.25) / 4, 1);
  for (int64_t first = 0; first < arrays.n_left_out; first += piece) {
    const int64_t count = Min(piece, arrays.n_left_out - first);
    const Mirror<int32_t> left_out(context, arrays.left_out + first, count);
    const int32_t* rows = left_out.data();
    ForEach(context, count, [=] HB_HOST_DEVICE(int64_t i) { weight[rows[i]] = 0; });
  }
  return weights;
}

}  // namespace

Targets::Targets(const Context& context, const TargetArrays& arrays, int outputs)
    : rows_(arrays.rows),
      label_columns_(arrays.label_columns),
      labels_(context, arrays.labels, rows_ * arrays.label_columns, Place::kDeviceIfRoom),
      weights_(arrays.left_out != nullptr ? Mirror<double>(WeightsWithout(context, arrays))
                                          : Mirror<double>(context, arrays.weights, rows_, Place::kDeviceIfRoom)),
      offsets_(context, arrays.offsets, rows_ * outputs, Place::kDeviceIfRoom),
      positions_(context, arrays.positions, rows_),
      gains_(context, arrays.gains == arrays.labels ? nullptr : arrays.gains, rows_),
      log_exposures_(context, arrays.log_exposures, rows_) {
  if (arrays.queries == nullptr) return;
  queries_ = std::make_unique<QueryCache>(
      context, arrays.queries, GainView{labels_.data(), arrays.gains == arrays.labels ? labels_.data() : gains_.data()},
      rows_);
}

double Targets::TotalWeight(const Context& context) const {
  if (IsMissing(total_weight_)) total_weight_ = hb::TotalWeight(context, weights_.data(), rows_);
  return total_weight_;
}

}  // namespace hb
