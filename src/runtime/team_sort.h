// A team's sort for long arrays. CUB's block sorts hold all the items in registers, so they cannot take these.
#pragma once

#include "runtime/team.h"

#ifdef __CUDACC__
#include "runtime/lanes.cuh"
#endif

namespace hb {

// Sorts by the items' high 32 bits. Those that tie must already be in order.
template <class TeamType>
HB_INLINE void SortByHighHalf(const TeamType& team, uint64_t* items, int32_t n, uint64_t* /*spare*/) {
  team.Sort(items, n);
}

#ifdef __CUDA_ARCH__
// A large block takes a radix sort, a byte at a time. Each warp moves one stretch of the items, in order. `spare` needs
// room for n items.
HB_INLINE void SortByHighHalf(const LargeBlock& team, uint64_t* items, int32_t n, uint64_t* spare) {
  constexpr int kWarps = LargeBlock::kWidth / 32;
  constexpr int kDigitBits = 8;
  constexpr int kDigits = 1 << kDigitBits;
  constexpr int kThreadsPerDigit = LargeBlock::kWidth / kDigits;
  constexpr int kWarpsPerThread = kWarps / kThreadsPerDigit;
  constexpr int kAhead = 4;
  if (n <= LargeBlock::kWidth) return team.Sort(items, n);
  __shared__ uint32_t places[kWarps][kDigits];
  const int warp = team.Rank() / 32;
  const int lane = team.Rank() % 32;
  const auto stretch = static_cast<int32_t>(RoundUp(DivideUp(n, kWarps), 32));
  const int32_t end = Min(n, (warp + 1) * stretch);
  team.Sync();
  for (int shift = 32; shift < 64; shift += kDigitBits) {
    const uint64_t* from = shift / kDigitBits % 2 == 0 ? items : spare;
    uint64_t* to = from == items ? spare : items;
    for (int digit = lane; digit < kDigits; digit += 32) places[warp][digit] = 0;
    __syncwarp();
#pragma unroll 4
    for (int32_t i = warp * stretch + lane; i < end; i += 32) atomicAdd(&places[warp][(from[i] >> shift) % kDigits], 1);
    team.Sync();

    uint32_t* own = &places[team.Rank() % kThreadsPerDigit * kWarpsPerThread][team.Rank() / kThreadsPerDigit];
    uint32_t count = 0;
    for (int k = 0; k < kWarpsPerThread; ++k) count += own[k * kDigits];
    uint32_t total = 0;
    uint32_t place = team.Scan(count, &total);
    for (int k = kWarpsPerThread - 1; k >= 0; --k) own[k * kDigits] = place -= own[k * kDigits];
    team.Sync();

    for (int32_t first = warp * stretch + lane; first - lane < end; first += 32 * kAhead) {
      uint64_t item[kAhead];
      for (int k = 0; k < kAhead; ++k) item[k] = first + 32 * k < end ? from[first + 32 * k] : 0;
      for (int k = 0; k < kAhead; ++k) {
        const bool exists = first + 32 * k < end;
        const uint32_t digit = exists ? (item[k] >> shift) % kDigits : kDigits;
        const uint32_t at =
            gpu::TakeNumbers(&places[warp][digit % kDigits], gpu::LanesWithKey(digit, kDigitBits + 1), exists);
        if (exists) to[at] = item[k];
      }
    }
    team.Sync();
  }
}
#endif

}  // namespace hb
