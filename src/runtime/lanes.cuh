// Numbering the lanes of a warp that share a key.
#pragma once

#include "runtime/launch.cuh"

namespace hb::gpu {

// The lanes of this warp that have the same key, as a mask. It is faster than __match_any_sync() for varied keys.
__device__ inline uint32_t LanesWithKey(uint32_t key, int key_bits) {
  uint32_t lanes = ~0U;
  for (int bit = 0; bit < key_bits; ++bit) {
    const bool is_set = ((key >> bit) & 1) != 0;
    const uint32_t set = __ballot_sync(~0U, is_set);
    lanes &= is_set ? set : ~set;
  }
  return lanes;
}

// Gives each of `lanes` the next number from their common counter, in the order of the lanes and with one atomic. The
// whole warp must call it. Lanes that do not want one leave the counter alone.
__device__ inline uint32_t TakeNumbers(uint32_t* counter, uint32_t lanes, bool wanted) {
  const uint32_t lower = lanes & ((1U << (threadIdx.x % 32)) - 1);
  const uint32_t first = lower == 0 && wanted ? atomicAdd(counter, __popc(lanes)) : 0;
  return __shfl_sync(~0U, first, __ffs(lanes) - 1) + __popc(lower);
}

}  // namespace hb::gpu
