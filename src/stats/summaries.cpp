#include "stats/summaries.h"

#include <numeric>

#include "runtime/arithmetic.h"
#include "runtime/assert.h"
#include "runtime/collective.h"
#include "runtime/exact_sum.h"
#include "runtime/for_each.h"
#include "runtime/sort.h"
#include "runtime/tally.h"
#include "stats/selection.h"

namespace hb {

double TotalWeight(const Context& context, const double* weights, int64_t n) {
  if (weights == nullptr) return static_cast<double>(TotalAcrossProcesses(context, n));
  return Sum(context, n, [=] HB_HOST_DEVICE(int64_t i) { return weights[i]; });
}

std::vector<double> GroupTotals(const Context& host, const double* values, const int32_t* groups, int64_t n,
                                int32_t count) {
  if (groups == nullptr) return {Sum(host, n, [=] HB_HOST_DEVICE(int64_t i) { return values[i]; })};
  std::vector<ExactSum> sums(count);
  for (int64_t i = 0; i < n; ++i) sums.at(groups[i] - 1).Add(values[i]);
  SumAcrossProcesses(host, reinterpret_cast<int64_t*>(sums.data()), int64_t{count} * ExactSum::kWords);
  std::vector<double> totals(count);
  std::transform(sums.begin(), sums.end(), totals.begin(), std::mem_fn(&ExactSum::ToDouble));
  return totals;
}

double Mean(const Context& context, const double* values, int64_t n, const double* weights) {
  const double sum = Sum(
      context, n, [=] HB_HOST_DEVICE(int64_t i) { return values[i]; }, weights);
  return sum / TotalWeight(context, weights, n);
}

SortedValues SortValues(const Context& context, const double* values, int64_t n) {
  SortedValues sorted{{context, n}, {context, n}};
  uint64_t* keys = sorted.keys.data();
  uint32_t* origins = sorted.origins.data();
  ForEach(context, n, [=] HB_HOST_DEVICE(int64_t i) {
    keys[i] = SortKey(values[i]);
    origins[i] = static_cast<uint32_t>(i);
  });
  StableSort(context, &sorted.keys, &sorted.origins);
  return sorted;
}

int WeightExponent(double total_weight) { return 60 - Exponent(total_weight); }

std::vector<double> Quantiles(const Context& context, const double* values, int64_t n,
                              const std::vector<double>& probs) {
  std::vector<double> undefined(probs.size(), kMissing);
  if (n == 0) return undefined;
  const SortedValues sorted = SortValues(context, values, n);
  const uint64_t* keys = sorted.keys.data();
  const Buffer<double> results(context, probs);
  double* result = results.data();
  ForEach(context, results.size(), [=] HB_HOST_DEVICE(int64_t i) {
    const auto count = static_cast<double>(n);
    const double position = Clamp(result[i] * (count + 1), 1.0, count);
    // A position that is a whole number but for rounding must not interpolate, since the neighbour may be infinite.
    const double slack = position * 0x1p-50;
    const auto whole = static_cast<int64_t>(position + slack);
    const double fraction = position - static_cast<double>(whole);
    const double low = FromSortKey(keys[whole - 1]);
    const double high = fraction > slack ? FromSortKey(keys[whole]) : low;
    result[i] = low == high ? low : (1 - fraction) * low + fraction * high;
  });
  return results.ToHost();
}

std::vector<double> WeightedQuantiles(const Context& context, const double* values, const double* weights, int64_t n,
                                      const std::vector<double>& probs) {
  std::vector<double> undefined(probs.size(), kMissing);
  const double total_weight = TotalWeight(context, weights, n);
  if (!(total_weight > 0)) return undefined;
  const int exponent = WeightExponent(total_weight);
  const SortedValues sorted = SortValues(context, values, n);
  const uint64_t* keys = sorted.keys.data();
  const uint32_t* origins = sorted.origins.data();
  const Buffer<int64_t> cumulative(context, n + 1);
  int64_t* before = cumulative.data();
  ForEach(context, n + 1, [=] HB_HOST_DEVICE(int64_t i) {
    const double weight = i == n ? 0 : weights[origins[i]];
    before[i] = weight > 0 ? Max<int64_t>(1, llrint(TimesPowerOfTwo(weight, exponent))) : 0;
  });
  ExclusiveSum(context, before, n + 1);
  const Buffer<double> results(context, probs);
  double* result = results.data();
  ForEach(context, results.size(), [=] HB_HOST_DEVICE(int64_t i) {
    // The slack lets one of ten equal weights reach p = 0.1, which as a double is a little more than a tenth.
    const double goal = result[i] * static_cast<double>(before[n]) * (1 - 0x1p-50);
    const int64_t wanted = result[i] == 1 ? before[n] : Max<int64_t>(1, llrint(goal));
    result[i] = FromSortKey(keys[PartitionPoint(n, [&](int64_t k) { return before[k + 1] < wanted; })]);
  });
  return results.ToHost();
}

double MiddleQuantile(const Context& context, const double* values, const double* weights, int64_t n, double prob) {
  HB_ASSERT(prob > 0 && prob < 1);
  constexpr int kBits = 8;
  const int exponent = WeightExponent(TotalWeight(context, weights, n));
  const auto weight_of = [=] HB_HOST_DEVICE(int64_t i) -> int64_t {
    const double weight = weights == nullptr ? 1 : weights[i];
    return weight > 0 ? Max<int64_t>(1, llrint(TimesPowerOfTwo(weight, exponent))) : 0;
  };
  const Buffer<int64_t> tallies(context, 1 << kBits);
  Selection selection{};
  for (int shift = 64 - kBits; shift >= 0; shift -= kBits) {
    tallies.Zero();
    AddTallies(context, n, tallies.data(), tallies.size(), [=] HB_HOST_DEVICE(int64_t i, const Tally& tally) {
      const int digit = selection.DigitOf(values[i], shift, kBits);
      if (digit >= 0) tally.Add(digit, weight_of(i));
    });
    SumAcrossProcesses(context, tallies.data(), tallies.size());
    const std::vector<int64_t> counted = tallies.ToHost();
    if (shift == 64 - kBits)
      selection = Selection::Of(prob, std::accumulate(counted.begin(), counted.end(), int64_t{0}));
    selection.Choose(counted.data(), kBits);
  }
  const Buffer<uint64_t> next_keys(context, std::vector<uint64_t>{0});
  uint64_t* next_key = next_keys.data();
  ForEach(context, selection.between ? n : 0, [=] HB_HOST_DEVICE(int64_t i) {
    if (weight_of(i) > 0) AtomicMax(next_key, selection.NextKeyOf(values[i]));
  });
  MaxAcrossProcesses(context, next_key, 1);
  return selection.Quantile(next_keys.ToHost()[0]);
}

std::vector<double> ColumnMedians(const Context& context, const double* values, int64_t rows, int64_t columns) {
  std::vector<double> medians(columns);
  for (int64_t column = 0; column < columns; ++column) {
    medians[column] = Quantiles(context, values + column * rows, rows, {0.5})[0];
  }
  return medians;
}

}  // namespace hb
