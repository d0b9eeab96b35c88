// What code needs in order to compile for both the host and the device.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>

#ifdef __CUDACC__
#define HB_HOST_DEVICE __host__ __device__
#define HB_INLINE __host__ __device__ __forceinline__
#else
#define HB_HOST_DEVICE
#define HB_INLINE inline __attribute__((always_inline))
#endif

#ifdef __CUDA_ARCH__
#define HB_UNROLL_4 _Pragma("unroll 4")
#define HB_UNROLL_8 _Pragma("unroll 8")
#define HB_UNROLL_FULLY _Pragma("unroll")
#else
#define HB_UNROLL_4
#define HB_UNROLL_8
#ifdef __CUDACC__
#define HB_UNROLL_FULLY
#else
#define HB_UNROLL_FULLY _Pragma("GCC unroll 32")
#endif
#endif

namespace hb {

#ifdef HISTBOOST_WITH_CUDA
constexpr bool kWithCuda = true;
#else
constexpr bool kWithCuda = false;
#endif

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

template <class To, class From>
HB_INLINE To BitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

template <class T>
HB_INLINE constexpr T Min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
HB_INLINE constexpr T Max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
HB_INLINE constexpr T Clamp(T value, T low, T high) {
  return Min(Max(value, low), high);
}

HB_INLINE constexpr int64_t DivideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }

HB_INLINE constexpr int64_t RoundUp(int64_t a, int64_t multiple) { return DivideUp(a, multiple) * multiple; }

HB_INLINE bool IsMissing(double value) { return value != value; }

// The number of bits that hold every value from 0 to `largest`.
HB_INLINE constexpr int BitWidth(uint64_t largest) {
  int bits = 0;
  for (; largest != 0; largest >>= 1) ++bits;
  return bits;
}

// The first index in [0, n) at which `is_before` is false. It must be true on a prefix and false on the rest.
template <class Index, class Predicate>
HB_INLINE Index PartitionPoint(Index n, Predicate is_before) {
  Index low = 0;
  while (n > 0) {
    const Index half = n / 2;
    low = is_before(low + half) ? low + n - half : low;
    n = half;
  }
  return low;
}

// An integer that sorts as `value` does. Both zeros give the same key.
HB_INLINE uint64_t SortKey(double value) {
  const auto bits = BitCast<uint64_t>(value + 0.0);
  return (bits >> 63) != 0 ? ~bits : bits | (uint64_t{1} << 63);
}

HB_INLINE double FromSortKey(uint64_t key) {
  return BitCast<double>((key >> 63) != 0 ? key ^ (uint64_t{1} << 63) : ~key);
}

}  // namespace hb
