#include "train/eval_set.h"

#include "model/margins.h"
#include "runtime/team.h"

namespace hb {
namespace {

// The margins of some of the training rows.
struct Selection {
  const double* all;
  const int32_t* rows;
  int64_t n;
  int64_t outputs;
  double* to;
};

// A functor, because the host calls nvcc's lambdas through a function pointer.
struct GatherMargins {
  static constexpr int64_t kTile = 2048;

  const Selection* selections;
  int64_t tiles;  // For each selection.
  int64_t all_rows;

  HB_INLINE void operator()(const Block& team, int64_t item) const {
    const Selection of = selections[item / tiles];
    const int64_t end = Min(of.n, (item % tiles + 1) * kTile);
    for (int64_t k = 0; k < of.outputs; ++k) {
      HB_UNROLL_8
      for (int64_t i = item % tiles * kTile + team.Rank(); i < end; i += team.Size())
        of.to[k * of.n + i] = of.all[k * all_rows + of.rows[i]];
    }
  }
};

}  // namespace

Buffer<double> StartingMargins(const Context& context, const TargetArrays& arrays, const std::vector<double>& baseline,
                               int32_t bags) {
  if (arrays.starts == nullptr) return BaselineMargins(context, baseline, bags, arrays.rows, arrays.offsets);
  Buffer<double> margins(context, arrays.rows * static_cast<int64_t>(baseline.size()), Place::kDeviceIfRoom);
  margins.Upload(arrays.starts);
  return margins;
}

EvalMonitor::EvalMonitor(const BinnedData& training, const EvalSet& eval_set, PredictionsBuilder predictions,
                         const std::vector<double>& baseline, int32_t bags, const double* training_margins)
    : training_(training),
      bags_(bags),
      eval_set_(eval_set),
      targets_(training.context, eval_set.targets, static_cast<int>(baseline.size()) / bags),
      rows_(training.context, eval_set.rows, eval_set.targets.rows, Place::kDeviceIfRoom),
      predictions_(std::move(predictions)),
      training_margins_(training_margins) {
  if (bags > 1)
    mean_ = {training.context, eval_set.targets.rows * static_cast<int64_t>(baseline.size()) / bags,
             Place::kDeviceIfRoom};
  if (eval_set.data == nullptr && eval_set.rows == nullptr) return;
  margins_ = StartingMargins(training.context, eval_set.targets, baseline, bags);
}

const double* EvalMonitor::MeanOf(const double* margins) const {
  if (bags_ == 1) return margins;
  AverageBags(training_.context, margins, bags_, mean_.size(), mean_.data());
  return mean_.data();
}

std::vector<double> EvalMonitor::KeptMargins() const {
  if (kept_.size() == 0) return {};
  return Download(training_.context, MeanOf(kept_.data()), kept_.size() / bags_);
}

void EvalMonitor::Follow(Grower* grower) const {
  if (HasOwnData()) grower->AddEvalRows(*eval_set_.data, margins_.data());
}

void EvalMonitor::Snapshot(const std::vector<EvalMonitor*>& monitors) {
  std::vector<Selection> selections;
  int64_t tiles = 0;
  for (const EvalMonitor* monitor : monitors) {
    const int64_t n = monitor->eval_set_.targets.rows;
    if (monitor->eval_set_.rows == nullptr || n == 0) continue;
    selections.push_back(
        {monitor->training_margins_, monitor->rows_.data(), n, monitor->margins_.size() / n, monitor->margins_.data()});
    tiles = Max(tiles, DivideUp(n, GatherMargins::kTile));
  }
  const BinnedData& training = monitors[0]->training_;
  const Buffer<Selection> on_device(training.context, selections);
  ForEachTeam<Block>(training.context, on_device.size() * tiles, {0, nullptr, 2},
                     GatherMargins{on_device.data(), tiles, training.rows});
}

std::vector<std::vector<double>> EvalMonitor::ComputeMetrics(const std::vector<EvalMonitor*>& monitors) {
  std::vector<Evaluation> evaluations;
  for (EvalMonitor* of : monitors) {
    const double* margins = of->MeanOf(of->margins_.size() > 0 ? of->margins_.data() : of->training_margins_);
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
