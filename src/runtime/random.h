// Counter-based random numbers: a draw depends on its key alone, never on the draws before it.
#pragma once

#include "runtime/portable.h"

namespace hb {

// The output function of SplitMix64 (Steele, Lea and Flood, 2014).
HB_INLINE uint64_t Mix(uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

enum class Purpose : uint64_t {
  kRowSample = 1,
  kColumnSample = 2,
  kHoldOut = 3,
  kRanking = 4,
  kSignFlips = 5,
  kNode = 6,
  kSketch = 7,
  kBag = 8
};

class RandomStream {
 public:
  HB_INLINE RandomStream(uint64_t seed, Purpose purpose, int64_t round, int64_t output)
      : key_(Mix(Mix(Mix(Mix(seed) + static_cast<uint64_t>(purpose)) + round) + output)) {}

  HB_INLINE uint64_t Bits(int64_t index) const { return Mix(key_ + static_cast<uint64_t>(index) * 0x9e3779b97f4a7c15); }

  // In [0, 1).
  HB_INLINE double Uniform(int64_t index) const { return static_cast<double>(Bits(index) >> 11) * 0x1p-53; }

 private:
  uint64_t key_;
};

}  // namespace hb
