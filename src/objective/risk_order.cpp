#include "objective/risk_order.h"

#include <numeric>

#include "runtime/for_each.h"
#include "runtime/sort.h"
#include "stats/special.h"

namespace hb {
namespace {

std::vector<uint32_t> SortRows(const Context& context, TimeView times) {
  const int64_t n = times.y.rows;
  Buffer<uint64_t> keys(context, n);
  Buffer<uint32_t> rows(context, n);
  uint64_t* key = keys.data();
  uint32_t* origin = rows.data();
  // Times are not negative, which frees a bit of the key to put events before censored rows.
  ForEach(context, n, [=] HB_HOST_DEVICE(int64_t row) {
    const bool is_event = times.Upper(row) == times.Lower(row) && times.y.Weight(row) > 0;
    key[row] = SortKey(times.Lower(row)) << 1 | (is_event ? 0 : 1);
    origin[row] = static_cast<uint32_t>(row);
  });
  StableSort(context, &keys, &rows);
  if (times.IsPlain()) return rows.ToHost();
  key = keys.data();
  origin = rows.data();
  ForEach(context, n, [=] HB_HOST_DEVICE(int64_t i) { key[i] = times.Stratum(origin[i]); });
  StableSort(context, &keys, &rows, 0, 32);
  return rows.ToHost();
}

// For the stratum whose rows are order[0] to order[count - 1], and whose slots start at `slot`.
void AddLateEntries(TimeView times, const uint32_t* order, uint32_t count, uint32_t slot,
                    std::vector<LateEntry>* late) {
  std::vector<uint32_t> latest_first(count);
  std::iota(latest_first.begin(), latest_first.end(), 0);
  const auto entry_of = [&](uint32_t i) { return times.Entry(order[i]); };
  std::stable_sort(latest_first.begin(), latest_first.end(),
                   [&](uint32_t a, uint32_t b) { return entry_of(a) > entry_of(b); });
  const size_t before = late->size();
  late->resize(before + count);
  for (uint32_t place = 0; place < count; ++place) {
    const uint32_t i = latest_first[place];
    const auto is_waiting = [&](int64_t k) { return entry_of(latest_first[k]) >= times.Lower(order[i]); };
    const auto has_left = [&](int64_t k) { return times.Lower(order[k]) <= entry_of(i); };
    (*late)[before + i] = {slot + place, slot + static_cast<uint32_t>(HostPartitionPoint(count, is_waiting)),
                           slot + static_cast<uint32_t>(HostPartitionPoint(count, has_left))};
  }
}

}  // namespace

RiskOrder::RiskOrder(const Context& context, TimeView on_device) {
  const std::vector<uint32_t> order = SortRows(context, on_device);
  const auto n = static_cast<uint32_t>(order.size());
  const std::vector<double> labels = Download(context, on_device.y.labels, int64_t{n} * on_device.y.label_columns);
  const std::vector<double> weights = Download(context, on_device.y.weights, on_device.y.weights == nullptr ? 0 : n);
  TimeView times = on_device;
  times.y.labels = labels.data();
  times.y.weights = weights.empty() ? nullptr : weights.data();
  entries.reserve(n);
  for (uint32_t first = 0, end = 0; first < n; first = end) {
    const uint32_t stratum = times.Stratum(order[first]);
    const double time = times.Lower(order[first]);
    if (first == 0 || stratum != times.Stratum(order[first - 1])) firsts.push_back(first);
    uint32_t events = 0;
    double weight = 0;
    for (; end < n && times.Lower(order[end]) == time && times.Stratum(order[end]) == stratum; ++end) {
      if (times.Upper(order[end]) != time || times.y.Weight(order[end]) == 0) continue;
      ++events;
      weight += times.y.Weight(order[end]);
    }
    const auto number = static_cast<uint32_t>(firsts.size() - 1);
    for (uint32_t i = first; i < end; ++i)
      entries.push_back({order[i], number, first, events, weight / Max(events, 1U)});
  }
  firsts.push_back(n);
  if (std::all_of(order.begin(), order.end(), [&](uint32_t row) { return times.Entry(row) < 0; })) return;
  for (uint32_t k = 0; k + 1 < firsts.size(); ++k)
    AddLateEntries(times, &order[firsts[k]], firsts[k + 1] - firsts[k], firsts[k] + k, &late);
}

std::vector<int64_t> RiskOrder::Ends() const {
  std::vector<int64_t> ends;
  for (size_t k = 1; k + 1 < firsts.size(); ++k) ends.push_back(static_cast<int64_t>(firsts[k] + k - 1));
  return ends;
}

}  // namespace hb
