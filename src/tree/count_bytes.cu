// The GPU's histogram kernel for the byte columns of a page.
//
// A block counts up to 32 byte columns in shared memory, one column per bank, so that a warp's atomics never conflict
// however the values are distributed. Four threads read one row, eight bytes each, and each of a warp's eight rows
// starts at a different byte. A group of fewer columns spreads more rows over the spare banks.
//
// The functions are inline because CUDA 12 gives any other a host stub that calls exit(), which CRAN forbids.
#include "tree/count_slice.cuh"

namespace hb::gpu {
namespace {

constexpr int kThreads = 512;
constexpr int kWarpSize = 32;
constexpr int kBanks = 32;
constexpr int kRowsAhead = 4;  // Rows that a thread loads before it counts any.
constexpr int kBytesPerThread = 8;
constexpr int kMostThreadsPerRow = kBytesPerGroup / kBytesPerThread;
constexpr int kByteValues = 256;
constexpr int kNibbleValues = 16;
static_assert(kBytesPerGroup == kBanks && kBytesPerGroup == kWarpSize);

// Each byte value has 256 bytes of counters: a plane of gradients for the 32 banks, then a plane of hessians. A
// counter's address is therefore two bytes side by side, the value and the bank's offset.
constexpr int kPlanes = 2;
constexpr int kCountersPerValue = kPlanes * kBanks;
constexpr int kCounters = kByteValues * kCountersPerValue;
constexpr int kSharedBytes = kCounters * sizeof(uint32_t);
constexpr int kCountersPerLoad = sizeof(uint4) / sizeof(uint32_t);

// A counter that is less than an eighth full cannot overflow in this many passes of 512 narrow rows each.
constexpr int kPassesBetweenSpills = 7;
constexpr int kRowsBetweenSpills = kPassesBetweenSpills * kRowsAhead * kThreads / kMostThreadsPerRow;
static_assert(kRowsBetweenSpills <= 7 << (28 - kGradientBits));
static_assert(kRowsBetweenSpills <= 7 << (29 - kHessianBits));
// A hessian counter is an eighth full from this value on. Adding half of it makes the same true of a signed gradient.
constexpr uint32_t kEighthFull = 1U << 29;

// Up to this many rows, adding straight to global memory is faster than clearing and flushing the counters.
constexpr int kFewRows = 24;
constexpr int kFlushRowsPerGroup = 8;

// A byte permutation has a 4-bit source index for each byte of its result. This one leaves eight bytes in place.
constexpr uint32_t kIdentityPermutation = 0x76543210;
// threadIdx.x & this is 4 times the row's number within the warp, so rotating by it moves each row on by one byte.
constexpr uint32_t kRotationMask = kWarpSize - kMostThreadsPerRow;
// The offsets of banks 0 to 7, one in each byte; and what to add to all eight for the row's next thread.
constexpr uint64_t kFirstBankOffsets = 0x1c1814100c080400;
constexpr uint64_t kBankOffsetsPerThread = 0x2020202020202020;
// In rows of four bytes, four neighbouring threads use the same four banks, and the next four threads the next.
constexpr uint32_t kBankOffsetsPerFourThreads = 0x10101010;
// The permutation for CounterAddress() at k = 0: offset byte 0, value byte 0, then the offset's sign bit twice. Adding
// the second constant moves both source indices on by one.
constexpr uint32_t kAddressPermutation = 0xcc04;
constexpr uint32_t kNextBytePermutation = 0x11;

// The byte columns of one block, and the histogram that they fill.
struct Group {
  const ByteColumn* byte_columns;
  uint32_t drawn;  // A bit for each byte column that exists and is in the tree's column sample.
  int width;       // A power of two. Banks that are this far apart count the same column.
  Sums* histogram;

  __device__ int ThreadsPerRow() const { return max(width / kBytesPerThread, 1); }

  __device__ ByteColumn ColumnOfBank(int bank) const {
    const int byte = bank & (width - 1);
    return ((drawn >> byte) & 1) != 0 ? byte_columns[byte] : ByteColumn{};
  }

  __device__ void Add(int32_t slot, int plane, int64_t sum) const {
    if (sum != 0) AtomicAdd(&histogram[slot].gradient + plane, sum);
  }
};

__device__ inline int64_t Widen(uint32_t counter, int plane) {
  const uint32_t high = plane == 0 ? static_cast<int32_t>(counter) >> 31 : 0;
  return static_cast<int64_t>(uint64_t{high} << 32 | counter);
}

__device__ inline void SpillFour(const Group& group, uint32_t* counters, int first) {
  const int plane = first / kBanks % kPlanes;
#pragma unroll 1
  for (int at = first; at < first + kCountersPerLoad; ++at) {
    const int64_t sum = Widen(counters[at], plane);
    group.ColumnOfBank(at % kBanks).ForEachSlot(at / kCountersPerValue, [&](int32_t slot) {
      group.Add(slot, plane, sum);
    });
    counters[at] = 0;
  }
}

// Moves the counters that are an eighth full to the 64-bit histogram.
__device__ inline void Spill(const Group& group, uint32_t* counters) {
  __syncthreads();
  const uint32_t bias = kCountersPerLoad * threadIdx.x / kBanks % kPlanes == 0 ? kEighthFull / 2 : 0;
  uint32_t full = 0;
#pragma unroll 4
  for (int step = 0; step < kCounters / (kCountersPerLoad * kThreads); ++step) {
    const uint4 four = reinterpret_cast<const uint4*>(counters)[step * kThreads + threadIdx.x];
    full |= (((four.x + bias) | (four.y + bias) | (four.z + bias) | (four.w + bias)) >= kEighthFull ? 1U : 0U) << step;
  }
  for (; full != 0; full &= full - 1)
    SpillFour(group, counters, kCountersPerLoad * ((__ffs(full) - 1) * kThreads + threadIdx.x));
  __syncthreads();
}

// Adds the counters to the global histogram. Four neighbouring threads fill one 32-byte sector of it. The banks of one
// column are summed first, and a byte that holds two features is summed over each nibble in turn.
template <int kWidth>
__device__ inline void Flush(const Group& group, const uint32_t* counters) {
  constexpr int kSlotsPerSector = 2;
  constexpr int kThreadsPerSector = kSlotsPerSector * kPlanes;
  constexpr int kValuesAtOnce = kThreads / kCountersPerValue;
  constexpr int kStep = kBanks / kWidth * kValuesAtOnce;
  const int plane = threadIdx.x % kPlanes;
  const int bank = threadIdx.x / kThreadsPerSector % kBanks;
  const int first = bank / kWidth * kValuesAtOnce + threadIdx.x / (kThreadsPerSector * kBanks) * kSlotsPerSector +
                    threadIdx.x / kPlanes % kSlotsPerSector;
  const ByteColumn column = group.ColumnOfBank(bank);
  const auto counter = [&](int value) {
    int64_t sum = 0;
#pragma unroll
    for (int apart = 0; apart < kBanks; apart += kWidth)
      sum += Widen(counters[value * kCountersPerValue + plane * kBanks + (bank ^ apart)], plane);
    return sum;
  };
  if (column.high_end == 0) {
    int64_t* sums = &group.histogram[column.slot + first].gradient + plane;
    const int begin = column.begin - first;
    const int end = column.end - first;
    // With a constant number of steps, every address is a register plus a constant.
#pragma unroll
    for (int value = 0; value < kByteValues; value += kStep) {
      const int64_t sum = counter(first + value);
      if (sum != 0 && value < end && (value > 0 || begin <= 0)) AtomicAdd(sums + kPlanes * value, sum);
    }
    return;
  }
  for (int nibble = first; nibble < kNibbleValues; nibble += kStep) {
    int64_t as_low = 0;
    int64_t as_high = 0;
#pragma unroll 2
    for (int other = 0; other < column.high_end; ++other) as_low += counter(other * kNibbleValues + nibble);
#pragma unroll 2
    for (int other = 0; other < column.end; ++other) as_high += counter(nibble * kNibbleValues + other);
    group.Add(column.slot + nibble, plane, as_low);
    group.Add(column.high_slot + nibble, plane, as_high);
  }
}

struct Rows : NodeRows {
  const uint8_t* cells;  // This thread's word of row 0.
  int row_bytes;
  int end;  // The share's size, or 0 if the group has no word for this thread.
  const Gradient* gradients;
  Scale scale;

  template <bool kAllRows>
  __device__ int RowAt(int k) const {
    return k < end ? At<kAllRows>(k) : -1;
  }

  template <class Word>
  __device__ uint64_t WordOf(int row) const {
    return __ldg(reinterpret_cast<const Word*>(cells + int64_t{row} * row_bytes));
  }
};

// The slow path, for rows whose gradients are too large for the 32-bit counters.
__device__ inline void AddWide(const Group& group, uint64_t word, Sums sums) {
#pragma unroll 1
  for (int byte = 0; byte < min(kBytesPerThread, group.width); ++byte, word >>= 8) {
    const ByteColumn column = group.ColumnOfBank(threadIdx.x % kMostThreadsPerRow * kBytesPerThread + byte);
    column.ForEachSlot(word % kByteValues, [&](int32_t slot) { AtomicAdd(group.histogram + slot, sums); });
  }
}

// The address whose high byte is byte k of `values` and whose low byte is byte k of `offsets`. The top half repeats the
// offset's sign bit, which is 0.
__device__ inline uint32_t CounterAddress(uint32_t values, uint32_t offsets, int k) {
  uint32_t address;
  asm("prmt.b32 %0, %1, %2, %3;"
      : "=r"(address)
      : "r"(values), "r"(offsets), "r"(kAddressPermutation + kNextBytePermutation * k));
  return address;
}

template <class Word, bool kAllRows>
__device__ inline void Count(const Group& group, const Rows& rows, bool all_wide, uint32_t* counters) {
  const uint32_t rotation = __funnelshift_r(kIdentityPermutation, kIdentityPermutation, threadIdx.x & kRotationMask);
  const auto rotate = [&](uint64_t bytes) {
    const auto low = static_cast<uint32_t>(bytes);
    const auto high = static_cast<uint32_t>(bytes >> 32);
    if (sizeof(Word) < kBytesPerThread) return uint2{__funnelshift_r(low, low, 8 * threadIdx.x), 0};
    return uint2{__byte_perm(low, high, rotation), __byte_perm(low, high, rotation >> 16)};
  };
  const uint2 offsets = rotate(kFirstBankOffsets + (sizeof(Word) < kBytesPerThread
                                                        ? kBankOffsetsPerFourThreads * (threadIdx.x % kWarpSize / 4)
                                                        : kBankOffsetsPerThread * (threadIdx.x % kMostThreadsPerRow)));
  const int rows_at_once = kThreads / group.ThreadsPerRow();
  const int own = threadIdx.x / group.ThreadsPerRow();
  int row[kRowsAhead];
#pragma unroll
  for (int u = 0; u < kRowsAhead; ++u) row[u] = rows.RowAt<kAllRows>(own + u * rows_at_once);
  int passes = 0;
  for (int first = 0; first < rows.size; first += rows_at_once * kRowsAhead) {
    if (passes++ == kPassesBetweenSpills) {
      Spill(group, counters);
      passes = 1;
    }
    uint64_t word[kRowsAhead];
    float2 pair[kRowsAhead];
#pragma unroll
    for (int u = 0; u < kRowsAhead; ++u) {
      word[u] = row[u] < 0 ? 0 : rows.WordOf<Word>(row[u]);
      pair[u] = row[u] < 0 ? float2{} : __ldg(reinterpret_cast<const float2*>(rows.gradients + row[u]));
      row[u] = rows.RowAt<kAllRows>(first + own + (kRowsAhead + u) * rows_at_once);
    }
    uint32_t wide = 0;
#pragma unroll
    for (int u = 0; u < kRowsAhead; ++u) {
      const Gradient gradient{pair[u].x, pair[u].y};
      if (gradient.IsZero()) continue;
      const Gradient scaled = rows.scale.Apply(gradient);
      if (all_wide || !Scale::IsNarrow(scaled)) {
        wide |= 1U << u;
        continue;
      }
      const Sums sums = Scale::QuantiseNarrow(scaled);
      const uint2 values = rotate(word[u]);
#pragma unroll
      for (int k = 0; k < static_cast<int>(sizeof(Word)); ++k) {
        const uint32_t address =
            k < 4 ? CounterAddress(values.x, offsets.x, k) : CounterAddress(values.y, offsets.y, k - 4);
        auto* counter = reinterpret_cast<uint32_t*>(reinterpret_cast<char*>(counters) + address);
        atomicAdd(counter, static_cast<uint32_t>(sums.gradient));
        atomicAdd(counter + kBanks, static_cast<uint32_t>(sums.hessian));
      }
    }
    // Reading these rare rows again keeps registers free in the loop above.
    for (; wide != 0; wide &= wide - 1) {
      const int again = rows.RowAt<kAllRows>(first + own + (__ffs(wide) - 1) * rows_at_once);
      AddWide(group, rows.WordOf<Word>(again), rows.scale.Quantise(rows.gradients[again]));
    }
  }
}

// Adds the page's rows to the byte columns' slots in every built node's histogram.
// Needs: those histograms zeroed, and job.work_before filled.
// Launch: kSharedBytes of shared memory, and a block for each slice and group of byte columns. Those of a slice are
// adjacent, so that a row's groups are read at about the same time. `kAllRows` promises that no node has a list.
// Exact: no counter overflows, and integer sums do not depend on the order of the atomics.
template <class Word, bool kAllRows>
__global__ void __launch_bounds__(kThreads, 2) CountBytesKernel(HistogramJob job, int group_bytes, int groups) {
  extern __shared__ uint4 shared_counters[];
  AwaitEarlierKernels();
  auto* counters = reinterpret_cast<uint32_t*>(shared_counters);
  const int first_byte = blockIdx.x % groups * group_bytes;
  const int n_bytes = min(group_bytes, job.n_bytes - first_byte);
  const int width = n_bytes > 16 ? 32 : n_bytes > 8 ? 16 : sizeof(Word);

  const auto count = [&](const NodeRows& node) {
    const int lane = threadIdx.x % kWarpSize;
    const uint32_t drawn = __ballot_sync(~0U, lane < n_bytes && job.IsByteDrawn(node.tree, first_byte + lane));
    if (drawn == 0) return;
    const Group group{job.byte_columns + first_byte, drawn, width, node.histogram};
    const int own_byte = (threadIdx.x & (group.ThreadsPerRow() - 1)) * kBytesPerThread;
    const Rows rows{node,
                    job.partition.page.cells + first_byte + own_byte,
                    static_cast<int>(job.partition.page.row_bytes),
                    own_byte < n_bytes ? node.size : 0,
                    job.Gradients(node.tree),
                    job.growth.rules[node.tree].scale};
    const bool few = rows.size <= kFewRows;
    if (!few) {
      for (int at = threadIdx.x; at < kCounters / kCountersPerLoad; at += kThreads) shared_counters[at] = {};
      __syncthreads();
    }
    Count<Word, kAllRows>(group, rows, few, counters);
    if (few) return;
    __syncthreads();
    if (width == 32) {
      Flush<32>(group, counters);
    } else if (width == 16) {
      Flush<16>(group, counters);
    } else {
      Flush<sizeof(Word)>(group, counters);
    }
    __syncthreads();
  };
  ForNodesInSlice(job, blockIdx.x / groups, gridDim.x / groups, kFlushRowsPerGroup * min(groups, 8), count);
}

// With few cells the time goes into flushing, and narrower groups divide that among more blocks. They also leave fewer
// blocks idle beside a narrow second group.
int BytesPerGroup(const HistogramJob& job) {
  const int64_t cells = job.partition.page.rows * job.growth.trees * job.n_bytes;
  if (cells < 1 << 20) return kBytesPerGroup / 4;
  const bool ends_narrow = job.n_bytes > kBytesPerGroup && job.n_bytes <= kBytesPerGroup * 3 / 2;
  return cells < 1 << 24 || ends_narrow ? kBytesPerGroup / 2 : kBytesPerGroup;
}

template <class Word>
auto KernelFor(const HistogramJob& job) {
  const bool takes_all_rows = job.batch.depth == 0 && !job.partition.lists_roots;
  return takes_all_rows ? CountBytesKernel<Word, true> : CountBytesKernel<Word, false>;
}

}  // namespace

void CountBytes(const Context& context, const HistogramJob& job) {
  const Use device(context.device);
  const int resident = device.multiprocessors * (device.shared_bytes_per_block > 2 * kSharedBytes ? 2 : 1);
  const int group_bytes = BytesPerGroup(job);
  const auto groups = static_cast<int>(DivideUp(job.n_bytes, group_bytes));
  Launch(device, job.partition.page.row_bytes == 4 ? KernelFor<uint32_t>(job) : KernelFor<uint64_t>(job),
         {int64_t{groups} * SlicesPerGroup(resident, groups), kThreads, kSharedBytes}, job, group_bytes, groups);
}

}  // namespace hb::gpu
