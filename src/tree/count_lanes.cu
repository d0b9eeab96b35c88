// The GPU's kernel for the histograms of a row's lanes.
//
// A block counts up to 32 lanes in shared memory, one lane to a bank, so that a warp's atomics never conflict however
// the values are distributed. Four threads share a row, eight bytes each, and each of a warp's eight rows starts at
// another byte. A group of fewer lanes spreads more rows over the spare banks.
#include "runtime/launch.cuh"
#include "tree/histogram.h"

namespace hb::gpu {
namespace {

constexpr int kThreads = 512;
constexpr int kRowsAhead = 8;
constexpr int kBanks = 32;
constexpr int kPlane = 256 * kBanks;  // Gradients fill one plane of counters, and hessians a second.
constexpr int kSharedBytes = 2 * kPlane * sizeof(uint32_t);
// A counter at most half full survives this many passes, of 1,024 narrow rows each.
constexpr int kPassesBetweenSpills = 2;
static_assert(kPassesBetweenSpills * kRowsAhead * kThreads / 4 <= 1 << (30 - kGradientBits));
static_assert(kPassesBetweenSpills * kRowsAhead * kThreads / 4 <= 1 << (31 - kHessianBits));
// So few rows add to global memory faster than the counters can be emptied.
constexpr int kFewRows = 24;

// The lanes of one block, and the histogram that they fill.
struct Group {
  const Lane* lanes;
  int n_lanes;
  int threads_per_row;
  Sums* histogram;

  __device__ Lane LaneOfBank(int bank) const {
    const int lane = bank & (8 * threads_per_row - 1);
    return lane < n_lanes ? lanes[lane] : Lane{};
  }

  __device__ void Add(int32_t slot, int plane, int64_t sum) const {
    if (sum != 0) AtomicAdd(&histogram[slot].gradient + plane, sum);
  }
};

__device__ int64_t Widen(uint32_t counter, int plane) {
  return plane == 0 ? int64_t{static_cast<int32_t>(counter)} : int64_t{counter};
}

// The side path, for rows too large for the counters.
__device__ __noinline__ void AddWide(Group group, int first_bank, uint2 word, Scale scale, Gradient gradient) {
  const Sums sums = scale.Quantise(gradient);
  for (int byte = 0; byte < 8; ++byte) {
    group.LaneOfBank(first_bank + byte).ForEachSlot(__byte_perm(word.x, word.y, byte) & 255, [&](int32_t slot) {
      AtomicAdd(group.histogram + slot, sums);
    });
  }
}

__device__ __noinline__ void SpillFour(Group group, uint32_t* counters, int first) {
  const int plane = first / kPlane;
  for (int at = first; at < first + 4; ++at) {
    const int64_t sum = Widen(counters[at], plane);
    group.LaneOfBank(at % kBanks).ForEachSlot(at % kPlane / kBanks, [&](int32_t slot) { group.Add(slot, plane, sum); });
    counters[at] = 0;
  }
}

// Moves the counters that are over half full to the 64-bit histogram.
__device__ void Spill(const Group& group, uint32_t* counters) {
  __syncthreads();
#pragma unroll
  for (int step = 0; step < 2 * kPlane; step += 4 * kThreads) {
    const int first = step + 4 * threadIdx.x;
    const uint4 four = *reinterpret_cast<const uint4*>(counters + first);
    const uint32_t bias = step < kPlane ? 1U << 30 : 0;
    if ((((four.x + bias) | (four.y + bias) | (four.z + bias) | (four.w + bias)) >> 31) != 0) {
      SpillFour(group, counters, first);
    }
  }
  __syncthreads();
}

// Four neighbouring threads fill one sector of the histogram. A byte of two nibbles is summed over each in turn.
__device__ void Flush(const Group& group, const uint32_t* counters) {
  const int plane = threadIdx.x & 1;
  const int bank = (threadIdx.x >> 2) & 31;
  const int first = (threadIdx.x >> 7) * 2 + ((threadIdx.x >> 1) & 1);
  constexpr int kStep = kThreads / 64;
  const Lane lane = group.LaneOfBank(bank);
  const auto counter = [&](int value) { return Widen(counters[plane * kPlane + value * kBanks + bank], plane); };
  if (lane.high_end == 0) {
#pragma unroll 4
    for (int value = lane.begin + first; value < lane.end; value += kStep)
      group.Add(lane.slot + value, plane, counter(value));
    return;
  }
  for (int nibble = first; nibble < 16; nibble += kStep) {
    int64_t as_low = 0;
    int64_t as_high = 0;
    for (int other = 0; other < lane.high_end; ++other) as_low += counter(other * 16 + nibble);
    for (int other = 0; other < lane.end; ++other) as_high += counter(nibble * 16 + other);
    group.Add(lane.slot + nibble, plane, as_low);
    group.Add(lane.high_slot + nibble, plane, as_high);
  }
}

struct Rows {
  const uint32_t* listed;  // Null at a root.
  int begin;
  int end;
  const uint8_t* cells;  // This thread's word of row 0, or null if the group has none for it.
  int row_bytes;
  const Gradient* gradients;
  Scale scale;

  __device__ uint2 Word(int row) const {
    const uint8_t* at = cells + int64_t{row} * row_bytes;
    return row_bytes == 4 ? uint2{__ldg(reinterpret_cast<const uint32_t*>(at)), 0}
                          : __ldg(reinterpret_cast<const uint2*>(at));
  }
};

__device__ void Count(const Group& group, const Rows& rows, bool all_wide, uint32_t* counters) {
  const int first_bank = (threadIdx.x & 3) * 8;
  const int turn = (threadIdx.x >> 2) & 7;
  const uint32_t rotation = __funnelshift_r(0x76543210, 0x76543210, 4 * turn);
  const int rows_at_once = kThreads / group.threads_per_row;
  const int own = threadIdx.x / group.threads_per_row;
  int passes = 0;
  for (int first = rows.begin; first < rows.end; first += rows_at_once * kRowsAhead) {
    int row[kRowsAhead];
    uint2 word[kRowsAhead];
    Gradient gradient[kRowsAhead];
#pragma unroll
    for (int u = 0; u < kRowsAhead; ++u) {
      const int k = first + own + u * rows_at_once;
      row[u] = k >= rows.end || rows.cells == nullptr ? -1
               : rows.listed == nullptr               ? k
                                                      : static_cast<int>(__ldg(rows.listed + k));
    }
#pragma unroll
    for (int u = 0; u < kRowsAhead; ++u) {
      word[u] = row[u] < 0 ? uint2{} : rows.Word(row[u]);
      const float2 pair = row[u] < 0 ? float2{} : __ldg(reinterpret_cast<const float2*>(rows.gradients + row[u]));
      gradient[u] = {pair.x, pair.y};
    }
    if (passes++ == kPassesBetweenSpills) {
      Spill(group, counters);
      passes = 1;
    }
#pragma unroll
    for (int u = 0; u < kRowsAhead; ++u) {
      if (gradient[u].IsZero()) continue;
      const Gradient scaled = rows.scale.Apply(gradient[u]);
      if (all_wide || !Scale::IsNarrow(scaled)) {
        AddWide(group, first_bank, word[u], rows.scale, gradient[u]);
        continue;
      }
      const Sums sums = Scale::QuantiseNarrow(scaled);
      const uint32_t low = __byte_perm(word[u].x, word[u].y, rotation);
      const uint32_t high = __byte_perm(word[u].x, word[u].y, rotation >> 16);
#pragma unroll
      for (int k = 0; k < 8; ++k) {
        uint32_t* at =
            counters + __byte_perm(k < 4 ? low : high, 0, 0x4440 + k % 4) * kBanks + first_bank + ((k + turn) & 7);
        atomicAdd(at, static_cast<uint32_t>(sums.gradient));
        atomicAdd(at + kPlane, static_cast<uint32_t>(sums.hessian));
      }
    }
  }
}

// Adds the page's rows to the lanes' slots of every built node.
// Needs: those histograms zeroed, and job.work_before filled.
// Launch: kSharedBytes of shared memory; x is the group of lanes, so that a row's groups are read at about the same
// time, and y is an equal share of all the nodes' work.
// Exact: no counter overflows, and integer sums do not depend on the order of the atomics.
__global__ void __launch_bounds__(kThreads, 2) CountLanesKernel(HistogramJob job) {
  extern __shared__ uint4 shared_counters[];
  auto* counters = reinterpret_cast<uint32_t*>(shared_counters);
  const int64_t all_work = job.work_before[job.batch.limit];
  const int64_t share = Max<int64_t>(1024, DivideUp(all_work, gridDim.y));
  const int64_t begin = blockIdx.y * share;
  const int64_t end = Min(all_work, begin + share);
  const int first_lane = blockIdx.x * kLanesPerGroup;
  const int n_lanes = min(kLanesPerGroup, job.n_lanes - first_lane);
  const int threads_per_row = n_lanes > 16 ? 4 : n_lanes > 8 ? 2 : 1;
  const int own_lane = (threadIdx.x & (threads_per_row - 1)) * 8;
  const int32_t first_node = job.batch.FirstNode(job.growth);

  int32_t i = PartitionPoint(job.batch.limit, [&](int32_t k) { return job.work_before[k + 1] <= begin; });
  for (; i < job.batch.limit && job.work_before[i] < end; ++i) {
    const auto from = static_cast<int>(Max<int64_t>(begin - job.work_before[i], 0));
    const auto to = static_cast<int>(Min(end - job.work_before[i], job.RowsToCount(i)));
    if (from >= to) continue;
    const int32_t tree = job.growth.nodes[first_node + i].tree;
    const Group group{job.lanes + first_lane, n_lanes, threads_per_row, job.batch.Histogram(i)};
    const Rows rows{job.batch.depth == 0 ? nullptr : job.partition.listed + job.partition.begins[first_node + i],
                    from,
                    to,
                    own_lane < n_lanes ? job.partition.page.cells + first_lane + own_lane : nullptr,
                    static_cast<int>(job.partition.page.row_bytes),
                    job.Gradients(tree),
                    job.growth.rules[tree].scale};
    const bool few = to - from <= kFewRows;
    if (!few) {
      for (int at = threadIdx.x; at < kPlane / 2; at += kThreads) shared_counters[at] = {};
      __syncthreads();
    }
    Count(group, rows, few, counters);
    if (few) continue;
    __syncthreads();
    Flush(group, counters);
    __syncthreads();
  }
}

}  // namespace

void CountLanes(const Context& context, const HistogramJob& job) {
  const Device& device = Use(context.device);
  Check(cudaFuncSetAttribute(CountLanesKernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes),
        "reserve shared memory");
  const int resident = device.multiprocessors * (device.shared_bytes_per_block > 2 * kSharedBytes ? 2 : 1);
  const auto groups = static_cast<int>(DivideUp(job.n_lanes, kLanesPerGroup));
  // Many groups divide the device unevenly, so they take several waves of smaller shares.
  const int shares = Max(1, resident * (groups > 16 ? 4 : 1) / groups);
  CountLanesKernel<<<dim3(groups, shares), kThreads, kSharedBytes, device.stream>>>(job);
  CheckLaunch();
}

}  // namespace hb::gpu
