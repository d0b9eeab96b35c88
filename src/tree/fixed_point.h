// Gradients as integers, whose sums do not depend on the order of addition.
#pragma once

#include "objective/objective.h"
#include "runtime/atomics.h"

namespace hb {

// Every row that takes part adds at least 1 to `hessian`, so it is 0 only where there are no rows.
struct alignas(16) Sums {
  int64_t gradient;
  int64_t hessian;

  HB_INLINE Sums operator+(const Sums& other) const { return {gradient + other.gradient, hessian + other.hessian}; }
  HB_INLINE Sums operator-(const Sums& other) const { return {gradient - other.gradient, hessian - other.hessian}; }
  HB_INLINE void operator+=(const Sums& other) { *this = *this + other; }
  HB_INLINE bool IsEmpty() const { return hessian == 0; }
};

HB_INLINE void AtomicAdd(Sums* to, Sums value) {
  AtomicAdd(&to->gradient, value.gradient);
  AtomicAdd(&to->hessian, value.hessian);
}

// A narrow row's gradient, with its sign, and its hessian each fit 20 bits. The GPU sums those in 32 bits.
constexpr int kGradientBits = 19;
constexpr int kHessianBits = 20;

// Powers of two, so scaling itself rounds nothing.
struct alignas(8) Scale {
  float gradient;
  float hessian;

  HB_INLINE Gradient Apply(Gradient row) const { return {row.first * gradient, row.second * hessian}; }

  HB_INLINE static bool IsNarrow(Gradient scaled) {
    return std::fabs(scaled.first) < (1 << kGradientBits) - 1 && scaled.second < (1 << kHessianBits) - 1;
  }

  // To the nearest integer, ties to even, without a conversion instruction. Needs |value| < 2^22.
  HB_INLINE static int32_t RoundNarrow(float value) { return BitCast<int32_t>(value + 0x1.8p23F) - 0x4b400000; }

  HB_INLINE static Sums QuantiseNarrow(Gradient scaled) {
    return {RoundNarrow(scaled.first), Max(RoundNarrow(scaled.second), 1)};
  }

  HB_INLINE Sums Quantise(Gradient row) const {
    if (row.IsZero()) return {0, 0};
    const Gradient scaled = Apply(row);
    if (IsNarrow(scaled)) return QuantiseNarrow(scaled);
    return {llrintf(scaled.first), Max<int64_t>(llrintf(scaled.second), 1)};
  }
};

// A float's exponent field has this many values; the last marks infinity and NaN.
constexpr int kExponents = 256;

HB_INLINE int ExponentField(float value) { return static_cast<int>((BitCast<uint32_t>(value) >> 23) & 0xff); }

// The scale under which 999 in 1,000 of the values that are not 0 fit `bits` bits, and their sum fits 62. Scaling by
// the largest instead would let one outlier round all the others to nothing.
HB_INLINE float ChooseScale(const int64_t* exponent_counts, int bits) {
  int64_t values = 0;
  double sum_bound = 0;
  for (int field = 0; field < kExponents; ++field) {
    if (exponent_counts[field] == 0) continue;
    values += exponent_counts[field];
    sum_bound += static_cast<double>(exponent_counts[field]) * PowerOfTwo(field - 126);
  }
  if (values == 0) return 1;
  int field = kExponents - 1;
  for (int64_t above = exponent_counts[field]; above <= values / 1000; above += exponent_counts[field]) --field;
  const int exponent = Min(bits - (field - 126), 60 - Exponent(sum_bound));
  return static_cast<float>(PowerOfTwo(Clamp(exponent, -126, 126)));
}

}  // namespace hb
