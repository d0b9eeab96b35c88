#include "objective/tied_times.h"

#include "runtime/for_each.h"
#include "runtime/sort.h"

namespace hb {
namespace {

constexpr double kTolerance = 0x1p-26;

int CountTimeColumns(TargetView y) { return TimeView{y}.IsPlain() ? TimeView::kEntry : TimeView::kStratum; }

// The distinct finite times, in increasing order.
std::vector<double> DistinctTimes(const Context& context, TargetView y) {
  const int columns = CountTimeColumns(y);
  Buffer<uint64_t> keys(context, columns * y.rows);
  Buffer<uint32_t> none;
  uint64_t* key = keys.data();
  ForEach(context, y.rows, [=] HB_HOST_DEVICE(int64_t row) {
    for (int bound = 0; bound < columns; ++bound) {
      key[columns * row + bound] = SortKey(y.Weight(row) > 0 ? y.Label(row, bound) : double{kInfinity});
    }
  });
  StableSort(context, &keys, &none);
  std::vector<double> times;
  for (const uint64_t sorted : keys.ToHost()) {
    const double time = FromSortKey(sorted);
    if (std::isfinite(time) && (times.empty() || time > times.back())) times.push_back(time);
  }
  return times;
}

// The smallest time in each run.
std::vector<double> RunStarts(const std::vector<double>& times) {
  double mean = 0;
  for (const double time : times) mean += std::fabs(time) / static_cast<double>(times.size());
  std::vector<double> starts;
  for (size_t i = 0; i < times.size(); ++i) {
    if (i == 0 || times[i] - times[i - 1] > kTolerance * Max(mean, 1.0)) starts.push_back(times[i]);
  }
  return starts;
}

Buffer<double> TiedBounds(const Context& context, TargetView y) {
  const std::vector<double> times = DistinctTimes(context, y);
  const std::vector<double> host_starts = RunStarts(times);
  if (host_starts.size() == times.size()) return {};
  const Buffer<double> device_starts(context, host_starts);
  const double* starts = device_starts.data();
  const int64_t runs = device_starts.size();
  Buffer<double> bounds(context, y.label_columns * y.rows);
  const int columns = CountTimeColumns(y);
  double* to = bounds.data();
  ForEach(context, bounds.size(), [=] HB_HOST_DEVICE(int64_t i) {
    const double time = y.Label(i % y.rows, i / y.rows);
    const int64_t reached = PartitionPoint(runs, [&](int64_t k) { return starts[k] <= time; });
    to[i] = reached > 0 && time < kInfinity && i / y.rows < columns ? starts[reached - 1] : time;
  });
  // A row whose entry is now tied with its time must still be at risk then.
  ForEach(context, TimeView{y}.IsPlain() ? 0 : y.rows, [=] HB_HOST_DEVICE(int64_t row) {
    double& entry = to[TimeView::kEntry * y.rows + row];
    if (entry >= to[row]) entry = to[row] - kTolerance / 2 * Max(to[row], 1.0);
  });
  return bounds;
}

}  // namespace

TiedTimes::TiedTimes(const Context& context, TargetView y) : view_(y), bounds_(TiedBounds(context, y)) {
  if (bounds_.size() == 0) return;
  view_.labels = bounds_.data();
  view_.label_stride = y.rows;
}

}  // namespace hb
