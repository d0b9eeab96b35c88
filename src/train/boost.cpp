#include "train/boost.h"

#include "runtime/assert.h"

namespace hb {

void BoostFurther(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
                  const std::optional<EvalSet>& eval_set, const RoundObserver& observer, Boosted* model) {
  HB_ASSERT(model->rounds == 0 || arrays.starts != nullptr);
  Trial trial(data.context, settings);
  MemoryNeed::Of(data, arrays, settings, eval_set).Require(data.context, "boosting");
  const Booster& booster = trial.Add(data, arrays, settings, eval_set, model->forest.baseline, model);
  RunTrials(data, {&trial}, {}, observer);
  model->state = booster.Loss().State();
}

Boosted Boost(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
              const std::optional<EvalSet>& eval_set) {
  Boosted model;
  BoostFurther(data, arrays, settings, eval_set, nullptr, &model);
  return model;
}

}  // namespace hb
