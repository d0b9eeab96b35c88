// A loop in which a team works on each item. A team is a thread, a warp or a block on the GPU, and one thread on the
// CPU, so code that starts at Rank() and strides by Size() serves both.
#pragma once

#include <algorithm>
#include <vector>

#include "runtime/atomics.h"
#include "runtime/buffer.h"
#include "runtime/for_each.h"

#ifdef __CUDACC__
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>
#endif

namespace hb {

struct Plus {
  template <class T>
  HB_INLINE T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

struct Larger {
  template <class T>
  HB_INLINE T operator()(const T& a, const T& b) const {
    return Max(a, b);
  }
};

struct Less {
  template <class T>
  HB_INLINE bool operator()(const T& a, const T& b) const {
    return a < b;
  }
};

// All members of a team must make the same calls to Sync(), Scan(), Reduce(), Sort() and the functions for warps.
template <int kThreads>
class Team {
 public:
  static constexpr int kWidth = kThreads;
  static constexpr int kBlockThreads = kThreads <= 32 ? 256 : kThreads;

  HB_INLINE explicit Team(void* scratch) : scratch_(scratch) {}

  // This team's own memory, uninitialised at the start of each item.
  template <class T>
  HB_INLINE T* Scratch() const {
    return static_cast<T*>(scratch_);
  }

#ifdef __CUDA_ARCH__
  static constexpr int kMembers = kWidth;

  HB_INLINE int Rank() const { return threadIdx.x % kWidth; }

  HB_INLINE void Sync() const {
    if constexpr (kWidth == 32) {
      __syncwarp();
    } else if constexpr (kWidth > 1) {
      __syncthreads();
    }
  }

  // Atomic on the GPU only. On the CPU, no other team may change the value at the same time.
  template <class T>
  HB_INLINE void Add(T* to, T value) const {
    AtomicAdd(to, value);
  }

  // An inclusive scan over the members. `total` receives the result for the whole team.
  template <class T, class Combine = Plus>
  HB_INLINE T Scan(T value, T* total, Combine combine = {}) const {
    T scanned;
    if constexpr (kWidth == 1) {
      *total = scanned = value;
    } else if constexpr (kWidth == 32) {
      typename cub::WarpScan<T>::TempStorage unused;  // A whole warp scans by shuffles.
      cub::WarpScan<T>(unused).InclusiveScan(value, scanned, combine, *total);
    } else {
      using BlockScan = cub::BlockScan<T, kWidth, cub::BLOCK_SCAN_WARP_SCANS>;
      __shared__ typename BlockScan::TempStorage storage;
      BlockScan(storage).InclusiveScan(value, scanned, combine, *total);
      __syncthreads();
    }
    return scanned;
  }

  // A bitonic network whose comparisons all point one way, so any length works in place. CUB's block sorts need the
  // length at compile time. No two items may be equal.
  template <class T, class Order = Less>
  HB_INLINE void Sort(T* items, uint32_t n, Order is_before = {}) const {
    Sync();
    for (uint32_t half_run = 1; half_run < n; half_run *= 2) {
      for (uint32_t gap = half_run; gap > 0; gap /= 2) {
        for (uint32_t pair = Rank();; pair += kWidth) {
          const uint32_t low = 2 * pair - (pair & (gap - 1));
          if (low >= n) break;
          const uint32_t high = low ^ (gap == half_run ? 2 * gap - 1 : gap);
          if (high >= n) continue;
          const T first = items[low];
          const T second = items[high];
          if (is_before(second, first)) {
            items[low] = second;
            items[high] = first;
          }
        }
        Sync();
      }
    }
  }

  // For warps only. Any() is true if any lane's condition is. From() returns the value in lane `rank`.
  HB_INLINE bool Any(bool condition) const { return __any_sync(~0U, condition); }
  template <class T>
  HB_INLINE T From(int rank, T value) const {
    return __shfl_sync(~0U, value, rank);
  }

  // For warps only. Returns the nearest lower lane with the same key, or -1. `is_last` is set if no higher lane has it.
  HB_INLINE int PreviousWithKey(int key, bool* is_last) const {
    const unsigned peers = __match_any_sync(~0U, key);
    *is_last = (peers >> Rank()) == 1;
    return 31 - __clz(peers & ((1U << Rank()) - 1));
  }
#else
  static constexpr int kMembers = 1;

  HB_INLINE int Rank() const { return 0; }
  HB_INLINE void Sync() const {}

  template <class T>
  HB_INLINE void Add(T* to, T value) const {
    *to += value;
  }

  template <class T, class Combine = Plus>
  HB_INLINE T Scan(T value, T* total, Combine /*combine*/ = {}) const {
    *total = value;
    return value;
  }

  template <class T, class Order = Less>
  HB_INLINE void Sort(T* items, uint32_t n, Order is_before = {}) const {
    std::sort(items, items + n, is_before);
  }

  HB_INLINE bool Any(bool condition) const { return condition; }
  template <class T>
  HB_INLINE T From(int /*rank*/, T value) const {
    return value;
  }

  HB_INLINE int PreviousWithKey(int /*key*/, bool* is_last) const {
    *is_last = true;
    return -1;
  }
#endif

  HB_INLINE int Size() const { return kMembers; }

  template <class T, class Combine = Plus>
  HB_INLINE T Reduce(T value, Combine combine = {}) const {
    T total;
    Scan(value, &total, combine);
    return total;
  }

  // Like PartitionPoint(), but each member tries another index, so there are fewer steps to wait for.
  template <class Predicate>
  HB_INLINE int32_t FindPartitionPoint(int32_t n, Predicate is_before) const {
    if (kMembers == 1) return PartitionPoint(n, is_before);
    int32_t low = 0;
    while (n > 0) {
      const int32_t step = (n + kMembers - 1) / kMembers;
      const int32_t last = (Rank() + 1) * step - 1;
      const int32_t skipped = step * Reduce(last < n && is_before(low + last) ? 1 : 0);
      low += skipped;
      n = Min(n - skipped, step - 1);
    }
    return low;
  }

 private:
  void* scratch_;
};

constexpr int kTeamBlockThreads = 256;
using Solo = Team<1>;
using Warp = Team<32>;
using Block = Team<kTeamBlockThreads>;
using LargeBlock = Team<1024>;

// A block's teams keep their scratch in shared memory up to this size, which every supported card has.
constexpr int64_t kSharedScratchBytes = int64_t{44} * 1024;

struct TeamOptions {
  int64_t scratch_bytes = 0;
  const Buffer<uint8_t>* overflow = nullptr;  // From OverflowScratch(), for blocks whose scratch may be large.
  int64_t grain = 1;                          // The fewest items worth a CPU thread.
};

// Global memory for blocks whose scratch is more than the `shared_bytes` that they can spare; otherwise empty.
inline Buffer<uint8_t> OverflowScratch(const Context& context, int64_t scratch_bytes,
                                       int64_t shared_bytes = kSharedScratchBytes) {
  if (!context.OnGpu() || scratch_bytes <= shared_bytes) return {};
  const int64_t bytes = RoundUp(scratch_bytes, 16);
  const int64_t wanted = Min(512 * bytes, int64_t{256} << 20);
  return {context, bytes * Max<int64_t>(Affordable(context, wanted, 0.2) / bytes, 1)};
}

#ifdef __CUDACC__
template <class TeamType, int kLeastBlocks, class Body>
__global__ void __launch_bounds__(TeamType::kBlockThreads, kLeastBlocks)
    ForEachTeamKernel(int64_t n, int64_t scratch_bytes, uint8_t* overflow, Body body) {
  extern __shared__ int4 shared_scratch[];
  gpu::AwaitEarlierKernels();
  constexpr int kTeams = TeamType::kBlockThreads / TeamType::kWidth;
  const int member_of = threadIdx.x / TeamType::kWidth;
  const TeamType team(overflow != nullptr ? overflow + blockIdx.x * scratch_bytes
                                          : reinterpret_cast<uint8_t*>(shared_scratch) + member_of * scratch_bytes);
  for (int64_t i = int64_t{blockIdx.x} * kTeams + member_of; i < n; i += int64_t{gridDim.x} * kTeams) {
    body(team, i);
    team.Sync();
  }
}
#endif

// Calls body(team, i) for each i in [0, n), in any order. It does not wait for a GPU to finish. A positive
// `kLeastBlocks` limits registers so that a multiprocessor holds that many blocks, which helps a memory-bound body.
template <class TeamType, int kLeastBlocks = 0, class Body>
void ForEachTeam(const Context& context, int64_t n, const TeamOptions& options, Body body) {
  if (n <= 0) return;
  const int64_t bytes = RoundUp(options.scratch_bytes, 16);
#ifdef __CUDACC__
  if (context.OnGpu()) {
    constexpr int kTeams = TeamType::kBlockThreads / TeamType::kWidth;
    const gpu::Use device(context.device);
    uint8_t* overflow = options.overflow != nullptr ? options.overflow->data() : nullptr;
    const int64_t most_blocks = overflow != nullptr ? options.overflow->size() / bytes : device.multiprocessors * 128;
    const gpu::LaunchShape shape{Min(DivideUp(n, kTeams), most_blocks), TeamType::kBlockThreads,
                                 overflow != nullptr ? 0 : kTeams * bytes};
    constexpr int kBlocks = TeamType::kBlockThreads > kTeamBlockThreads ? 1 : kLeastBlocks;
    return gpu::Launch(device, ForEachTeamKernel<TeamType, kBlocks, Body>, shape, n, bytes, overflow, body);
  }
#endif
  RunRanges(context.threads, n, options.grain, [&](int64_t begin, int64_t end, int /*worker*/) {
    const Buffer<uint8_t> scratch(context, bytes);
    const TeamType team(scratch.data());
    RunLoopOf<Body>([&] {
      for (int64_t i = begin; i < end; ++i) body(team, i);
    });
  });
}

}  // namespace hb
