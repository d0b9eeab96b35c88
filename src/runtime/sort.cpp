#include "runtime/sort.h"

#include <numeric>

namespace hb {
namespace {

// Turns counts[part][digit] into each part's first position for that digit. False if all keys share one digit.
bool CountsToPositions(std::vector<int64_t>* counts, int64_t parts, int64_t digits, int64_t n) {
  int64_t position = 0;
  for (int64_t digit = 0; digit < digits; ++digit) {
    const int64_t start = position;
    for (int64_t part = 0; part < parts; ++part) position += std::exchange((*counts)[part * digits + digit], position);
    if (position - start == n) return false;
  }
  return true;
}

}  // namespace

void StableSort(const Context& context, Buffer<uint64_t>* keys, Buffer<uint32_t>* values, int first_bit, int end_bit) {
  const int64_t n = keys->size();
  if (n < 2 || first_bit >= end_bit) return;
  if constexpr (kWithCuda) {
    if (context.OnGpu()) return gpu::StableSort(context, keys, values, first_bit, end_bit);
  }
  const int digit_bits = n < 4096 ? 8 : 11;
  const int64_t digits = int64_t{1} << digit_bits;
  const int64_t parts = Clamp<int64_t>(n / 65536, 1, context.threads);
  Buffer<uint64_t> moved_keys(context, n);
  Buffer<uint32_t> moved_values(context, values->size());
  std::vector<int64_t> counts;
  for (int shift = first_bit; shift < end_bit; shift += digit_bits) {
    const uint64_t mask = (uint64_t{1} << Min(digit_bits, end_bit - shift)) - 1;
    const auto each_key = [&](auto visit) {
      RunTasks(context.threads, parts, [&](int64_t part, int /*worker*/) {
        const uint64_t* from = keys->data();
        int64_t* own = counts.data() + part * digits;
        const int64_t end = n * (part + 1) / parts;
        for (int64_t i = n * part / parts; i < end; ++i) visit(i, from[i], own[(from[i] >> shift) & mask]);
      });
    };
    counts.assign(parts * digits, 0);
    each_key([](int64_t /*i*/, uint64_t /*key*/, int64_t& count) { ++count; });
    if (!CountsToPositions(&counts, parts, digits, n)) continue;
    each_key([to_keys = moved_keys.data(), to_values = moved_values.data(), from_values = values->data()](
                 int64_t i, uint64_t key, int64_t& next) {
      const int64_t position = next++;
      to_keys[position] = key;
      if (to_values != nullptr) to_values[position] = from_values[i];
    });
    std::swap(*keys, moved_keys);
    std::swap(*values, moved_values);
  }
}

void ExclusiveSum(const Context& context, int64_t* values, int64_t n) {
  if (n == 0) return;
  if constexpr (kWithCuda) {
    if (context.OnGpu()) return gpu::ExclusiveSum(context, values, n);
  }
  int64_t sum = 0;
  for (int64_t i = 0; i < n; ++i) sum += std::exchange(values[i], sum);
}

}  // namespace hb
