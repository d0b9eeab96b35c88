#include "support.h"
#include "tree/grower.h"
#include "tree/screen.h"

namespace hb {
namespace {

std::vector<Sums> BuildRoot(const Context& context, const Grower& grower, const std::vector<Gradient>& gradients) {
  UploadBytes(context, grower.Gradients(), gradients.data(), gradients.size() * sizeof(Gradient));
  return grower.RootHistograms();
}

template <class T>
void ExpectRepeatableAndAccurate(const Context& context) {
  constexpr int kRows = 32768;
  Draws draws(sizeof(T));
  const Table table(kRows, 8, [&](int64_t, int32_t) { return draws.Uniform() < 0.5 ? kMissing : draws.Below(3); });
  const BinnedData data = BinData(context, table.Dense(), 255);
  ASSERT_EQ(data.cuts->TotalBins(), 24);
  std::vector<Gradient> gradients;
  std::vector<std::pair<double, double>> plain(24);
  for (int row = 0; row < kRows; ++row) {
    const auto first = static_cast<T>(draws.Uniform(-0.01, 100));
    const auto second = static_cast<T>(draws.Uniform(-0.01, 100));
    gradients.push_back(Gradient::From(first, second));
    for (int j = 0; j < 8; ++j) {
      if (IsMissing(table.At(row, j))) continue;
      plain[3 * j + static_cast<int>(table.At(row, j))].first += first;
      plain[3 * j + static_cast<int>(table.At(row, j))].second += second;
    }
  }
  const Grower grower(data, {PlainTreeSettings()}, {});
  const std::vector<Sums> built = BuildRoot(context, grower, gradients);
  for (int build = 1; build < 16; ++build) {
    EXPECT_EQ(memcmp(BuildRoot(context, grower, gradients).data(), built.data(), built.size() * sizeof(Sums)), 0);
  }
  const Scale scale = Download(context, grower.View().rules, 1)[0].scale;
  for (int bin = 0; bin < 24; ++bin) {
    const Sums sums = built[data.layout.first_slots[bin / 3] + bin % 3];
    EXPECT_NEAR(static_cast<double>(sums.gradient) / scale.gradient / plain[bin].first, 1, 1e-3);
    EXPECT_NEAR(static_cast<double>(sums.hessian) / scale.hessian / plain[bin].second, 1, 1e-3);
  }
}

}  // namespace

HB_DEVICE_SUITE(Histogram);

TEST_P(Histogram, IsRepeatableAndAccurateForSinglePrecision) { ExpectRepeatableAndAccurate<float>(context); }

TEST_P(Histogram, IsRepeatableAndAccurateForDoublePrecision) { ExpectRepeatableAndAccurate<double>(context); }

// Whole-number gradients just under the narrow limit, nearly all in one bin, with a few far beyond it.
TEST_P(Histogram, IsExactWhenCountersWouldOverflow) {
  constexpr int kRows = 2500000;
  for (const std::vector<int32_t>& levels :
       {std::vector<int32_t>{200}, {3, 5, 100, 400, 700, 9, 99, 98, 97, 96, 95}, std::vector<int32_t>(19, 20)}) {
    const auto columns = static_cast<int32_t>(levels.size());
    const Table table(kRows, columns,
                      [&](int64_t row, int32_t j) { return row % 97 == 0 ? row % levels[j] : levels[j] - 1; });
    const BinnedData data = BinData(context, table.Dense(levels), 255);
    std::vector<Gradient> gradients;
    std::vector<Sums> expected(data.layout.slots);
    for (int row = 0; row < kRows; ++row) {
      const Sums sums =
          row % 5000 == 0 ? Sums{int64_t{1} << 40, 1 << 30} : Sums{columns == 1 ? 524280 : -524280, 1048570};
      gradients.push_back(Gradient::From(sums.gradient, sums.hessian));
      for (int j = 0; j < columns; ++j)
        expected[data.layout.first_slots[j] + static_cast<int>(table.At(row, j))] += sums;
    }
    const std::vector<Sums> built = BuildRoot(context, Grower(data, {PlainTreeSettings()}, {}), gradients);
    for (int slot = 0; slot < data.layout.slots; ++slot) {
      ASSERT_EQ(built[slot].gradient, expected[slot].gradient) << slot;
      ASSERT_EQ(built[slot].hessian, expected[slot].hessian) << slot;
    }
  }
}

// Each split meets the strongest rival that it still beats: one of the same gain at a later position.
TEST(SplitRule, NeitherShortcutRulesOutAWinner) {
  Draws draws(7);
  const auto of_any_size = [&] { return static_cast<int64_t>(std::exp2(draws.Uniform(0, 48))); };
  int winners = 0;
  int ruled_out = 0;
  for (int trial = 0; trial < 200000; ++trial) {
    TreeSettings settings = PlainTreeSettings();
    settings.l2 = trial % 3 == 0 ? 0 : std::exp2(draws.Uniform(-5, 70));
    settings.l1 = trial % 4 == 0 ? static_cast<double>(of_any_size()) : 0;
    SplitRule rule = SplitRule::From(settings, {1, 1}, 1);
    rule.sum_bits = 50;
    const Sums left{of_any_size() * (trial % 2 == 0 ? 1 : -1), of_any_size()};
    const Sums total = left + Sums{of_any_size(), of_any_size()};
    const double score = rule.Score(total, rule.NewtonStep(total, Bounds::None()));
    SplitEvaluator evaluator(rule, total, score, 0, nullptr, 0);
    evaluator.Offer(left, /*position=*/9, /*missing_left=*/false);
    if (evaluator.Best() == 0) continue;
    ++winners;
    ASSERT_GE(evaluator.RoughScore(left), evaluator.RoughScoreToBeat()) << trial;
    const Screen screen(rule, total);
    const Sums shifted = left + Screen::Shift();
    const auto is_ruled_out = [&](double to_beat) {
      return screen.Bar(to_beat) > 0 && screen.RulesOut<1>(&shifted, screen.Bar(to_beat));
    };
    ASSERT_FALSE(is_ruled_out(evaluator.ScoreToBeat())) << trial;
    ruled_out += is_ruled_out(1.1 * evaluator.ScoreToBeat()) ? 1 : 0;
  }
  EXPECT_GT(winners, 50000);
  EXPECT_GT(ruled_out, winners / 2);
}

TEST(SplitRule, GainEqualsTheDropInSquaredError) {
  // By hand: y = {1, 2 | 6, 7} has squared error 26 about its mean, and 0.5 + 0.5 once split.
  TreeSettings settings = PlainTreeSettings();
  settings.l2 = 0;
  const SplitRule rule = SplitRule::From(settings, {1, 1}, 1);
  SplitEvaluator evaluator(rule, {-16, 4}, rule.Score({-16, 4}, 4), 0, nullptr, 0);
  evaluator.Offer({-3, 2}, /*position=*/9, /*missing_left=*/true);
  EXPECT_EQ(SplitKey(evaluator.Best()).GainFloor(), 25);
  evaluator.Offer({-13, 2}, /*position=*/4, /*missing_left=*/false);
  evaluator.Offer({-3, 2}, /*position=*/4, /*missing_left=*/true);
  evaluator.Offer({-1, 1}, /*position=*/1, /*missing_left=*/false);
  EXPECT_EQ(SplitKey(evaluator.Best()).Position(), 4);
  EXPECT_FALSE(SplitKey(evaluator.Best()).MissingLeft());
}

}  // namespace hb
