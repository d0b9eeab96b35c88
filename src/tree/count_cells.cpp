// Divides the counting of a page's cells among the CPU's threads.
#include <array>
#include <mutex>

#include "tree/byte_counter.h"

namespace hb::cpu {
namespace {

// rows_of(i) is the number of node i's rows to count. The longest tasks come first.
template <class RowsOf>
std::vector<CountTask> ListTasks(const Context& context, const HistogramJob& job, RowsOf rows_of) {
  int64_t work = 0;
  for (int32_t i = 0; i < job.batch.limit; ++i) work += rows_of(i) > 0 ? rows_of(i) + HistogramJob::kNodeCost : 0;
  const int64_t slice_rows =
      DivideUp(work * DivideUp(job.n_bytes, CountTask::kMostBytes), int64_t{3} * context.threads);
  const int64_t longest = context.threads == 1 ? HistogramJob::kLongestCpuTask
                                               : Clamp<int64_t>(slice_rows, 512, HistogramJob::kLongestCpuTask);
  std::vector<CountTask> tasks;
  for (int32_t i = 0; i < job.batch.limit; ++i) {
    const int64_t rows = rows_of(i);
    if (rows == 0) continue;
    // Dividing a node's rows among threads needs a locked merge, which pays only for many rows. Smaller nodes are
    // divided by byte column.
    const int64_t pieces = DivideUp(rows, longest);
    const int64_t parts = job.batch.IsFused(job.growth, i) ? 1 : Clamp<int64_t>(rows / 4096, 1, pieces);
    const auto width = static_cast<int32_t>(
        RoundUp(DivideUp(Min(job.n_bytes, CountTask::kMostBytes), pieces / parts), CountTask::kBytesAtOnce));
    for (int64_t part = 0; part < parts; ++part) {
      for (int32_t byte = 0; byte < job.n_bytes; byte += width)
        tasks.push_back({i, byte, Min(width, job.n_bytes - byte), rows * part / parts, rows * (part + 1) / parts});
    }
  }
  std::stable_sort(tasks.begin(), tasks.end(), [](const CountTask& a, const CountTask& b) {
    return (a.end - a.begin) * a.width > (b.end - b.begin) * b.width;
  });
  return tasks;
}

}  // namespace

void CountBytes(const Context& context, const HistogramJob& job) {
  const std::vector<CountTask> tasks = ListTasks(context, job, [&](int32_t i) { return job.RowsToCount(i); });
  std::array<std::mutex, 61> locks;
  RunTasks(context.threads, static_cast<int64_t>(tasks.size()), [&](int64_t t, int /*worker*/) {
    const bool is_shared = tasks[t].end - tasks[t].begin < job.RowsToCount(tasks[t].i);
    CountColumns(job, tasks[t], [&](int32_t i, int32_t feature, const Sums* counted) {
      std::unique_lock<std::mutex> lock(locks[(i + feature) % locks.size()], std::defer_lock);
      if (is_shared) lock.lock();
      Sums* histogram = job.batch.Histogram(i) + job.growth.first_slots[feature];
      for (int32_t symbol = 0, bins = job.growth.features[feature].bins; symbol <= bins; ++symbol)
        histogram[symbol] += counted[symbol];
    });
  });
}

void CountFused(const Context& context, const HistogramJob& job, const HistogramVisit& visit) {
  const std::vector<CountTask> tasks = ListTasks(context, job, [&](int32_t i) -> int64_t {
    const bool is_wanted = job.batch.IsCounted(job.growth, i) && job.batch.IsFused(job.growth, i);
    return is_wanted ? job.partition.counts[job.batch.FirstNode(job.growth) + i] : 0;
  });
  RunTasks(context.threads, static_cast<int64_t>(tasks.size()),
           [&](int64_t t, int /*worker*/) { CountColumns(job, tasks[t], visit); });
}

void CountWideCells(const Context& context, const HistogramJob& job, const WideCells& wide) {
  const int64_t n = wide.features.size();
  RunRanges(context.threads, job.batch.limit * n, 1, [&](int64_t first, int64_t end, int /*worker*/) {
    for (int64_t item = first; item < end; ++item) {
      const auto i = static_cast<int32_t>(item / n);
      const int32_t feature = wide.features.data()[item % n];
      const int32_t node = job.batch.FirstNode(job.growth) + i;
      const int64_t rows = job.RowsToCount(i);
      if (rows == 0 || !job.growth.IsDrawn(job.growth.nodes[node].tree, feature)) continue;
      const Scale scale = job.growth.rules[job.growth.nodes[node].tree].scale;
      const Gradient* gradients = job.Gradients(job.growth.nodes[node].tree);
      const CellColumn column = job.partition.page.ColumnOf(job.growth.cells[feature]);
      Sums* histogram = job.batch.Histogram(i) + job.growth.first_slots[feature];
      const uint32_t* listed = job.partition.ListOf(job.batch.depth, node);
      for (uint32_t k = 0; k < rows; ++k) {
        const uint32_t row = listed == nullptr ? k : listed[k];
        histogram[column.Read(row)] += scale.Quantise(gradients[row]);
      }
    }
  });
}

}  // namespace hb::cpu
