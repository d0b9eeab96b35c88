#include "train/boost.h"

#include "runtime/error.h"
#include "runtime/for_each.h"
#include "runtime/gpu.h"

namespace hb {
namespace {

Buffer<double> StartingMargins(const Context& context, TargetView y, const std::vector<double>& baseline) {
  Buffer<double> margins(context, y.rows * static_cast<int64_t>(baseline.size()));
  for (int64_t k = 0; k < static_cast<int64_t>(baseline.size()); ++k) {
    const double start = baseline[k];
    double* to = margins.data() + k * y.rows;
    ForEach(context, y.rows, [=] HB_HOST_DEVICE(int64_t row) { to[row] = start + y.Offset(row, k); });
  }
  return margins;
}

void GatherMargins(const Context& context, const double* all, int64_t all_rows, const int32_t* rows, int64_t n,
                   const Buffer<double>& margins) {
  double* to = margins.data();
  ForEach(context, margins.size(), [=] HB_HOST_DEVICE(int64_t i) { to[i] = all[i / n * all_rows + rows[i % n]]; });
}

// Evaluates the watched rows, and tracks their best round.
class Watcher {
 public:
  Watcher(const BinnedData& training, const Watch& watch, const BoostSettings& settings,
          const std::vector<double>& baseline, Grower* grower)
      : training_(training),
        watch_(watch),
        targets_(training.context, watch.targets, settings.outputs),
        rows_(training.context, watch.rows, watch.targets.rows),
        predictions_{nullptr, settings.outputs, LinkOf(settings.objective)} {
    if (watch.data == nullptr && watch.rows == nullptr) return;
    margins_ = StartingMargins(training.context, targets_.View(), baseline);
    if (watch.data != nullptr) grower->Follow(*watch.data, margins_.data());
  }

  std::vector<double> Observe(int32_t rounds_done, const double* training_margins) {
    if (watch_.rows != nullptr) {
      GatherMargins(training_.context, training_margins, training_.rows, rows_.data(), watch_.targets.rows, margins_);
    }
    predictions_.margins = margins_.size() > 0 ? margins_.data() : training_margins;
    std::vector<double> values = Evaluate(training_.context, watch_.metrics, targets_, predictions_);
    if (watch_.patience == 0) return values;
    if (IsMissing(values[0])) {
      Fail("The metric ", watch_.metrics[0].family,
           " is undefined on the validation rows, which have a single class or",
           " no relevant row, so it cannot choose the number of rounds. Use other rows or another metric.");
    }
    const double loss = HigherIsBetter(watch_.metrics[0]) ? -values[0] : values[0];
    if (best_round_ == 0 || loss < least_loss_) {
      least_loss_ = loss;
      best_round_ = rounds_done;
    }
    return values;
  }

  int32_t RoundsToKeep(int32_t rounds_done) const { return watch_.patience > 0 ? best_round_ : rounds_done; }
  bool OutOfPatience(int32_t rounds_done) const {
    return rounds_done - RoundsToKeep(rounds_done) >= Max(watch_.patience, 1);
  }

 private:
  const BinnedData& training_;
  const Watch& watch_;
  Targets targets_;
  Mirror<int32_t> rows_;
  Buffer<double> margins_;
  Predictions predictions_;
  double least_loss_ = kInfinity;
  int32_t best_round_ = 0;
};

double LeastBytes(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
                  const std::optional<Watch>& watch) {
  // A double for each margin, and on a GPU for each copied target. Two row numbers order a row within its query.
  const auto bytes_of = [&](const TargetArrays& y) {
    const int copied = 1 + (y.weights != nullptr ? 1 : 0) + (y.offsets != nullptr ? settings.outputs : 0);
    return 8.0 * static_cast<double>(y.rows) *
           (settings.outputs + (data.context.OnGpu() ? copied : 0) + (y.queries != nullptr ? 1 : 0));
  };
  return bytes_of(arrays) + (watch ? bytes_of(watch->targets) : 0) +
         Grower::LeastBytes(data, settings.tree, settings.outputs);
}

// A round is dozens of short launches. Replayed as one graph, each costs a quarter as much.
std::function<void()> Replayable(const Context& context, bool can_record, const std::function<void()>& round) {
  if constexpr (kWithCuda) {
    if (context.OnGpu() && can_record) return gpu::Record(context.device, round);
  }
  return round;
}

}  // namespace

Boosted Boost(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
              const std::optional<Watch>& watch, const RoundObserver& observer) {
  const Context& context = data.context;
  if (data.rows == 0 || arrays.rows != data.rows) Fail("There must be a response for each row, and at least one row.");
  if (settings.tree.depth < 1 || settings.tree.depth > kMaxDepth) Fail("`depth` must be from 1 to ", kMaxDepth, ".");
  RequireMemory(context, LeastBytes(data, arrays, settings, watch), "boosting");
  const Targets targets(context, arrays, settings.outputs);
  const std::unique_ptr<Objective> objective = MakeObjective(context, settings.objective, targets, settings.outputs);
  Boosted result;
  result.forest.baseline = objective->Baseline();
  for (const Feature& feature : data.cuts->features) {
    result.forest.levels.push_back(feature.categorical ? feature.bins : Source::kNumeric);
  }
  const Buffer<double> margins = StartingMargins(context, targets.View(), result.forest.baseline);
  Grower grower(data, settings.tree, settings.outputs, settings.histogram_bytes);
  std::optional<Watcher> watcher;
  if (watch) watcher.emplace(data, *watch, settings, result.forest.baseline, &grower);
  const std::function<void()> run_round = Replayable(context, settings.rounds >= 8 && !grower.Waits(), [&] {
    objective->Gradients(margins.data(), grower.Gradients());
    grower.Grow(margins.data());
  });

  Harvest harvest = grower.MakeHarvest();
  std::vector<GrownTrees> grown;
  const auto append_grown = [&] {
    for (const GrownTrees& trees : std::exchange(grown, {})) trees.AppendTo(*data.cuts, &result.forest);
  };
  int32_t done = 0;
  for (bool is_last = settings.rounds == 0; !is_last;) {
    grower.StartRound(done);
    run_round();
    harvest.Add(done++);
    is_last = done == settings.rounds;
    if (!is_last && !watcher && !harvest.IsFull()) continue;
    append_grown();  // The earlier rounds', while a GPU works on these.
    grown = harvest.Collect();
    const std::vector<double> values = watcher ? watcher->Observe(done, margins.data()) : std::vector<double>();
    result.history.insert(result.history.end(), values.begin(), values.end());
    if (observer) observer(done, values);
    is_last = is_last || (watcher && watcher->OutOfPatience(done));
  }
  append_grown();
  result.rounds = watcher ? watcher->RoundsToKeep(done) : done;
  KeepRounds(result.rounds, &result.forest);
  return result;
}

}  // namespace hb
