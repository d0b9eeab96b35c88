#include "stats/summaries.h"

#include <numeric>

#include "support.h"

namespace hb {

HB_DEVICE_SUITE(Summaries);

TEST_P(Summaries, QuantileIsType6) {
  const Buffer<double> values(context, {20, 15, 50, 40, 35});
  const std::vector<double> found = Quantiles(context, values.data(), 5, {0.4, 0.2, 0.1});
  EXPECT_DOUBLE_EQ(found[0], 26);
  EXPECT_DOUBLE_EQ(found[1], 16);
  EXPECT_DOUBLE_EQ(found[2], 15);
  EXPECT_EQ(Quantiles(context, Buffer<double>(context, {1, 2, 3, 4, 5}).data(), 5, {0.5})[0], 3);
}

TEST_P(Summaries, WeightedQuantileInvertsTheDistribution) {
  const Buffer<double> values(context, {1, 2, 3, 4, 5});
  const auto with = [&](const std::vector<double>& weights) {
    return WeightedQuantiles(context, values.data(), Buffer<double>(context, weights).data(), 5, {0, 0.5, 1});
  };
  EXPECT_EQ(with({1, 1, 1, 1, 1}), (std::vector<double>{1, 3, 5}));
  EXPECT_EQ(with({0, 1, 1, 7, 0}), (std::vector<double>{2, 4, 4}));
}

TEST_P(Summaries, MedianOfEachColumn) {
  const Buffer<double> values(context, {0, 0, 1, 2, 0, 0, 1, 2});
  EXPECT_EQ(ColumnMedians(context, values.data(), 4, 1), std::vector<double>{0.5});
  EXPECT_EQ(ColumnMedians(context, values.data(), 4, 2), (std::vector<double>{0.5, 0.5}));
}

TEST_P(Summaries, MeanOfARange) {
  std::vector<double> values(128);
  std::iota(values.begin(), values.end(), 0);
  EXPECT_EQ(Mean(context, Buffer<double>(context, values).data(), 128), 63.5);
}

TEST_P(Summaries, MeanLosesNothingToCancellation) {
  std::vector<double> values(1 << 16, -0.375);
  values.front() = 1e300;
  values.back() = -1e300;
  EXPECT_EQ(Mean(context, Buffer<double>(context, values).data(), 1 << 16), -0.375 * 65534 / 65536);
  values[9] = kInfinity;
  EXPECT_EQ(Mean(context, Buffer<double>(context, values).data(), 1 << 16), kInfinity);
}

}  // namespace hb
