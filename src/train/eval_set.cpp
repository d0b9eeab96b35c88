#include "train/eval_set.h"

#include "runtime/team.h"

namespace hb {
namespace {

// The margins of some of the training rows.
struct Selection {
  const double* all;
  const int32_t* rows;
  int64_t n;
  double* to;
};

// A functor, because the host calls nvcc's lambdas through a function pointer.
struct GatherMargins {
  static constexpr int64_t kTile = 2048;

  const Selection* selections;
  int64_t tiles;  // For each selection.
  int64_t all_rows;
  int64_t outputs;

  HB_INLINE void operator()(const Block& team, int64_t item) const {
    const Selection of = selections[item / tiles];
    const int64_t end = Min(of.n, (item % tiles + 1) * kTile);
    for (int64_t k = 0; k < outputs; ++k) {
      HB_UNROLL_8
      for (int64_t i = item % tiles * kTile + team.Rank(); i < end; i += team.Size())
        of.to[k * of.n + i] = of.all[k * all_rows + of.rows[i]];
    }
  }
};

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

EvalMonitor::EvalMonitor(const BinnedData& training, const EvalSet& eval_set, PredictionsBuilder predictions,
                         const std::vector<double>& baseline, const double* training_margins)
    : training_(training),
      eval_set_(eval_set),
      targets_(training.context, eval_set.targets, static_cast<int>(baseline.size())),
      rows_(training.context, eval_set.rows, eval_set.targets.rows, Place::kDeviceIfRoom),
      predictions_(std::move(predictions)),
      training_margins_(training_margins) {
  if (eval_set.data == nullptr && eval_set.rows == nullptr) return;
  margins_ = StartingMargins(training.context, eval_set.targets, targets_.View(), baseline);
}

void EvalMonitor::Follow(Grower* grower) const {
  if (HasOwnData()) grower->AddEvalRows(*eval_set_.data, margins_.data());
}

void EvalMonitor::Snapshot(const std::vector<EvalMonitor*>& monitors) {
  std::vector<Selection> selections;
  int64_t tiles = 0;
  int64_t outputs = 0;
  for (const EvalMonitor* monitor : monitors) {
    const int64_t n = monitor->eval_set_.targets.rows;
    if (monitor->eval_set_.rows == nullptr || n == 0) continue;
    selections.push_back({monitor->training_margins_, monitor->rows_.data(), n, monitor->margins_.data()});
    tiles = Max(tiles, DivideUp(n, GatherMargins::kTile));
    outputs = monitor->margins_.size() / n;
  }
  const BinnedData& training = monitors[0]->training_;
  const Buffer<Selection> on_device(training.context, selections);
  ForEachTeam<Block>(training.context, on_device.size() * tiles, {0, nullptr, 2},
                     GatherMargins{on_device.data(), tiles, training.rows, outputs});
}

std::vector<std::vector<double>> EvalMonitor::ComputeMetrics(const std::vector<EvalMonitor*>& monitors) {
  std::vector<Evaluation> evaluations;
  for (EvalMonitor* of : monitors) {
    const double* margins = of->margins_.size() > 0 ? of->margins_.data() : of->training_margins_;
    evaluations.push_back({&of->eval_set_.metrics, &of->targets_, of->predictions_.Of(margins, of->parameters_)});
  }
  return EvaluateTogether(monitors[0]->training_.context, evaluations);
}

// The next Snapshot() overwrites all the margins, so the buffers can be swapped instead of copied.
void EvalMonitor::Keep() {
  kept_parameters_ = parameters_;
  if (kept_.size() == 0) kept_ = {training_.context, margins_.size(), Place::kDeviceIfRoom};
  std::swap(kept_, margins_);
}

}  // namespace hb
