#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "runtime/launch.cuh"
#include "runtime/sort.h"

namespace hb::gpu {
namespace {

// CUB's first call asks how much scratch it needs, and the second runs.
template <class Call>
void WithScratch(const Context& context, const char* action, Call call) {
  const Use device(context.device);
  size_t bytes = 0;
  Check(call(nullptr, bytes, device.stream), action);
  const Buffer<uint8_t> scratch(context, static_cast<int64_t>(bytes) + 1);
  Check(call(scratch.data(), bytes, device.stream), action);
}

}  // namespace

void StableSort(const Context& context, Buffer<uint64_t>* keys, Buffer<uint32_t>* values, int first_bit, int end_bit) {
  const int64_t n = keys->size();
  Buffer<uint64_t> other_keys(context, n);
  Buffer<uint32_t> other_values(context, values->size());
  cub::DoubleBuffer<uint64_t> both_keys(keys->data(), other_keys.data());
  cub::DoubleBuffer<uint32_t> both_values(values->data(), other_values.data());
  WithScratch(context, "sort", [&](void* scratch, size_t& bytes, cudaStream_t stream) {
    return values->size() == 0
               ? cub::DeviceRadixSort::SortKeys(scratch, bytes, both_keys, n, first_bit, end_bit, stream)
               : cub::DeviceRadixSort::SortPairs(scratch, bytes, both_keys, both_values, n, first_bit, end_bit, stream);
  });
  if (both_keys.selector == 1) std::swap(*keys, other_keys);
  if (both_values.selector == 1) std::swap(*values, other_values);
}

void ExclusiveSum(const Context& context, int64_t* values, int64_t n) {
  WithScratch(context, "scan", [&](void* scratch, size_t& bytes, cudaStream_t stream) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, values, values, n, stream);
  });
}

}  // namespace hb::gpu
