#include "tree/both_ends.h"

#include <algorithm>
#include <numeric>

#include "runtime/vectorised.h"
#include "support.h"

namespace hb {

TEST(BothEnds, AgreesWithAStablePartitionAtEveryLengthAndVectorWidth) {
  Draws draws(1);
  for (const int bits : {128, 512}) {
    most_vector_bits = bits;
    for (int count = 1; count < 200; ++count) {
      std::vector<uint32_t> rows(count);
      std::iota(rows.begin(), rows.end(), 0);
      std::vector<uint8_t> sides(count);
      for (uint8_t& side : sides) side = draws.Uniform() < 0.25 * (count % 5) ? 1 : 0;
      std::vector<uint32_t> dealt(count);
      const cpu::Gap gap =
          cpu::FillFromBothEnds({dealt.data(), dealt.data() + count}, rows.data(), sides.data(), count);
      const auto middle =
          std::stable_partition(rows.begin(), rows.end(), [&](uint32_t row) { return sides[row] == 0; });
      std::reverse(middle, rows.end());
      EXPECT_EQ(dealt, rows);
      EXPECT_EQ(gap.begin - dealt.data(), middle - rows.begin());
      EXPECT_EQ(gap.end, gap.begin);
    }
  }
}

}  // namespace hb
