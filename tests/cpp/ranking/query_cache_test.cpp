#include "ranking/query_cache.h"

#include <numeric>

#include "support.h"

namespace hb {

HB_DEVICE_SUITE(Queries);

TEST_P(Queries, CacheHoldsOffsetsDiscountsAndIdealDcg) {
  std::vector<int32_t> ids(160);
  std::vector<double> labels(160);
  for (int row = 0; row < 160; ++row) {
    ids[row] = row / 32;
    labels[row] = row % 32;
  }
  const Buffer<double> relevance(context, labels);
  QueryCache cache(context, ids.data(), {relevance.data(), relevance.data()}, 160);
  EXPECT_EQ(cache.Groups().offsets.ToHost(), (std::vector<int64_t>{0, 32, 64, 96, 128, 160}));
  EXPECT_EQ(cache.Groups().largest, 32);
  const std::vector<double> discounts = Download(context, cache.Discounts(), 32);
  for (int rank = 0; rank < 32; ++rank) EXPECT_DOUBLE_EQ(discounts[rank], 1 / std::log2(rank + 2));
  const double* ideal = cache.IdealDcg(kNoCutoff);
  for (const double dcg : Download(context, ideal, 5)) EXPECT_NEAR(1 / dcg, 0.00551782, 1e-6);
  EXPECT_EQ(Download(context, cache.IdealDcg(1), 5), std::vector<double>(5, 31));
  EXPECT_EQ(cache.IdealDcg(kNoCutoff), ideal);  // Not computed again.
}

TEST_P(Queries, RisingScoresReverseEachQuery) {
  std::vector<int32_t> ids;
  std::vector<uint32_t> expected;
  for (const int size : {1, 2, 33, 256, 257, 5632, 5633, 9000}) {
    for (int k = size - 1; k >= 0; --k) expected.push_back(ids.size() + k);
    ids.insert(ids.end(), size, size);
  }
  std::vector<double> scores(ids.size());
  std::iota(scores.begin(), scores.end(), -100);
  const auto n = static_cast<int64_t>(ids.size());
  const Buffer<uint32_t> ranked(context, n);
  SortWithinQueries(context, GroupQueries(context, ids.data(), n), Buffer<double>(context, scores).data(),
                    ranked.data());
  EXPECT_EQ(ranked.ToHost(), expected);
}

TEST_P(Queries, ScoresThatDifferInTheirLastBitAreToldApart) {
  std::vector<double> scores{1};
  while (scores.size() < 100) scores.push_back(std::nextafter(scores.back(), 2));
  const std::vector<int32_t> ids(100, 1);
  const Buffer<uint32_t> ranked(context, 100);
  SortWithinQueries(context, GroupQueries(context, ids.data(), 100), Buffer<double>(context, scores).data(),
                    ranked.data());
  std::vector<uint32_t> expected(100);
  std::iota(expected.rbegin(), expected.rend(), 0);
  EXPECT_EQ(ranked.ToHost(), expected);
}

TEST_P(Queries, ScatteredRowsWithTiesKeepTheirOrder) {
  Draws draws(1);
  std::vector<int32_t> ids(20000);
  std::vector<double> scores(20000);
  for (int row = 0; row < 20000; ++row) {
    ids[row] = draws.Below(draws.Below(draws.Below(200) + 1) + 1) * 1000003;
    scores[row] = draws.Below(9) * (row % 2 == 0 ? 1.0 : -1.0);
  }
  std::vector<uint32_t> expected(20000);
  std::iota(expected.begin(), expected.end(), 0);
  std::stable_sort(expected.begin(), expected.end(),
                   [&](uint32_t a, uint32_t b) { return ids[a] != ids[b] ? ids[a] < ids[b] : scores[a] > scores[b]; });
  const Buffer<uint32_t> ranked(context, 20000);
  SortWithinQueries(context, GroupQueries(context, ids.data(), 20000), Buffer<double>(context, scores).data(),
                    ranked.data());
  EXPECT_EQ(ranked.ToHost(), expected);
}

}  // namespace hb
