// The GPU's histogram kernel for features of more than 510 symbols.
//
// A block counts a group of them in 32-bit counters in shared memory, with a few neighbouring threads on the features
// of one row. With so many slots a warp's atomics seldom conflict, and looking through all the counters for full ones
// would be slow. Instead, a thread whose addition wraps a counter around corrects the 64-bit histogram at once.
#include "tree/count_slice.cuh"

namespace hb::gpu {
namespace {

constexpr int kThreads = 1024;
constexpr int kRowsAhead = 2;
constexpr int kFeaturesPerThread = 4;
constexpr int kBytesPerSlot = 2 * sizeof(uint32_t);
constexpr int kFlushRows = 16;
constexpr int64_t kWrap = int64_t{1} << 32;

// Adds a narrow row to the counters of one slot, which lie `plane` apart. If that wraps one around, it adds what was
// lost to lost_to().
template <class LostTo>
__device__ inline void AddNarrow(uint32_t* counter, int plane, int32_t gradient, uint32_t hessian, LostTo lost_to) {
  const uint32_t old_gradient = atomicAdd(counter, static_cast<uint32_t>(gradient));
  const uint32_t new_gradient = old_gradient + gradient;
  const bool hessian_wraps = atomicAdd(counter + plane, hessian) > ~hessian;
  const bool gradient_wraps = static_cast<int32_t>((old_gradient ^ new_gradient) & (gradient ^ new_gradient)) < 0;
  if (hessian_wraps || gradient_wraps)
    AtomicAdd(lost_to(), {!gradient_wraps ? 0 : gradient < 0 ? -kWrap : kWrap, hessian_wraps ? kWrap : 0});
}

// Neighbouring threads add to neighbouring words of the histogram.
__device__ inline void Flush(const uint32_t* counters, int plane, int symbols, Sums* histogram) {
  const uint32_t* own = counters + threadIdx.x % 2 * plane;
  for (int word = threadIdx.x; word < 2 * symbols; word += kThreads) {
    const int64_t sum = threadIdx.x % 2 == 0 ? int64_t{static_cast<int32_t>(own[word / 2])} : int64_t{own[word / 2]};
    if (sum != 0) AtomicAdd(&histogram->gradient + word, sum);
  }
}

// The slow way, for rows or features that the counters cannot take.
__device__ inline void AddToHistogram(const HistogramJob& job, const NodeRows& rows, int32_t feature, int row) {
  const Sums sums = job.growth.rules[rows.tree].scale.Quantise(job.Gradients(rows.tree)[row]);
  const uint32_t symbol = job.growth.cells[feature].Read(job.partition.page.Row(row));
  if (!sums.IsEmpty()) AtomicAdd(rows.histogram + job.growth.first_slots[feature] + symbol, sums);
}

// Adds the page's rows to the wide features' slots in every built node's histogram.
// Needs: those histograms zeroed, and job.work_before filled.
// Launch: kBytesPerSlot of shared memory for each slot of the largest group, and a block for each slice and group.
// Exact: every wrap is corrected, and integer sums do not depend on the order of the atomics.
__global__ void __launch_bounds__(kThreads, 1)
    CountWideKernel(HistogramJob job, const int32_t* all_features, const WideGroup* groups, int n_groups) {
  extern __shared__ uint32_t counters[];
  __shared__ int32_t first_counters[WideGroup::kMostFeatures + 1];
  __shared__ int32_t first_slots[WideGroup::kMostFeatures];
  AwaitEarlierKernels();
  const Growth& growth = job.growth;
  const WideGroup group = groups[blockIdx.x % n_groups];
  const int32_t* features = all_features + group.first;
  if (static_cast<int>(threadIdx.x) < group.count) {
    first_counters[threadIdx.x + 1] = growth.features[features[threadIdx.x]].bins + 1;
    first_slots[threadIdx.x] = growth.first_slots[features[threadIdx.x]];
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    first_counters[0] = 0;
    for (int k = 0; k < group.count; ++k) first_counters[k + 1] += first_counters[k];
  }
  __syncthreads();
  const int threads_per_row = (group.count + kFeaturesPerThread - 1) / kFeaturesPerThread;
  const int rows_at_once = kThreads / threads_per_row;
  const int own_row = threadIdx.x / threads_per_row;
  const auto own = [&](int k) { return static_cast<int>(threadIdx.x % threads_per_row) + k * threads_per_row; };

  ForNodesInSlice(job, blockIdx.x / n_groups, gridDim.x / n_groups, kFlushRows, [&](const NodeRows& rows) {
    const auto row_at = [&](int k) { return k < rows.size && own_row < rows_at_once ? rows.At(k) : -1; };
    // With far fewer cells than slots, adding straight to global memory is faster.
    if (group.slots == 0 || rows.size <= group.slots / group.count / 2) {
      for (int cell = threadIdx.x; cell < rows.size * group.count; cell += kThreads) {
        const int row = rows.At(cell / group.count);
        const int32_t feature = features[cell % group.count];
        if (row >= 0 && growth.IsDrawn(rows.tree, feature)) AddToHistogram(job, rows, feature, row);
      }
      return;
    }
    for (int at = threadIdx.x; at < 2 * group.slots; at += kThreads) counters[at] = 0;
    int offset[kFeaturesPerThread];  // -1 for none. A feature that fits in shared memory has cells of 16 bits.
    uint32_t* first_counter[kFeaturesPerThread];
#pragma unroll
    for (int k = 0; k < kFeaturesPerThread; ++k) {
      const bool is_needed = own(k) < group.count && growth.IsDrawn(rows.tree, features[own(k)]);
      offset[k] = is_needed ? growth.cells[features[own(k)]].offset : -1;
      first_counter[k] = counters + (is_needed ? first_counters[own(k)] : 0);
    }
    const Scale scale = growth.rules[rows.tree].scale;
    const Gradient* gradients = job.Gradients(rows.tree);
    int row[kRowsAhead];
#pragma unroll
    for (int u = 0; u < kRowsAhead; ++u) row[u] = row_at(own_row + u * rows_at_once);
    __syncthreads();
    for (int first = own_row; first < rows.size; first += kRowsAhead * rows_at_once) {
      uint32_t symbol[kRowsAhead][kFeaturesPerThread];
      Gradient gradient[kRowsAhead];
#pragma unroll
      for (int u = 0; u < kRowsAhead; ++u) {
        const uint8_t* cells = job.partition.page.Row(max(row[u], 0));
#pragma unroll
        for (int k = 0; k < kFeaturesPerThread; ++k)
          symbol[u][k] = offset[k] < 0 ? 0 : __ldg(reinterpret_cast<const uint16_t*>(cells + offset[k]));
        gradient[u] = row[u] < 0 ? Gradient{} : gradients[row[u]];
        row[u] = row_at(first + (kRowsAhead + u) * rows_at_once);
      }
#pragma unroll
      for (int u = 0; u < kRowsAhead; ++u) {
        if (gradient[u].IsZero()) continue;
        const Gradient scaled = scale.Apply(gradient[u]);
        if (!Scale::IsNarrow(scaled)) {
#pragma unroll 1
          for (int k = 0; own(k) < group.count; ++k)
            AddToHistogram(job, rows, features[own(k)], row_at(first + u * rows_at_once));
          continue;
        }
        const Sums sums = Scale::QuantiseNarrow(scaled);
#pragma unroll
        for (int k = 0; k < kFeaturesPerThread; ++k) {
          if (offset[k] < 0) continue;
          AddNarrow(first_counter[k] + symbol[u][k], group.slots, sums.gradient, sums.hessian,
                    [&] { return rows.histogram + first_slots[own(k)] + symbol[u][k]; });
        }
      }
    }
    __syncthreads();
    for (int k = 0; k < group.count; ++k)
      Flush(counters + first_counters[k], group.slots, first_counters[k + 1] - first_counters[k],
            rows.histogram + first_slots[k]);
    __syncthreads();
  });
}

}  // namespace

void GroupWideCells(const BinnedData& data, WideCells* wide) {
  constexpr int kOtherSharedBytes = 1024;
  const int room = Min((Use(data.context.device).shared_bytes_per_block - kOtherSharedBytes) / kBytesPerSlot, 1 << 16);
  const std::vector<int32_t> features = data.layout.FeaturesIn(Storage::kShort, Storage::kWord);
  const auto n = static_cast<int32_t>(features.size());
  if (n == 0) return;
  // Groups get the same number of blocks, so they should have about the same number of features.
  const int64_t most = DivideUp(n, DivideUp(n, WideGroup::kMostFeatures));
  std::vector<WideGroup> groups;
  for (int32_t k = 0; k < n; ++k) {
    const int32_t slots = data.cuts->features[features[k]].bins + 1;
    if (groups.empty() || groups.back().count == most || groups.back().slots == 0 || slots > room - groups.back().slots)
      groups.push_back({k, 0, 0});
    ++groups.back().count;
    groups.back().slots += slots <= room ? slots : 0;
    wide->most_slots = Max(wide->most_slots, groups.back().slots);
  }
  wide->groups = {data.context, groups};
}

void CountWideCells(const Context& context, const HistogramJob& job, const WideCells& wide) {
  const Use device(context.device);
  const auto groups = static_cast<int>(wide.groups.size());
  const int64_t blocks = int64_t{groups} * SlicesPerGroup(device.multiprocessors, groups);
  Launch(device, CountWideKernel, {blocks, kThreads, int64_t{wide.most_slots} * kBytesPerSlot}, job,
         wide.features.data(), wide.groups.data(), groups);
}

}  // namespace hb::gpu
