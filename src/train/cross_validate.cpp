#include "train/cross_validate.h"

#include "runtime/assert.h"

namespace hb {
namespace {

// Custom objectives and metrics may be slow, and must be called in the order of the rounds.
bool HasCallbacks(const BoostSettings& settings, const std::vector<Metric>& metrics) {
  return settings.options.custom ||
         std::any_of(metrics.begin(), metrics.end(), [](const Metric& metric) { return metric.custom != nullptr; });
}

// One fold's short kernels leave most of a GPU idle, so folds run concurrently. On the CPU, a thread per fold needs
// less synchronisation, but large histograms then evict each other from the cache.
bool GrowAtOnce(const BinnedData& data, int trees, int64_t folds) {
  if (data.context.distributed || data.IsStreamed()) return false;
  if (data.context.OnGpu()) return true;
  // Work is measured in bytes of rows counted. Searching one bin costs about as much as 64.
  constexpr double kLeastWorkToDivide = 8e5;
  constexpr double kLongestWaitForAnInterrupt = 1e8;  // An interrupt waits for the other folds to finish their trees.
  const double counting = trees * static_cast<double>(data.rows * data.layout.row_bytes);
  const double searching = trees * 64.0 * data.layout.slots;
  const auto side_by_side = static_cast<double>(Min<int64_t>(folds, data.context.threads));
  const bool is_short = counting + searching <= side_by_side * kLeastWorkToDivide;
  return side_by_side > 1 && (is_short || (searching <= counting && counting <= kLongestWaitForAnInterrupt));
}

// Null if the caller does not want the fold's trees.
Boosted* ModelOfFold(CrossValidated* result, size_t k) {
  if (k == 0) return &result->first_fold;
  return k <= result->other_folds.size() ? &result->other_folds[k - 1] : nullptr;
}

const BinnedData& DataOf(const Fold& fold, const BinnedData& common) {
  return fold.data != nullptr ? *fold.data : common;
}

// Folds that run in turn on the same data reuse one set of histograms, which then stays in the cache.
void AddFolds(const BinnedData& data, HistogramBudget histograms, bool at_once, Contender* contender, Trial* trial) {
  if (!at_once) histograms.space = std::make_shared<HistogramSpace>();
  for (size_t k = 0; k < contender->folds.size(); ++k) {
    const Fold& fold = contender->folds[k];
    BoostSettings own = contender->settings;
    own.histograms = histograms;
    if (!fold.parameters.empty()) own.options.parameters = fold.parameters;
    if (fold.data != nullptr) {
      own.constraints = fold.constraints;
      own.histograms.space = nullptr;
    }
    Boosted* model = ModelOfFold(&contender->result, k);
    const Boosted& start = model != nullptr ? *model : contender->result.first_fold;
    trial->Add(DataOf(fold, data), fold.training, own, fold.held_out, start.forest.baseline, model);
  }
}

}  // namespace

void CrossValidate(const BinnedData& data, const HistogramBudget& histograms, const RoundObserver& observer,
                   std::vector<Contender>* contenders) {
  MemoryNeed need;
  int64_t count = 0;
  for (const Contender& contender : *contenders) {
    HB_ASSERT(contender.result.other_folds.size() < contender.folds.size());
    for (const Fold& fold : contender.folds) {
      HB_ASSERT(fold.held_out && fold.held_out->data == nullptr);
      need = need + MemoryNeed::Of(DataOf(fold, data), fold.training, contender.settings, fold.held_out);
      ++count;
    }
  }
  need.Require(data.context, "the folds");

  const Contender& first = contenders->front();
  Schedule schedule;
  schedule.grows_at_once = GrowAtOnce(data, first.settings.Shape().Trees(), count);
  schedule.overlaps = !HasCallbacks(first.settings, first.folds[0].held_out->metrics);
  HistogramBudget of_fold = histograms;
  of_fold.bytes = Affordable(data.context, histograms.bytes, histograms.fraction_of_free) / count;
  std::deque<Trial> trials;
  std::vector<Trial*> all;
  for (Contender& contender : *contenders) {
    all.push_back(&trials.emplace_back(data.context, contender.settings, &contender.result.history));
    AddFolds(data, of_fold, schedule.grows_at_once, &contender, all.back());
  }
  RunTrials(data, all, schedule, observer);
  for (size_t k = 0; k < all.size(); ++k) {
    CrossValidated& result = (*contenders)[k].result;
    result.values = all[k]->KeptValues();
    for (const Member& member : all[k]->Members()) {
      result.margins.push_back(member.booster->Monitor()->KeptMargins());
      result.parameters.push_back(member.booster->Monitor()->KeptParameters());
    }
  }
}

}  // namespace hb
