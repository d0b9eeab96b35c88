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
void GrowTogether(const BinnedData& data, int32_t round, std::deque<Booster>* boosters) {
  const auto count = static_cast<int64_t>(boosters->size());
  const auto grow = [&](int64_t k) { (*boosters)[k].Grow(round); };
  if constexpr (kWithCuda) {
    const Context& context = data.context;
    if (context.OnGpu() && !context.shared && !data.IsStreamed()) return gpu::RunTogether(context.device, count, grow);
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
  Stopping stopping(data.context, settings);
  Booster booster(data, arrays, settings, watch, model->forest.baseline);
  StartModel(data, booster, model);
  const int32_t first_round = model->rounds;
  std::vector<GrownTrees> grown;
  int32_t done = 0;
  if (watch && settings.resumes) stopping.Record(0, watch->metrics[0], booster.Observe()[0]);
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
      model->best_rounds = first_round + stopping.RoundsToKeep(done);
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
  Stopping stopping(data.context, settings);
  double bytes = 0;
  for (const Fold& fold : folds) bytes += Booster::LeastBytes(data, fold.training, settings, fold.held_out);
  RequireMemory(data.context, bytes, "the folds");
  const auto n_folds = static_cast<int64_t>(folds.size());
  settings.histogram_bytes = Affordable(data.context, settings.histogram_bytes, 0.5) / n_folds;
  std::vector<Boosted*> models{&result->first_fold};
  for (Boosted& other : result->other_folds) models.push_back(&other);
  const int32_t first_round = models[0]->rounds;
  const auto n_models = static_cast<int64_t>(models.size());
  std::deque<Booster> boosters;
  for (int64_t k = 0; k < n_folds; ++k) {
    BoostSettings own = settings;
    if (!folds[k].parameters.empty()) own.options.parameters = folds[k].parameters;
    boosters.emplace_back(data, folds[k].training, own, folds[k].held_out,
                          models[k < n_models ? k : 0]->forest.baseline);
  }
  for (int64_t k = 0; k < n_models; ++k) StartModel(data, boosters[k], models[k]);
  result->parameters.resize(folds.size());

  int32_t done = 0;
  const auto judge = [&] {
    std::vector<std::vector<double>> by_fold;
    by_fold.reserve(n_folds);
    for (Booster& booster : boosters) by_fold.push_back(booster.Observe());
    if (stopping.Record(done, folds[0].held_out->metrics[0], MeanOfDefined(by_fold)[0])) {
      for (int64_t k = 0; k < n_folds; ++k) {
        boosters[k].Watched().KeepMargins();
        result->parameters[k] = boosters[k].Parameters();
      }
    }
    return by_fold;
  };
  if (settings.resumes) judge();
  for (bool is_over = settings.rounds == 0; !is_over; is_over = stopping.IsOver(done)) {
    for (Booster& booster : boosters) booster.Prepare();
    GrowTogether(data, first_round + done++, &boosters);
    for (int64_t k = 0; k < n_folds; ++k) {
      boosters[k].Conclude();
      if (k < n_models) RecordParameters(boosters[k], models[k]);
      if (k < n_models) Append(data, boosters[k].Trees().Collect(), models[k]);
      if (boosters[k].Trees().IsFull()) boosters[k].Trees().Collect();
    }
    const std::vector<std::vector<double>> by_fold = judge();
    const std::vector<double> means = MeanOfDefined(by_fold);
    result->history.insert(result->history.end(), means.begin(), means.end());
    for (int64_t k = 0; k < n_models; ++k) {
      models[k]->history.insert(models[k]->history.end(), by_fold[k].begin(), by_fold[k].end());
      models[k]->best_rounds = first_round + stopping.RoundsToKeep(done);
    }
    if (observer) observer(done, means);
    PollInterrupt();
  }
  for (Booster& booster : boosters) {
    booster.Trees().Collect();  // It reports gradients that overflowed.
    result->margins.push_back(booster.Watched().KeptMargins());
  }
  for (Boosted* model : models) {
    model->rounds = first_round + stopping.RoundsToKeep(done);
    KeepRounds(model->rounds, &model->forest);
  }
}

}  // namespace hb
