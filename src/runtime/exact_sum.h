// Sums of doubles without rounding, so that the order of addition cannot matter.
#pragma once

#include <cmath>

#include "runtime/team.h"

namespace hb {

// A fixed-point number in base 2^32 that spans the range of doubles. Carries are deferred, which allows 2^31 terms.
struct ExactSum {
  static constexpr int kDigits = 67;
  static constexpr int kPositiveInfinities = kDigits;
  static constexpr int kNegativeInfinities = kDigits + 1;
  static constexpr int kWords = kDigits + 2;
  static constexpr int64_t kDigitMask = 0xffffffff;

  int64_t words[kWords] = {};

  HB_INLINE void Add(double term) {
    const auto bits = BitCast<uint64_t>(term);
    const int exponent = static_cast<int>((bits >> 52) & 0x7ff);
    if (exponent == 0x7ff) {  // NaN counts as both infinities, since Inf - Inf is NaN.
      words[kPositiveInfinities] += term < 0 ? 0 : 1;
      words[kNegativeInfinities] += term > 0 ? 0 : 1;
      return;
    }
    const uint64_t mantissa = (bits & ((uint64_t{1} << 52) - 1)) | (exponent == 0 ? 0 : uint64_t{1} << 52);
    const int position = Max(exponent, 1) - 1;
    const int shift = position % 32;
    const uint64_t upper = mantissa >> (32 - shift);
    const int64_t sign = term < 0 ? -1 : 1;
    int64_t* digits = words + position / 32;
    digits[0] += sign * static_cast<int64_t>((mantissa << shift) & kDigitMask);
    digits[1] += sign * static_cast<int64_t>(upper & kDigitMask);
    digits[2] += sign * static_cast<int64_t>(upper >> 32);
  }

  // Within one unit in the last place.
  double ToDouble() const {
    if (words[kPositiveInfinities] > 0 && words[kNegativeInfinities] > 0) return kMissing;
    if (words[kPositiveInfinities] > 0) return kInfinity;
    if (words[kNegativeInfinities] > 0) return -kInfinity;
    int64_t carry = 0;
    for (int digit = 0; digit < kDigits; ++digit) carry = (words[digit] + carry) >> 32;
    const int sign = carry < 0 ? -1 : 1;
    double magnitude = 0;
    carry = 0;
    for (int digit = 0; digit < kDigits; ++digit) {
      carry += sign * words[digit];
      magnitude += std::ldexp(static_cast<double>(carry & kDigitMask), 32 * digit - 1074);
      carry >>= 32;
    }
    return sign * magnitude;
  }
};

// The terms term(i) for i in [0, n), each times weights[i] if there are any.
template <class Term>
struct Series {
  Term term;
  int64_t n;
  const double* weights;

  HB_INLINE double Weighted(int64_t i, double value) const { return weights == nullptr ? value : weights[i] * value; }

  HB_INLINE void AddChunk(const Block& team, int64_t begin, int64_t end, int64_t* words) const {
    ExactSum own;
    int64_t i = begin + team.Rank();
    if constexpr (std::is_base_of_v<Vectorised, Term>) {
      // Computing the terms in a loop of their own lets the compiler vectorise it.
      constexpr int kAhead = 64;
      for (; team.Size() == 1 && i + kAhead <= end; i += kAhead) {
        double terms[kAhead];
        for (int k = 0; k < kAhead; ++k) terms[k] = term(i + k);
        for (int k = 0; k < kAhead; ++k) own.Add(Weighted(i + k, terms[k]));
      }
    }
    for (; i < end; i += team.Size()) own.Add(Weighted(i, term(i)));
    const Warp warp(nullptr);
    for (int word = 0; word < ExactSum::kWords; ++word) {
      if (!warp.Any(own.words[word] != 0)) continue;
      const int64_t sum = warp.Reduce(own.words[word]);
      if (warp.Rank() == 0) AtomicAdd(words + word, sum);
    }
  }
};

template <class SeriesOf>
struct SumOfChunk : VectorisedLike<SeriesOf> {
  SeriesOf series_of;
  int64_t chunks;  // For each series.
  int64_t chunk_size;
  ExactSum* sums;

  HB_INLINE void operator()(const Block& team, int64_t item) const {
    const auto& series = series_of(item / chunks);
    const int64_t begin = item % chunks * chunk_size;
    if (begin < series.n) series.AddChunk(team, begin, Min(series.n, begin + chunk_size), sums[item / chunks].words);
  }
};

// The sums of series_of(0) to series_of(count - 1), which have at most `longest` terms. Waits for the device, once.
template <class SeriesOf>
std::vector<double> SumEach(const Context& context, int64_t count, int64_t longest, SeriesOf series_of) {
  const int64_t chunk_size = longest < (1 << 20) ? 2048 : 8192;
  const int64_t chunks = DivideUp(longest, chunk_size);
  const Buffer<ExactSum> totals(context, count);
  totals.Zero();
  ForEachTeam<Block>(context, count * chunks, {},
                     SumOfChunk<SeriesOf>{{}, series_of, chunks, chunk_size, totals.data()});
  SumAcrossProcesses(context, reinterpret_cast<int64_t*>(totals.data()), count * ExactSum::kWords);
  std::vector<double> sums;
  for (const ExactSum& total : totals.ToHost()) sums.push_back(total.ToDouble());
  return sums;
}

template <class Term>
struct OnlySeries : VectorisedLike<Term> {
  Series<Term> series;

  HB_INLINE const Series<Term>& operator()(int64_t /*k*/) const { return series; }
};

// The sum of one series. Waits for the device.
template <class Term>
double Sum(const Context& context, int64_t n, Term term, const double* weights = nullptr) {
  return SumEach(context, 1, n, OnlySeries<Term>{{}, {term, n, weights}})[0];
}

}  // namespace hb
