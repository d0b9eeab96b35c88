#include "train/boost.h"

#include <deque>

#include "runtime/gpu.h"
#include "runtime/interrupt.h"
#include "train/stopping.h"

namespace hb {
namespace {

void RecordParameters(const Booster& booster, Boosted* model) {
  const std::vector<double> parameters = booster.Parameters();
  model->parameters.insert(model->parameters.end(), parameters.begin(), parameters.end());
}

void StartModel(const BinnedData& data, const Booster& booster, Boosted* model) {
  RecordParameters(booster, model);
  Forest* forest = &model->forest;
  if (!forest->baseline.empty()) return;
  forest->baseline = booster.Baseline();
  for (const Feature& feature : data.cuts->features) {
    forest->levels.push_back(feature.categorical ? feature.bins : Source::kNumeric);
  }
}

void Append(const BinnedData& data, const std::vector<GrownTrees>& rounds, Boosted* model) {
  for (const GrownTrees& trees : rounds) {
    trees.AppendTo(*data.cuts, &model->forest);
    ++model->rounds;
  }
}

// One fold's short kernels leave most of a GPU idle, and the others' fill it.
void GrowTogether(const Context& context, int32_t round, std::deque<Booster>* boosters) {
  const auto count = static_cast<int64_t>(boosters->size());
  const auto grow = [&](int64_t k) { (*boosters)[k].Grow(round); };
  if constexpr (kWithCuda) {
    if (context.OnGpu()) return gpu::RunTogether(context.device, count, grow);
  }
  for (int64_t k = 0; k < count; ++k) grow(k);
}

std::vector<double> MeanOfDefined(const std::vector<std::vector<double>>& by_fold) {
  std::vector<double> means;
  for (size_t metric = 0; metric < by_fold[0].size(); ++metric) {
    double sum = 0;
    double defined = 0;
    for (const std::vector<double>& values : by_fold) {
      if (IsMissing(values[metric])) continue;
      sum += values[metric];
      ++defined;
    }
    means.push_back(defined > 0 ? sum / defined : kMissing);
  }
  return means;
}

}  // namespace

void BoostFurther(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
                  const std::optional<Watch>& watch, const RoundObserver& observer, Boosted* model) {
  Stopping stopping(settings);
  Booster booster(data, arrays, settings, watch, model->forest.baseline);
  StartModel(data, booster, model);
  const int32_t first_round = model->rounds;
  std::vector<GrownTrees> grown;
  int32_t done = 0;
  try {
    for (bool is_over = settings.rounds == 0; !is_over;) {
      booster.Prepare();
      booster.Grow(first_round + done++);
      booster.Conclude();
      RecordParameters(booster, model);
      if (done < settings.rounds && !watch && !booster.Trees().IsFull()) continue;
      Append(data, std::exchange(grown, {}), model);  // The earlier rounds', while a GPU works on these.
      grown = booster.Trees().Collect();
      const std::vector<double> values = watch ? booster.Observe() : std::vector<double>();
      if (watch) stopping.Record(done, watch->metrics[0], values[0]);
      model->history.insert(model->history.end(), values.begin(), values.end());
      if (observer) observer(done, values);
      PollInterrupt();
      is_over = stopping.IsOver(done);
    }
  } catch (...) {
    Append(data, grown, model);
    throw;
  }
  Append(data, grown, model);
  model->rounds = first_round + stopping.RoundsToKeep(done);
  KeepRounds(model->rounds, &model->forest);
  model->state = booster.ObjectiveState();
}

Boosted Boost(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
              const std::optional<Watch>& watch) {
  Boosted model;
  BoostFurther(data, arrays, settings, watch, nullptr, &model);
  return model;
}

void CrossValidate(const BinnedData& data, const std::vector<Fold>& folds, BoostSettings settings,
                   const RoundObserver& observer, CrossValidated* result) {
  Stopping stopping(settings);
  double bytes = 0;
  for (const Fold& fold : folds) bytes += Booster::LeastBytes(data, fold.training, settings, fold.held_out);
  RequireMemory(data.context, bytes, "the folds");
  const auto n_folds = static_cast<int64_t>(folds.size());
  settings.histogram_bytes = Affordable(data.context, settings.histogram_bytes, 0.5) / n_folds;
  Boosted& first = result->first_fold;
  const int32_t first_round = first.rounds;
  std::deque<Booster> boosters;
  for (const Fold& fold : folds)
    boosters.emplace_back(data, fold.training, settings, fold.held_out, first.forest.baseline);
  StartModel(data, boosters[0], &first);
  result->parameters.resize(folds.size());

  int32_t done = 0;
  do {
    for (Booster& booster : boosters) booster.Prepare();
    GrowTogether(data.context, first_round + done++, &boosters);
    for (Booster& booster : boosters) booster.Conclude();
    RecordParameters(boosters[0], &first);
    std::vector<std::vector<double>> by_fold;
    for (Booster& booster : boosters) {
      if (&booster == &boosters[0]) Append(data, booster.Trees().Collect(), &first);
      if (booster.Trees().IsFull()) booster.Trees().Collect();
      by_fold.push_back(booster.Observe());
    }
    const std::vector<double> means = MeanOfDefined(by_fold);
    result->history.insert(result->history.end(), means.begin(), means.end());
    if (stopping.Record(done, folds[0].held_out->metrics[0], means[0])) {
      for (int64_t k = 0; k < n_folds; ++k) {
        boosters[k].Watched().KeepMargins();
        result->parameters[k] = boosters[k].Parameters();
      }
    }
    if (observer) observer(done, means);
    PollInterrupt();
  } while (!stopping.IsOver(done));
  for (Booster& booster : boosters) {
    booster.Trees().Collect();  // It reports gradients that overflowed.
    result->margins.push_back(booster.Watched().KeptMargins());
  }
  first.rounds = first_round + stopping.RoundsToKeep(done);
  KeepRounds(first.rounds, &first.forest);
}

}  // namespace hb
