#include "train/boost.h"

#include <chrono>

#include "runtime/error.h"
#include "runtime/gpu.h"
#include "runtime/interrupt.h"

namespace hb {
namespace {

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

void StartForest(const BinnedData& data, const Objective& objective, Forest* forest) {
  forest->baseline = objective.Baseline();
  for (const Feature& feature : data.cuts->features) {
    forest->levels.push_back(feature.categorical ? feature.bins : Source::kNumeric);
  }
}

}  // namespace

void BoostFurther(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
                  const std::optional<Watch>& watch, const RoundObserver& observer, Boosted* model) {
  const auto start = std::chrono::steady_clock::now();
  const Context& context = data.context;
  if (data.rows == 0 || arrays.rows != data.rows) Fail("There must be a response for each row, and at least one row.");
  if (settings.tree.depth < 1 || settings.tree.depth > kMaxDepth) Fail("`depth` must be from 1 to ", kMaxDepth, ".");
  RequireMemory(context, LeastBytes(data, arrays, settings, watch), "boosting");
  const Targets targets(context, arrays, settings.outputs);
  const std::unique_ptr<Objective> objective = MakeObjective(context, settings.objective, targets, settings.outputs);
  if (model->rounds == 0) StartForest(data, *objective, &model->forest);
  const Buffer<double> margins = StartingMargins(context, arrays, targets.View(), model->forest.baseline);
  TreeSettings tree = settings.tree;
  tree.wide_sums = NeedsWideSums(arrays.weights, arrays.rows);
  Grower grower(data, tree, settings.outputs, settings.histogram_bytes);
  std::optional<Watcher> watcher;
  if (watch) watcher.emplace(data, *watch, LinkOf(settings.objective), model->forest.baseline, &grower);
  const std::function<void()> run_round = Replayable(context, settings.rounds >= 8 && !grower.Waits(), [&] {
    objective->Gradients(margins.data(), grower.Gradients());
    grower.Grow(margins.data());
  });

  const int32_t first_round = model->rounds;
  Harvest harvest = grower.MakeHarvest();
  std::vector<GrownTrees> grown;
  const auto append_grown = [&] {
    for (const GrownTrees& trees : std::exchange(grown, {})) {
      trees.AppendTo(*data.cuts, &model->forest);
      ++model->rounds;
    }
  };
  int32_t done = 0;
  try {
    for (bool is_last = settings.rounds == 0; !is_last;) {
      grower.StartRound(first_round + done);
      run_round();
      harvest.Add(first_round + done++);
      is_last = done == settings.rounds;
      if (!is_last && !watcher && !harvest.IsFull()) continue;
      append_grown();  // The earlier rounds', while a GPU works on these.
      grown = harvest.Collect();
      const std::vector<double> values = watcher ? watcher->Observe(done, margins.data()) : std::vector<double>();
      model->history.insert(model->history.end(), values.begin(), values.end());
      if (observer) observer(done, values);
      PollInterrupt();
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      is_last = is_last || taken.count() >= settings.seconds || (watcher && watcher->OutOfPatience(done));
    }
  } catch (...) {
    append_grown();
    throw;
  }
  append_grown();
  if (watcher) model->rounds = first_round + watcher->RoundsToKeep(done);
  KeepRounds(model->rounds, &model->forest);
}

Boosted Boost(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
              const std::optional<Watch>& watch) {
  Boosted model;
  BoostFurther(data, arrays, settings, watch, nullptr, &model);
  return model;
}

}  // namespace hb
