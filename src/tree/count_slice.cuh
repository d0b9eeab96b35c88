// How the blocks of the GPU's histogram kernels divide the rows of a batch's built nodes.
#pragma once

#include "runtime/launch.cuh"
#include "tree/histogram.h"

namespace hb::gpu {

// Longer rows fill whole cache lines, so they have little to share.
constexpr int kLongestRowInLaps = 64;

// A block's share of one node's list. The list is cut into laps, and the block takes the same part of each. All blocks
// then move through the page together, and find in the cache the memory that others have fetched for nearby rows.
struct NodeRows {
  static constexpr int kLaps = 64;
  static constexpr int kLeastRowsPerLap = 64;
  static constexpr int kMostRowsPerLap = 4096;  // For At() to divide exactly.

  int32_t tree;
  Sums* histogram;
  const uint32_t* listed;  // Null if all rows count.
  uint32_t entries;
  int size;  // Of the share. It may include a few entries past the end of the list.
  uint32_t first;
  uint32_t inverse_of_part;
  uint32_t gap;  // From the end of its part in one lap to the start in the next.

  // Takes the share of entries [from, to). A right child's list runs backwards, so it starts at the last lap.
  __device__ void Share(uint32_t from, uint32_t to, bool in_laps, bool backwards) {
    const auto per_lap = [](uint32_t n) { return (n + kLaps - 1) / kLaps; };
    const uint32_t part = per_lap(to) - per_lap(from);
    size = static_cast<int>(in_laps ? part * kLaps : to - from);
    first = in_laps ? per_lap(from) + (backwards ? (kLaps - 1) * per_lap(entries) : 0) : from;
    inverse_of_part = in_laps && part > 0 ? (1U << 31) / part + 1 : 0;
    gap = (backwards ? -per_lap(entries) : per_lap(entries)) - part;
  }

  // Row k of the share, or -1 if there is none. Needs k < size. `kAllRows` promises that there is no list.
  template <bool kAllRows = false>
  __device__ int At(int k) const {
    if (kAllRows) return static_cast<int>(first) + k;
    const uint32_t entry = first + k + __umulhi(2 * k, inverse_of_part) * gap;
    return entry >= entries ? -1 : static_cast<int>(listed == nullptr ? entry : __ldg(listed + entry));
  }
};

// Calls visit(rows) for each node that has rows in slice number `slice` of all the nodes' rows.
//
// Each block that has rows ends by adding its counters to global memory, which takes all of them together as long as
// `flush_rows` more rows for each would take one. The sum of the two times is least with slices of the length below, so
// with few rows some blocks stay idle.
template <class Visit>
__device__ inline void ForNodesInSlice(const HistogramJob& job, int slice, int slices, int flush_rows, Visit visit) {
  const int64_t all_work = job.work_before[job.batch.limit];
  const int32_t first_node = job.batch.FirstNode(job.growth);
  const int64_t length =
      Max(static_cast<int64_t>(sqrtf(static_cast<float>(all_work * flush_rows))), all_work / slices) + 1;
  const int64_t begin = slice * length;
  const int64_t end = Min(all_work, begin + length);
  if (begin >= end) return;
  int32_t i = PartitionPoint(job.batch.limit, [&](int32_t k) { return job.work_before[k + 1] <= begin; });
  for (; i < job.batch.limit && job.work_before[i] < end; ++i) {
    const auto from = static_cast<int>(Max<int64_t>(begin - job.work_before[i], 0));
    const auto to = static_cast<int>(Min(end - job.work_before[i], job.RowsToCount(i)));
    if (from >= to) continue;
    NodeRows rows{};
    rows.tree = job.growth.nodes[first_node + i].tree;
    rows.histogram = job.batch.Histogram(i);
    rows.listed = job.partition.ListOf(job.batch.depth, first_node + i);
    rows.entries = static_cast<uint32_t>(job.RowsToCount(i));
    const bool in_laps =
        rows.listed != nullptr && Min<int64_t>(length, rows.entries) >= NodeRows::kLaps * NodeRows::kLeastRowsPerLap &&
        length < NodeRows::kLaps * NodeRows::kMostRowsPerLap && job.partition.page.row_bytes <= kLongestRowInLaps;
    rows.Share(from, to, in_laps, i % 2 == 1);
    visit(rows);
  }
}

// How many slices each of the groups of columns gets, if `resident` blocks fit on the device. Every slice costs a
// flush, so the blocks run in as few waves as keep nine tenths of the device busy.
inline int SlicesPerGroup(int resident, int groups) {
  int slices = Max(resident / groups, 1);
  while (10 * slices * groups < 9 * RoundUp(int64_t{slices} * groups, resident)) ++slices;
  return slices;
}

}  // namespace hb::gpu
