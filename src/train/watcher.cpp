#include "train/watcher.h"

#include "runtime/for_each.h"

namespace hb {
namespace {

// A functor, because the host calls nvcc's lambdas through a pointer.
struct MarginGatherer {
  const double* all;
  int64_t all_rows;
  const int32_t* rows;
  int64_t n;
  int64_t outputs;
  double* to;

  HB_INLINE void operator()(int64_t i) const {
    for (int64_t k = 0; k < outputs; ++k) to[k * n + i] = all[k * all_rows + rows[i]];
  }
};

void GatherMargins(const Context& context, const double* all, int64_t all_rows, const int32_t* rows, int64_t n,
                   const Buffer<double>& margins) {
  ForEach(context, n, MarginGatherer{all, all_rows, rows, n, margins.size() / Max<int64_t>(n, 1), margins.data()});
}

}  // namespace

Buffer<double> StartingMargins(const Context& context, const TargetArrays& arrays, TargetView y,
                               const std::vector<double>& baseline) {
  Buffer<double> margins(context, y.rows * static_cast<int64_t>(baseline.size()), Place::kDeviceIfRoom);
  if (arrays.starts != nullptr) {
    margins.Upload(arrays.starts);
    return margins;
  }
  for (int64_t k = 0; k < static_cast<int64_t>(baseline.size()); ++k) {
    const double start = baseline[k];
    double* to = margins.data() + k * y.rows;
    ForEach(context, y.rows, [=] HB_HOST_DEVICE(int64_t row) { to[row] = start + y.Offset(row, k); });
  }
  return margins;
}

Watcher::Watcher(const BinnedData& training, const Watch& watch, Interpreter interpreter,
                 const std::vector<double>& baseline, Grower* grower)
    : training_(training),
      watch_(watch),
      targets_(training.context, watch.targets, static_cast<int>(baseline.size())),
      rows_(training.context, watch.rows, watch.targets.rows, Place::kDeviceIfRoom),
      interpreter_(std::move(interpreter)) {
  if (watch.data == nullptr && watch.rows == nullptr) return;
  margins_ = StartingMargins(training.context, watch.targets, targets_.View(), baseline);
  if (watch.data != nullptr) grower->Follow(*watch.data, margins_.data());
}

void Watcher::Take(const double* training_margins, std::vector<double> parameters) {
  if (watch_.rows != nullptr) {
    GatherMargins(training_.context, training_margins, training_.rows, rows_.data(), watch_.targets.rows, margins_);
  }
  taken_ = margins_.size() > 0 ? margins_.data() : training_margins;
  parameters_ = std::move(parameters);
}

std::vector<double> Watcher::Judge() {
  return Evaluate(training_.context, watch_.metrics, targets_, interpreter_.Of(taken_, parameters_));
}

// The next Take() gathers them all again, so the buffers can change places.
void Watcher::Keep() {
  kept_parameters_ = parameters_;
  if (kept_.size() == 0) kept_ = {training_.context, margins_.size(), Place::kDeviceIfRoom};
  std::swap(kept_, margins_);
}

}  // namespace hb
