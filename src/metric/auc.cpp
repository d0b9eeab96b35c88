// The area under the ROC curve: the chance that a positive row outscores a negative one.
#include "metric/metric.h"
#include "runtime/exact_sum.h"
#include "runtime/for_each.h"
#include "runtime/sort.h"
#include "stats/summaries.h"

namespace hb {

double AreaUnderRoc(const Context& context, TargetView y, Predictions predictions) {
  const int64_t n = y.rows;
  const double positives = Sum(context, n, [=] HB_HOST_DEVICE(int64_t row) { return y.Weight(row) * y.labels[row]; });
  const double negatives =
      Sum(context, n, [=] HB_HOST_DEVICE(int64_t row) { return y.Weight(row) * (1 - y.labels[row]); });
  if (!(positives > 0 && negatives > 0)) return kMissing;

  const SortedValues sorted = SortValues(context, predictions.margins, n);
  const uint64_t* keys = sorted.keys.data();
  const uint32_t* rows = sorted.origins.data();
  const int exponent = WeightExponent(negatives);
  const Buffer<int64_t> cumulative(context, n + 1);
  int64_t* negatives_before = cumulative.data();
  ForEach(context, n + 1, [=] HB_HOST_DEVICE(int64_t i) {
    negatives_before[i] = i == n ? 0 : llrint(TimesPowerOfTwo(y.Weight(rows[i]) * (1 - y.labels[rows[i]]), exponent));
  });
  ExclusiveSum(context, negatives_before, n + 1);

  const double area = Sum(context, n, [=] HB_HOST_DEVICE(int64_t i) {
    const double weight = y.Weight(rows[i]) * y.labels[rows[i]];
    if (weight == 0) return 0.0;
    int64_t first_tied = i;
    int64_t past_tied = i + 1;
    if (i > 0 && keys[i - 1] == keys[i]) first_tied = PartitionPoint(n, [&](int64_t k) { return keys[k] < keys[i]; });
    if (i + 1 < n && keys[i + 1] == keys[i])
      past_tied = PartitionPoint(n, [&](int64_t k) { return keys[k] <= keys[i]; });
    const auto twice_beaten = static_cast<double>(negatives_before[first_tied] + negatives_before[past_tied]);
    return weight * (twice_beaten / static_cast<double>(2 * negatives_before[n]));
  });
  return area / positives;
}

}  // namespace hb
