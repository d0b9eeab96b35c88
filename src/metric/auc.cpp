// AUC, average precision and Gini, which depend on the order of all rows' scores. Tied rows are treated as a group.
#include "metric/metric.h"
#include "runtime/exact_sum.h"
#include "runtime/for_each.h"
#include "runtime/sort.h"
#include "stats/summaries.h"

namespace hb {
namespace {

// The rows, sorted by increasing score.
struct Ordered {
  int64_t n;
  const uint64_t* keys;
  const uint32_t* rows;

  HB_INLINE int64_t FirstTied(int64_t i) const {
    return i > 0 && keys[i - 1] == keys[i] ? PartitionPoint(n, [&](int64_t k) { return keys[k] < keys[i]; }) : i;
  }

  HB_INLINE int64_t PastTied(int64_t i) const {
    return i + 1 < n && keys[i + 1] == keys[i] ? PartitionPoint(n, [&](int64_t k) { return keys[k] <= keys[i]; })
                                               : i + 1;
  }

  // The fraction of the mass below a row, counting half of the mass that is tied with it.
  HB_INLINE double FractionBelow(const int64_t* before, int64_t i) const {
    return static_cast<double>(before[FirstTied(i)] + before[PastTied(i)]) / static_cast<double>(2 * before[n]);
  }
};

Ordered ViewOf(const SortedValues& sorted) { return {sorted.keys.size(), sorted.keys.data(), sorted.origins.data()}; }

// A row's weight times `constant + slope * label`.
struct Mass {
  TargetView y;
  double constant;
  double slope;

  HB_INLINE double operator()(int64_t row) const { return y.Weight(row) * (constant + slope * y.labels[row]); }
};

// The exclusive prefix sum of the mass, times 2^exponent. It has n + 1 entries.
Buffer<int64_t> MassBefore(const Context& context, Ordered order, Mass mass, int exponent) {
  Buffer<int64_t> cumulative(context, order.n + 1);
  int64_t* before = cumulative.data();
  ForEach(context, order.n + 1, [=] HB_HOST_DEVICE(int64_t i) {
    before[i] = i == order.n ? 0 : llrint(TimesPowerOfTwo(mass(order.rows[i]), exponent));
  });
  ExclusiveSum(context, before, order.n + 1);
  return cumulative;
}

// The weighted covariance of the labels with the ranks of the scores, up to a constant factor.
double RankCovariance(const Context& context, TargetView y, const double* scores) {
  const SortedValues sorted = SortValues(context, scores, y.rows);
  const Ordered order = ViewOf(sorted);
  const Buffer<int64_t> cumulative =
      MassBefore(context, order, {y, 1, 0}, WeightExponent(TotalWeight(context, y.weights, y.rows)));
  const int64_t* before = cumulative.data();
  const Mass centred{y, -Mean(context, y.labels, y.rows, y.weights), 1};
  return Sum(context, y.rows,
             [=] HB_HOST_DEVICE(int64_t i) { return centred(order.rows[i]) * (order.FractionBelow(before, i) - 0.5); });
}

double GiniOfScores(const Context& context, TargetView y, const double* scores) {
  const double best = RankCovariance(context, y, y.labels);
  return best > 0 ? RankCovariance(context, y, scores) / best : kMissing;
}

}  // namespace

double AreaUnderRoc(const Context& context, TargetView y, Predictions predictions) {
  const Mass positive{y, 0, 1};
  const Mass negative{y, 1, -1};
  const double positives = Sum(context, y.rows, positive);
  const double negatives = Sum(context, y.rows, negative);
  if (!(positives > 0 && negatives > 0)) return kMissing;
  const SortedValues sorted = SortValues(context, predictions.margins, y.rows);
  const Ordered order = ViewOf(sorted);
  const Buffer<int64_t> cumulative = MassBefore(context, order, negative, WeightExponent(negatives));
  const int64_t* before = cumulative.data();
  const double area = Sum(context, y.rows, [=] HB_HOST_DEVICE(int64_t i) {
    const double weight = positive(order.rows[i]);
    return weight == 0 ? 0 : weight * order.FractionBelow(before, i);
  });
  return area / positives;
}

double AveragePrecision(const Context& context, TargetView y, Predictions predictions) {
  const Mass positive{y, 0, 1};
  const double positives = Sum(context, y.rows, positive);
  if (!(positives > 0)) return kMissing;
  const SortedValues sorted = SortValues(context, predictions.margins, y.rows);
  const Ordered order = ViewOf(sorted);
  const int exponent = WeightExponent(TotalWeight(context, y.weights, y.rows));
  const Buffer<int64_t> cumulative_hits = MassBefore(context, order, positive, exponent);
  const Buffer<int64_t> cumulative_rows = MassBefore(context, order, {y, 1, 0}, exponent);
  const int64_t* hits = cumulative_hits.data();
  const int64_t* rows = cumulative_rows.data();
  const double area = Sum(context, y.rows, [=] HB_HOST_DEVICE(int64_t i) {
    const double weight = positive(order.rows[i]);
    if (weight == 0) return 0.0;
    const int64_t first = order.FirstTied(i);
    return weight * (static_cast<double>(hits[order.n] - hits[first]) /
                     static_cast<double>(Max<int64_t>(rows[order.n] - rows[first], 1)));
  });
  return area / positives;
}

double NormalisedGini(const Context& context, TargetView y, Predictions predictions) {
  if (y.log_exposures == nullptr) return GiniOfScores(context, y, predictions.margins);
  const Buffer<double> columns(context, 3 * y.rows);
  double* rates = columns.data();
  double* volumes = rates + y.rows;
  double* scores = volumes + y.rows;
  ForEach(context, y.rows, [=] HB_HOST_DEVICE(int64_t row) {
    const double exposure = Exp(y.log_exposures[row]);
    rates[row] = y.labels[row] / exposure;
    volumes[row] = y.Weight(row) * exposure;
    // Adding the offset and taking it away leaves noise in the last bits, which must not part rows of equal rate.
    scores[row] = RoundToInteger((predictions.margins[row] - y.log_exposures[row]) * 0x1p30);
  });
  TargetView of_rates = y;
  of_rates.labels = rates;
  of_rates.weights = volumes;
  return GiniOfScores(context, of_rates, scores);
}

}  // namespace hb
