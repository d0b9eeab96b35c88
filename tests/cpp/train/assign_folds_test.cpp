#include "train/assign_folds.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "runtime/random.h"

namespace hb {
namespace {

// One sort of all the units, with no buckets.
std::vector<int32_t> AssignedPlainly(const FoldPlan& plan, const std::vector<int32_t>& strata) {
  const RandomStream random(plan.seed, Purpose::kHoldOut, 0, 0);
  std::vector<int32_t> order(strata.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int32_t a, int32_t b) {
    return std::pair(strata[a], random.Uniform(a)) < std::pair(strata[b], random.Uniform(b));
  });
  std::vector<int32_t> folds(strata.size());
  std::vector<int64_t> left = plan.taken;
  int32_t place = 0;
  for (const int32_t unit : order) {
    if (left[strata[unit] - 1]-- > 0) folds[unit] = place % plan.folds + 1;
    ++place;
  }
  return folds;
}

TEST(FoldAssignment, AssignsEachStratumInTheOrderOfItsDraws) {
  std::vector<int32_t> strata(300001, 1);
  const FoldPlan whole{nullptr, {300001}, {300001}, 5, 7};
  EXPECT_EQ(AssignFolds({Context::kCpu, 3}, whole, 300001).ToHost(), AssignedPlainly(whole, strata));

  for (size_t unit = 0; unit < strata.size(); unit += 3) strata[unit] = 4;
  strata[0] = 2;
  const FoldPlan uneven{strata.data(), {200000, 1, 0, 100000}, {40000, 0, 0, 100000}, 3, 8};
  for (const int threads : {1, 4})
    EXPECT_EQ(AssignFolds({Context::kCpu, threads}, uneven, 300001).ToHost(), AssignedPlainly(uneven, strata));
}

}  // namespace
}  // namespace hb
