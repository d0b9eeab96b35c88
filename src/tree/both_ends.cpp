#include "tree/both_ends.h"

#include <array>

#include "runtime/vectorised.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace hb::cpu {
namespace {

#ifdef __x86_64__
constexpr int kLanes = 8;

// For each set of lanes that go to the back, a byte for each place with the lane that goes there.
constexpr std::array<uint64_t, 1 << kLanes> kOrders = [] {
  std::array<uint64_t, 1 << kLanes> orders{};
  for (size_t to_back = 0; to_back < orders.size(); ++to_back) {
    int front = 0;
    int back = kLanes - 1;
    for (uint64_t lane = 0; lane < kLanes; ++lane)
      orders[to_back] |= lane << 8 * (((to_back >> lane) & 1) != 0 ? back-- : front++);
  }
  return orders;
}();

// Sorts eight rows at a time in a register, and stores it at both ends, as long as the two do not overlap. Returns how
// many rows it dealt.
__attribute__((target("avx2,popcnt"))) int FillByEights(Gap* free, const uint32_t* rows, const uint8_t* sides,
                                                        int count) {
  Gap gap = *free;
  int k = 0;
  for (; k + kLanes <= count && gap.end - gap.begin >= int64_t{2} * kLanes; k += kLanes) {
    const __m128i eight_sides = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(sides + k));
    const int to_back = _mm_movemask_epi8(_mm_slli_epi64(eight_sides, 7));
    const __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(&kOrders[to_back])));
    const __m256i sorted =
        _mm256_permutevar8x32_epi32(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(rows + k)), order);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(gap.begin), sorted);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(gap.end - kLanes), sorted);
    gap.begin += kLanes - __builtin_popcount(to_back);
    gap.end -= __builtin_popcount(to_back);
  }
  *free = gap;
  return k;
}
#endif

}  // namespace

Gap FillFromBothEnds(Gap gap, const uint32_t* rows, const uint8_t* sides, int count) {
  int k = 0;
#ifdef __x86_64__
  if (HasAvx2()) k = FillByEights(&gap, rows, sides, count);
#endif
  for (; k < count; ++k) {
    const int side = sides[k];
    *gap.begin = gap.end[-1] = rows[k];
    gap.begin += 1 - side;
    gap.end -= side;
  }
  return gap;
}

}  // namespace hb::cpu
