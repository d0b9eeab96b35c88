// Harrell's concordance: among pairs of rows whose order in time is known, the fraction that the scores order
// correctly.
//
// Two ranks of scores are ordered by the highest bit in which they differ. So for each bit, the rows are sorted by the
// bits above it and then by time, and running sums of weight count the pairs that this bit decides.
#include <optional>

#include "metric/metric.h"
#include "objective/tied_times.h"
#include "runtime/exact_sum.h"
#include "runtime/sort.h"
#include "stats/summaries.h"

namespace hb {
namespace {

// One item. The items are sorted by stratum, and then by the lower bounds of their times.
struct Timed {
  uint32_t rank;         // The number of rows with a lower score.
  uint32_t first_later;  // The items from this place to before `end` are known to outlast it.
  uint32_t end;
  int64_t weight;
};

// Each row is an item. If rows can enter late, each has a second item that is censored at its entry and has a negative
// weight. That cancels the pairs with events that came before it entered.
struct Items {
  TimeView times;

  HB_INLINE int64_t Count() const { return times.y.rows * (times.IsPlain() ? 1 : 2); }
  HB_INLINE bool IsEntry(int64_t item) const { return item >= times.y.rows; }
  HB_INLINE int64_t Row(int64_t item) const { return IsEntry(item) ? item - times.y.rows : item; }
  HB_INLINE double Lower(int64_t item) const {
    return IsEntry(item) ? Max(times.Entry(Row(item)), 0.0) : times.Lower(item);
  }
  HB_INLINE double Upper(int64_t item) const { return IsEntry(item) ? double{kInfinity} : times.Upper(item); }

  HB_INLINE double Weight(int64_t item) const {
    return !IsEntry(item) ? times.y.Weight(item) : times.Entry(Row(item)) < 0 ? 0 : -times.y.Weight(Row(item));
  }

  // A time that was observed comes before one censored at that moment.
  HB_INLINE uint64_t KeyOf(double time, bool is_censored) const {
    return times.y.label_columns == 1 ? SortKey(time) : SortKey(time) << 1 | (is_censored ? 1 : 0);
  }

  HB_INLINE uint64_t Key(int64_t item) const { return KeyOf(Lower(item), Lower(item) != Upper(item)); }
};

Buffer<uint32_t> SortItems(const Context& context, Items items) {
  Buffer<uint64_t> keys(context, items.Count());
  Buffer<uint32_t> order(context, items.Count());
  uint64_t* key = keys.data();
  uint32_t* origin = order.data();
  ForEach(context, items.Count(), [=] HB_HOST_DEVICE(int64_t item) {
    key[item] = items.Key(item);
    origin[item] = static_cast<uint32_t>(item);
  });
  StableSort(context, &keys, &order);
  if (items.times.IsPlain()) return order;
  key = keys.data();
  origin = order.data();
  ForEach(context, items.Count(),
          [=] HB_HOST_DEVICE(int64_t i) { key[i] = items.times.Stratum(items.Row(origin[i])); });
  StableSort(context, &keys, &order, 0, 32);
  return order;
}

Buffer<Timed> OrderByTime(const Context& context, Items items, const double* scores) {
  const TargetView y = items.times.y;
  const int64_t n = items.Count();
  const Buffer<uint32_t> sorted_items = SortItems(context, items);
  const uint32_t* order = sorted_items.data();
  const SortedValues sorted = SortValues(context, scores, y.rows);
  const uint64_t* sorted_scores = sorted.keys.data();
  const int exponent = WeightExponent(TotalWeight(context, y.weights, y.rows));
  Buffer<Timed> timed(context, n);
  Timed* to = timed.data();
  ForEach(context, n, [=] HB_HOST_DEVICE(int64_t i) {
    const auto stratum_at = [&](int64_t k) { return items.times.Stratum(items.Row(order[k])); };
    const uint64_t score = SortKey(scores[items.Row(order[i])]);
    const uint64_t upper = items.KeyOf(items.Upper(order[i]), false);
    const int64_t end = i + PartitionPoint(n - i, [&](int64_t k) { return stratum_at(i + k) == stratum_at(i); });
    to[i] = {
        static_cast<uint32_t>(PartitionPoint(y.rows, [&](int64_t k) { return sorted_scores[k] < score; })),
        static_cast<uint32_t>(i + PartitionPoint(end - i, [&](int64_t k) { return items.Key(order[i + k]) <= upper; })),
        static_cast<uint32_t>(end), llrint(TimesPowerOfTwo(items.Weight(order[i]), exponent))};
  });
  return timed;
}

double ComparablePairs(const Context& context, const Buffer<Timed>& items) {
  const int64_t n = items.size();
  const Timed* timed = items.data();
  const Buffer<int64_t> cumulative(context, n + 1);
  int64_t* before = cumulative.data();
  ForEach(context, n + 1, [=] HB_HOST_DEVICE(int64_t i) { before[i] = i == n ? 0 : timed[i].weight; });
  ExclusiveSum(context, before, n + 1);
  return Sum(context, n, [=] HB_HOST_DEVICE(int64_t i) {
    return static_cast<double>(timed[i].weight) *
           static_cast<double>(before[timed[i].end] - before[timed[i].first_later]);
  });
}

// Among the pairs whose ranks first differ at `bit`, the concordant weight minus the discordant weight.
double NetPairs(const Context& context, const Buffer<Timed>& rows, int bit) {
  const int64_t n = rows.size();
  const Timed* timed = rows.data();
  Buffer<uint64_t> keys(context, n);
  Buffer<uint32_t> none;
  uint64_t* key = keys.data();
  ForEach(context, n, [=] HB_HOST_DEVICE(int64_t i) { key[i] = uint64_t{timed[i].rank >> bit} << 32 | i; });
  StableSort(context, &keys, &none, 32, 32 + Max(BitWidth(n) - bit, 1));
  const uint64_t* sorted = keys.data();
  const Buffer<int64_t> cumulative(context, n + 1);
  int64_t* before = cumulative.data();
  ForEach(context, n + 1,
          [=] HB_HOST_DEVICE(int64_t k) { before[k] = k == n ? 0 : timed[sorted[k] & 0xffffffff].weight; });
  ExclusiveSum(context, before, n + 1);
  return Sum(context, n, [=] HB_HOST_DEVICE(int64_t i) {
    if (timed[i].first_later == timed[i].end) return 0.0;
    const uint64_t opposite = (timed[i].rank >> bit) ^ 1;
    const auto weight_before = [&](uint64_t bound) {
      return before[PartitionPoint(n, [&](int64_t k) { return sorted[k] < bound; })];
    };
    const int64_t later =
        weight_before(opposite << 32 | timed[i].end) - weight_before(opposite << 32 | timed[i].first_later);
    return static_cast<double>(timed[i].weight) * static_cast<double>((opposite & 1) != 0 ? later : -later);
  });
}

}  // namespace

// With competing causes, the pairs of all of them are counted together.
double Concordance(const Context& context, TargetView y, Predictions predictions) {
  std::optional<TiedTimes> tied;
  if (y.label_columns > 1) y = tied.emplace(context, y).View();
  double pairs = 0;
  double net = 0;
  for (int cause = 0; cause < predictions.outputs; ++cause) {
    const Buffer<Timed> items = OrderByTime(context, {{y, cause}}, predictions.margins + cause * y.rows);
    pairs += ComparablePairs(context, items);
    for (int bit = 0; bit < BitWidth(y.rows - 1); ++bit) net += NetPairs(context, items, bit);
  }
  if (pairs == 0) return kMissing;
  // A higher risk means an earlier time.
  return (1 + (predictions.distribution == Distribution::kCox ? -net : net) / pairs) / 2;
}

}  // namespace hb
