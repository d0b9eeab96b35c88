// Sorts and prefix sums of whole arrays on a context's device. They allocate, so a CUDA graph cannot record them.
#pragma once

#include "runtime/buffer.h"

namespace hb {

// About the most memory that a step which sorts the rows takes for each of them, with its keys and running sums.
constexpr double kSortingBytesPerRow = 56;

// Sorts by bits [first_bit, end_bit) of the keys, and keeps the order of equal ones. `values` may be empty.
void StableSort(const Context& context, Buffer<uint64_t>* keys, Buffer<uint32_t>* values, int first_bit = 0,
                int end_bit = 64);

// Replaces each value by the sum of those before it.
void ExclusiveSum(const Context& context, int64_t* values, int64_t n);

namespace gpu {
void StableSort(const Context& context, Buffer<uint64_t>* keys, Buffer<uint32_t>* values, int first_bit, int end_bit);
void ExclusiveSum(const Context& context, int64_t* values, int64_t n);
}  // namespace gpu

}  // namespace hb
