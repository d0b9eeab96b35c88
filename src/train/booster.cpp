#include "train/booster.h"

#include "objective/bags.h"
#include "runtime/error.h"
#include "runtime/sort.h"

namespace hb {
namespace {

// The share of the free memory that histograms may take when it is scarce and no metric needs room to sort.
constexpr double kShareWithoutSorting = 0.75;

bool SortsToEvaluate(const BoostSettings& settings, const std::optional<EvalSet>& eval_set) {
  const auto sorts = [&](const Metric& metric) {
    return !metric.custom && !IsPointwise(metric, DistributionOf(settings.objective));
  };
  return eval_set && std::any_of(eval_set->metrics.begin(), eval_set->metrics.end(), sorts);
}

bool SortsToStart(const BoostSettings& settings, const TargetArrays& arrays) {
  const Distribution distribution = DistributionOf(settings.objective);
  return arrays.queries != nullptr || distribution == Distribution::kQuantile ||
         distribution == Distribution::kOrdinal || distribution == Distribution::kCox ||
         distribution == Distribution::kFailureTime;
}

}  // namespace

MemoryNeed MemoryNeed::Of(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
                          const std::optional<EvalSet>& eval_set) {
  if (data.all_rows == 0 || arrays.rows != data.rows)
    Fail("There must be a response for each row, and at least one row.");
  if (settings.tree.depth < 1 || settings.tree.depth > kMaxDepth) Fail("`depth` must be from 1 to ", kMaxDepth, ".");
  const int outputs = settings.options.outputs;
  // One double for each margin and computed weight, and on a GPU for each copied target. Queries add two 4-byte row
  // numbers per row.
  const auto bytes_of = [&](const TargetArrays& y) {
    const int made = y.left_out != nullptr ? 1 : 0;
    const int copied = y.label_columns + (y.weights != nullptr ? 1 - made : 0) + (y.offsets != nullptr ? outputs : 0);
    return 8.0 * static_cast<double>(y.rows) *
           (outputs * (settings.bags > 1 ? settings.bags + 1 : 1) + made + (data.context.OnGpu() ? copied : 0) +
            (y.queries != nullptr ? 1 : 0));
  };
  constexpr double kSmallBuffers = 1 << 20;
  MemoryNeed need;
  need.rows = bytes_of(arrays) + (eval_set ? bytes_of(eval_set->targets) : 0);
  need.trees = Grower::LeastBytes(data, settings.tree, settings.Shape());
  need.workspace = Grower::HistogramBytes(data, settings.tree, settings.Shape()) / kShareWithoutSorting + kSmallBuffers;
  if (SortsToEvaluate(settings, eval_set)) need.workspace = kInfinity;
  if (SortsToStart(settings, arrays))
    need.setup = Max(kSortingBytesPerRow * static_cast<double>(data.rows) - need.trees, 0.0);
  return need;
}

Booster::Booster(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
                 const std::optional<EvalSet>& eval_set, std::vector<double> baseline)
    : data_(data),
      settings_(settings),
      need_(MemoryNeed::Of(data, arrays, settings, eval_set)),
      targets_(data.context, arrays, settings.options.outputs),
      objective_(
          MakeBagged(data.context, settings.objective, targets_, settings_.options, settings.bags, arrays.units)),
      baseline_(baseline.empty() ? objective_->Baseline() : std::move(baseline)),
      margins_(StartingMargins(data.context, arrays, baseline_, settings.bags)) {
  if (settings.tree.max_step == kInfinity) settings_.tree.max_step = objective_->StepLimit();
  settings_.tree.wide_sums = NeedsWideSums(data.context, targets_.View().weights, data.rows);
  if (objective_->FollowsTrees()) need_.workspace = kInfinity;
  // Every batch of histograms streams the pages again, so they should be large.
  if ((data.IsStreamed() || IsCapped(data.context)) && !SortsToEvaluate(settings, eval_set))
    settings_.histograms.fraction_of_free = kShareWithoutSorting;
  if (eval_set) {
    monitor_ = std::make_unique<EvalMonitor>(data, *eval_set,
                                             PredictionsBuilder(data.context, settings.objective, settings.options),
                                             baseline_, settings.bags, margins_.data());
  }
}

}  // namespace hb
