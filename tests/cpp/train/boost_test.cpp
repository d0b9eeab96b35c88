// A model must not depend on the device, the threads, or how rows and nodes are divided. The R tests check that it is
// the right model.
#include "train/boost.h"

#include "model/predict.h"
#include "runtime/error.h"
#include "support.h"
#include "train/cross_validate.h"

namespace hb {
namespace {

struct Problem {
  Problem(const Table& table, int64_t rows, int32_t columns, const std::string& objective) {
    settings.objective = objective;
    settings.options.outputs = objective == "softmax" ? 3 : 1;
    settings.options.SetText("metric", "ndcg");
    settings.options.SetNumbers("top", {32});
    settings.options.SetNumbers("samples", {10});
    settings.options.SetNumbers("decay", {0.85});
    settings.options.SetNumbers("probs", {0.5});
    settings.options.SetNumbers("classes", {3});
    settings.options.SetNumbers("power", {1});
    settings.rounds = 8;
    settings.seconds = kInfinity;
    settings.tree = PlainTreeSettings();
    settings.tree.depth = 5;
    settings.tree.learning_rate = 0.3;
    settings.tree.min_leaf_weight = 0.01;
    Draws draws(99);
    const int grades = objective == "logistic" ? 2 : 3;
    for (int64_t row = 0; row < rows; ++row) {
      double signal = draws.Uniform();
      for (int32_t j = 0; j < columns; ++j)
        signal += IsMissing(table.At(row, j)) ? 0.5 : std::sin(table.At(row, j) * (j + 1));
      labels.push_back(objective == "squared" ? signal + (row == 17 ? 1e4 : 0)
                                              : Clamp<double>(std::floor(signal), 0, grades - 1));
      queries.push_back(draws.Below(draws.Below(60) + 1));
      weights.push_back(1 + queries.back() % 3);
    }
  }

  TargetArrays Arrays() const {
    TargetArrays arrays;
    arrays.rows = static_cast<int64_t>(labels.size());
    arrays.labels = labels.data();
    arrays.weights = weights.data();
    arrays.queries = queries.data();
    return arrays;
  }

  Forest Fit(const Context& context, const Source& source, const BinningOptions& options = {},
             int32_t bins = 255) const {
    return Boost(BinData(context, source, bins, options), Arrays(), settings).forest;
  }

  BoostSettings settings;
  std::vector<double> labels;
  std::vector<double> weights;
  std::vector<int32_t> queries;
};

void ExpectSame(const Forest& a, const Forest& b) {
  EXPECT_GT(a.feature.size(), 5 * a.root.size());
  ForEachArray([](const char* name, const auto& x, const auto& y) { EXPECT_TRUE(x == y) << name; }, a, b);
}

std::vector<double> Margins(const Context& context, const Forest& forest, const Source& source,
                            int64_t block_entries = 0) {
  std::vector<double> margins(source.rows * forest.baseline.size());
  PredictOptions options;
  options.block_entries = block_entries;
  Predict(context, PreparedForest(ViewOf(forest)), source, options, margins.data());
  return margins;
}

constexpr int64_t kRows = 6000;

std::vector<int32_t> MixedLevels() {
  std::vector<int32_t> levels{4, 40, 300, 700, 1500, 7000};
  levels.resize(45, Source::kNumeric);
  return levels;
}

Table MixedTable() {
  Draws draws(1);
  const std::vector<int32_t> levels = MixedLevels();
  return {kRows, 45, [&](int64_t, int32_t j) -> double {
            if (j % 2 == 0 && draws.Uniform() < 0.1) return kMissing;
            if (levels[j] != Source::kNumeric) return draws.Below(levels[j]);
            return j % 5 == 0 ? draws.Below(j / 3) : draws.Uniform(-1, 1);
          }};
}

Table MostlyZeroTable() {
  Draws draws(2);
  return {kRows, 60, [&](int64_t, int32_t j) -> double {
            if (draws.Uniform() > 0.9 / (j + 1)) return 0;
            if (j % 7 == 3 && draws.Uniform() < 0.2) return kMissing;
            return j % 3 == 0 ? draws.Below(5) - 2 : draws.Uniform(j % 2 == 0 ? -1 : 0, 1);
          }};
}

constexpr std::array<const char*, 7> kObjectives{"squared",  "logistic", "softmax", "lambdarank",
                                                 "pairwise", "xendcg",   "yetirank"};

}  // namespace

HB_DEVICE_SUITE(Boosting);

TEST_P(Boosting, MixedColumnsGiveTheModelOfOneCpuThread) {
  const Table table = MixedTable();
  const Source source = table.Dense(MixedLevels());
  for (const char* objective : kObjectives) {
    SCOPED_TRACE(objective);
    Problem problem(table, kRows, 12, objective);
    problem.settings.tree.row_sample = 0.8;
    problem.settings.tree.column_sample = 0.6;
    const Forest expected = problem.Fit({}, source);
    ExpectSame(problem.Fit(context, source), expected);
    EXPECT_EQ(Margins(context, expected, source, 50000), Margins({}, expected, source));
  }
}

TEST_P(Boosting, VectorLeavesAndBagsGiveTheModelOfOneCpuThread) {
  const Table table = MixedTable();
  const Source source = table.Dense(MixedLevels());
  for (const auto& [bags, vector_leaves] : {std::pair{1, true}, {3, false}, {11, true}}) {
    Problem problem(table, kRows, 12, "softmax");
    problem.settings.rounds = 3;
    problem.settings.bags = bags;
    problem.settings.vector_leaves = vector_leaves;
    problem.settings.tree.row_sample = 0.8;
    const Forest expected = problem.Fit({}, source);
    EXPECT_EQ(expected.root.size(), 3 * bags * (vector_leaves ? 1 : 3));
    ExpectSame(problem.Fit(context, source), expected);
    ExpectSame(problem.Fit(context, source, {/*block_entries=*/9999, /*page_rows=*/2500}), expected);
    EXPECT_EQ(Margins(context, expected, source, 50000), Margins({}, expected, source));
  }
}

TEST_P(Boosting, ListsGiveTheModelOfDenseColumns) {
  Table table = MostlyZeroTable();
  for (const char* objective : kObjectives) {
    SCOPED_TRACE(objective);
    Problem problem(table, kRows, 60, objective);
    problem.settings.tree.depth = 9;
    problem.settings.tree.row_sample = 0.9;
    problem.settings.tree.column_sample = 0.7;
    const Forest expected = problem.Fit({}, table.Dense());
    BinningOptions options;
    options.longest_short_list = 300;
    ExpectSame(problem.Fit(context, table.Sparse(), options), expected);
    EXPECT_EQ(Margins(context, expected, table.Sparse(), 3000), Margins({}, expected, table.Dense()));
  }
}

TEST_P(Boosting, ConstrainedBestFirstTreesDoNotDependOnPagesBatchesOrLists) {
  Table table = MostlyZeroTable();
  for (const char* objective : {"softmax", "quantile", "huber", "poisson", "ordinal"}) {
    SCOPED_TRACE(objective);
    Problem problem(table, kRows, 60, objective);
    BoostSettings& settings = problem.settings;
    settings.tree.depth = kMaxDepth;
    settings.tree.leaves = settings.objective == "quantile" ? 70 : 20;
    settings.tree.node_sample = 0.6;
    settings.tree.smoothing = 30;
    settings.tree.split_points = 6;
    settings.tree.row_sample = 0.7;
    settings.tree.sample_by_gradient = true;
    settings.constraints = {{1, 0, -1, 1}, {{}, {0, 1, 2, 50}}};
    settings.constraints.monotone.resize(60, 1);
    for (int32_t j = 1; j < 45; ++j) settings.constraints.interactions[0].push_back(j);
    const Forest expected = problem.Fit({}, table.Dense());
    ExpectSame(problem.Fit(context, table.Sparse(), {0, 1 << 30, /*longest_short_list=*/300}), expected);
    settings.histograms.bytes = 1;
    ExpectSame(problem.Fit(context, table.Dense(), {0, /*page_rows=*/2500}), expected);
  }
}

TEST_P(Boosting, SamplesOfWideRowsGiveTheModelOfOneCpuThread) {
  Draws draws(4);
  std::vector<int32_t> levels{5, 300, 40, 400};
  levels.resize(170, Source::kNumeric);
  const Table table(kRows, 170, [&](int64_t, int32_t j) -> double {
    if (levels[j] != Source::kNumeric) return draws.Below(levels[j]);
    return j % 6 == 0 ? draws.Below(9) : j % 7 == 0 && draws.Uniform() < 0.1 ? kMissing : draws.Uniform();
  });
  for (const auto& [rows, columns] : {std::pair{0.5, 0.5}, {0.2, 1.0}, {0.7, 0.03}}) {
    Problem problem(table, kRows, 12, "squared");
    problem.settings.tree.row_sample = rows;
    problem.settings.tree.column_sample = columns;
    const BinnedData data = BinData(context, table.Dense(levels), 255);
    ExpectSame(Boost(data, problem.Arrays(), problem.settings).forest,
               problem.Fit({}, table.Dense(levels), {0, /*page_rows=*/4000}));
  }
}

TEST_P(Boosting, PeakMemoryFollowsTheEntriesAndNotTheLongestRow) {
  constexpr int64_t kMany = 200000;
  Draws draws(5);
  Table table(kMany, 100,
              [&](int64_t row, int32_t) { return row == 7 || draws.Uniform() < 0.1 ? 1 + draws.Below(9) : 0; });
  Problem problem(table, kMany, 5, "lambdarank");
  problem.settings.rounds = 1;
  for (int64_t row = 0; row < kMany; ++row) problem.queries[row] = static_cast<int32_t>(row / 50);
  problem.weights.assign(kMany, 2);
  constexpr double kWorkspace = 1.5e6;
  const auto expect_within = [&](const Source& source, double row_bytes) {
    const int64_t before = TakeMemoryUse(context).bytes;
    problem.Fit(context, source, {/*block_entries=*/10000});
    const auto peak = static_cast<double>(TakeMemoryUse(context).peak - before);
    EXPECT_GT(peak, kMany * 50);
    EXPECT_LT(peak, kMany * (row_bytes + 48) + kWorkspace);
  };
  // A tenth of the cells are stored. A dense cell of ten bins takes half a byte, and as much in the column copy.
  expect_within(table.Sparse(), 8 * 10.0);
  expect_within(table.Dense(), 1.35 * 100);
  // The copy may take only a quarter of the free memory, so this leaves no room for it.
  PretendMemoryIs(kMany * 200);
  expect_within(table.Dense(), 0.75 * 100);
  PretendMemoryIs(-1);
}

TEST_P(Boosting, TheWorkspaceShrinksToFitASmallDevice) {
  const Table table = MixedTable();
  Problem problem(table, kRows, 12, "squared");
  problem.settings.rounds = 2;
  problem.settings.tree.depth = 9;
  TakeMemoryUse(context);
  const Forest expected = problem.Fit(context, table.Dense(MixedLevels()));
  const int64_t roomy = TakeMemoryUse(context).peak;
  PretendMemoryIs(roomy / 8);
  Forest cramped;
  EXPECT_NO_THROW(cramped = problem.Fit(context, table.Dense(MixedLevels())));
  PretendMemoryIs(-1);
  ExpectSame(cramped, expected);
}

TEST_P(Boosting, PagesBlocksAndBatchesChangeNothing) {
  Table table = MostlyZeroTable();
  Problem problem(table, kRows, 60, "softmax");
  problem.settings.rounds = 2;
  const Forest expected = problem.Fit({}, table.Dense(), {}, 1000);
  ExpectSame(problem.Fit(context, table.Sparse(), {/*block_entries=*/999, /*page_rows=*/2500}, 1000), expected);
  ExpectSame(problem.Fit(context, table.Dense(), {/*block_entries=*/9999, /*page_rows=*/2500}, 1000), expected);
  for (const int64_t bytes : {1, 1500000}) {
    problem.settings.histograms.bytes = bytes;
    ExpectSame(problem.Fit(context, table.Sparse(), {}, 1000), expected);
  }
}

TEST_P(Boosting, PagesFromTheHostChangeNothingInBatchesOrWithLists) {
  Table table = MostlyZeroTable();
  for (const auto& [objective, source] : {std::pair{"softmax", table.Sparse()}, {"quantile", table.Dense()}}) {
    SCOPED_TRACE(objective);
    Problem problem(table, kRows, 60, objective);
    problem.settings.rounds = 3;
    problem.settings.tree.row_sample = 0.7;
    const Forest expected = problem.Fit({}, source);
    BinnedData data = BinData(context, source, 255, {0, /*page_rows=*/1300});
    // The first page stays on the device, and the last is short.
    for (size_t k = 1; k < data.pages.size(); ++k) {
      Buffer<uint32_t> on_host(context, data.pages[k].words.size(), Place::kHost);
      data.pages[k].words.DownloadTo(on_host.data());
      data.pages[k].words = std::move(on_host);
      data.pages[k].on_host = true;
    }
    for (Buffer<uint32_t>& buffer : data.stream_buffers) buffer = {context, data.pages[0].words.size()};
    for (const int64_t bytes : {1, 1 << 30}) {
      problem.settings.histograms.bytes = bytes;
      ExpectSame(Boost(data, problem.Arrays(), problem.settings).forest, expected);
    }
  }
}

TEST_P(Boosting, FoldsThatGrowAtOnceGiveTheModelsOfSeparateFits) {
  const Table table = MostlyZeroTable();
  Context threaded = context;
  threaded.threads = 7;
  const BinnedData data = BinData(threaded, table.Dense(), 16);
  for (const char* objective : {"logistic", "lambdarank", "huber"}) {
    SCOPED_TRACE(objective);
    Problem problem(table, kRows, 60, objective);
    const TargetArrays all = problem.Arrays();
    std::array<std::vector<int32_t>, 3> tests;
    for (int32_t row = 0; row < kRows; ++row) tests[problem.queries[row] % 3].push_back(row);
    std::vector<Fold> folds;
    for (const std::vector<int32_t>& test : tests) {
      const auto size = static_cast<int64_t>(test.size());
      EvalSet held_out;
      held_out.targets.rows = size;
      held_out.targets.labels = all.labels;
      held_out.rows = test.data();
      held_out.metrics = {{"mae"}};
      folds.push_back({all, held_out});
      folds.back().training.left_out = test.data();
      folds.back().training.n_left_out = size;
    }
    std::vector<Contender> contenders{{problem.settings, folds}};
    CrossValidated& result = contenders[0].result;
    result.other_folds.resize(2);
    CrossValidate(data, {}, {}, &contenders);
    for (int k = 0; k < 3; ++k) {
      Problem alone = problem;
      for (const int32_t row : tests[k]) alone.weights[row] = 0;
      ExpectSame((k == 0 ? result.first_fold : result.other_folds[k - 1]).forest, alone.Fit({}, table.Dense(), {}, 16));
    }
  }
}

TEST_P(Boosting, ContendersGetTheResultsThatTheyGetAlone) {
  const Table table = MixedTable();
  const BinnedData on_cpu = BinData({}, table.Dense(MixedLevels()), 32);
  const BinnedData data = BinData(context, table.Dense(MixedLevels()), 32);
  std::array<std::vector<int32_t>, 2> tests;
  for (int32_t row = 0; row < kRows; row += 2) tests[row % 4 / 2].push_back(row);
  for (const char* objective : {"squared", "softmax"}) {
    SCOPED_TRACE(objective);
    const Problem problem(table, kRows, 12, objective);
    std::array<std::vector<double>, 2> labels;
    std::vector<Fold> folds;
    for (int k = 0; k < 2; ++k) {
      for (const int32_t row : tests[k]) labels[k].push_back(problem.labels[row]);
      const auto size = static_cast<int64_t>(tests[k].size());
      folds.push_back({problem.Arrays(), EvalSet{{size, labels[k].data()}, nullptr, tests[k].data(), {{"deviance"}}}});
      folds.back().training.left_out = tests[k].data();
      folds.back().training.n_left_out = size;
    }
    std::vector<Contender> contenders(7, {problem.settings, folds});
    for (int k = 0; k < 7; ++k) {
      BoostSettings& settings = contenders[k].settings;
      settings.rounds = 9 + k;
      settings.patience = k % 3;
      TreeSettings& tree = settings.tree;
      tree.seed = k;
      tree.depth = 3 + k % 4;
      tree.leaves = k % 3 == 2 ? 4 + k : 0;
      tree.learning_rate = 0.2 * (1 + k);
      tree.l2 = k;
      tree.smoothing = 10.0 * (k % 2);
      tree.row_sample = k < 3 ? 1 : 0.6;
      tree.sample_by_gradient = k % 2 == 0;
      tree.column_sample = k % 4 == 1 ? 0.5 : 1;
      tree.node_sample = k == 3 ? 0.5 : 1;
      tree.split_points = k == 4 ? 5 : 0;
    }
    const std::vector<Contender> unfitted = contenders;
    CrossValidate(data, {}, {}, &contenders);
    int stopped_early = 0;
    for (int k = 0; k < 7; ++k) {
      SCOPED_TRACE(k);
      std::vector<Contender> alone{unfitted[k]};
      CrossValidate(on_cpu, {}, {}, &alone);
      const CrossValidated& result = contenders[k].result;
      ForEachArray([](const char* name, const auto& x, const auto& y) { EXPECT_TRUE(x == y) << name; },
                   result.first_fold.forest, alone[0].result.first_fold.forest);
      EXPECT_EQ(result.history, alone[0].result.history);
      EXPECT_EQ(result.margins, alone[0].result.margins);
      stopped_early += result.history.size() < static_cast<size_t>(unfitted[k].settings.rounds) ? 1 : 0;
    }
    EXPECT_GT(stopped_early, 0);
  }
}

// Several pages rule out the column copy, and searching as the rows are counted. A GPU takes long lists in laps.
TEST_P(Boosting, EveryWidthOfRowAndCellGivesTheModelOfSeveralPages) {
  constexpr int64_t kMany = 400000;
  for (const auto& [columns, bins] : {std::pair{3, 255}, {18, 400}, {40, 255}, {20, 1500}}) {
    SCOPED_TRACE(columns);
    Draws draws(columns);
    const Table table(kMany, columns, [&](int64_t, int32_t j) -> double {
      if (j % 3 == 1 && draws.Uniform() < 0.1) return kMissing;
      return j % 4 == 2 ? draws.Below(16) : draws.Uniform(-1, 1);
    });
    Problem problem(table, kMany, Min(columns, 12), "squared");
    problem.settings.rounds = 1;
    problem.settings.tree.depth = 12;
    problem.settings.tree.row_sample = columns == 40 ? 0.9 : 1;
    ExpectSame(problem.Fit(context, table.Dense(), {}, bins),
               problem.Fit({Context::kCpu, 2}, table.Dense(), {0, /*page_rows=*/150000}, bins));
  }
}

TEST_P(Boosting, SmallNodesOfWideDataGiveTheModelOfSeveralPages) {
  constexpr int64_t kFew = 3000;
  constexpr int32_t kColumns = 1100;
  Draws draws(8);
  const Table table(kFew, kColumns, [&](int64_t, int32_t j) -> double {
    if (j % 3 == 1 && draws.Uniform() < 0.2) return kMissing;
    return j % 4 == 2 ? draws.Below(20 + j % 200) : draws.Uniform(-1, 1);
  });
  for (const bool is_restricted : {false, true}) {
    Problem problem(table, kFew, 12, "squared");
    problem.labels[99] = -3e5;
    BoostSettings& settings = problem.settings;
    settings.rounds = 2;
    settings.tree.depth = 9;
    settings.tree.l2 = 50;
    if (is_restricted) {
      settings.tree.split_points = 9;
      settings.tree.row_sample = settings.tree.column_sample = settings.tree.node_sample = 0.7;
      settings.constraints.monotone.assign(kColumns, 1);
    }
    ExpectSame(problem.Fit(context, table.Dense()),
               problem.Fit({Context::kCpu, 2}, table.Dense(), {0, /*page_rows=*/2000}));
  }
}

TEST_P(Boosting, FactorsOfManyLevelsGiveTheModelOfOneCpuThread) {
  constexpr int64_t kMany = 200000;
  const std::vector<int32_t> levels{70000, 20000, 1100, 200};
  Draws draws(6);
  const Table table(kMany, 4,
                    [&](int64_t, int32_t j) { return draws.Uniform() < 0.01 ? kMissing : draws.Below(levels[j]); });
  Problem problem(table, kMany, 4, "softmax");
  problem.settings.rounds = 1;
  problem.settings.tree.l2 = 0;  // Then no level is shrunk, so all are sorted.
  const Forest expected = problem.Fit({}, table.Dense(levels));
  EXPECT_GT(expected.sets.size(), 20000U);
  ExpectSame(problem.Fit(context, table.Dense(levels)), expected);
}

TEST_P(Boosting, DepthTwentyFitsEveryRowInLittleMemory) {
  // Balanced splits on the bits of the row number are the only ones there are, and 2^15 leaves are needed.
  constexpr int64_t kLeaves = 1 << 15;
  const Table table(kLeaves, 15, [](int64_t row, int32_t j) { return static_cast<double>((row >> j) & 1); });
  Problem problem(table, kLeaves, 0, "squared");
  problem.settings.rounds = 1;
  problem.settings.tree.depth = 20;
  problem.settings.tree.learning_rate = 1;
  problem.settings.tree.l2 = 0;
  problem.settings.tree.min_leaf_weight = 1;
  problem.settings.histograms.bytes = 1 << 20;
  const Forest forest = problem.Fit(context, table.Dense());
  const std::vector<double> margins = Margins(context, forest, table.Dense());
  for (int64_t row = 0; row < kLeaves; ++row) ASSERT_NEAR(margins[row], problem.labels[row], 1e-3);
  ExpectSame(forest, problem.Fit({}, table.Dense()));
}

TEST_P(Boosting, ManyRowsGiveTheModelOfTheCpu) {
  Draws draws(3);
  const Table table(700000, 5, [&](int64_t, int32_t) { return draws.Uniform(-1, 1); });
  Problem problem(table, 700000, 5, "logistic");
  problem.settings.rounds = 2;
  ExpectSame(problem.Fit(context, table.Dense()), problem.Fit({Context::kCpu, 2}, table.Dense()));
}

TEST_P(Boosting, EvalRowsGetTheMarginsThatPredictionGives) {
  Table table = MostlyZeroTable();
  const Problem problem(table, kRows, 60, "logistic");
  const BinnedData training = BinData(context, table.Dense(), 255);
  const BinnedData eval_data = BinLike(context, table.Sparse(), training);
  const std::vector<Metric> metrics{{"logloss"}, {"error"}, {"auc"},          {"rmse"},      {"ndcg", 10},
                                    {"map"},     {"mrr"},   {"precision", 3}, {"recall", 3}, {"err", 20}};
  const Boosted boosted =
      Boost(training, problem.Arrays(), problem.settings, EvalSet{problem.Arrays(), &eval_data, nullptr, metrics});
  const std::vector<double> margins = Margins({}, boosted.forest, table.Dense());
  Predictions predictions;
  predictions.margins = margins.data();
  predictions.link = Link::kLogit;
  const std::vector<double> expected = Evaluate({}, metrics, Targets({}, problem.Arrays(), 1), predictions);
  EXPECT_EQ(std::vector<double>(boosted.history.end() - 10, boosted.history.end()), expected);
}

// Every kind of kernel, in few enough launches for compute-sanitizer's race check.
TEST_P(Boosting, OneShallowRoundGivesTheModelOfOneCpuThread) {
  const Table mixed = MixedTable();
  Table mostly_zero = MostlyZeroTable();
  BinningOptions options;
  options.longest_short_list = 300;
  for (const auto& [objective, sparse] :
       {std::pair{"lambdarank", false}, std::pair{"logistic", true}, std::pair{"huber", false}}) {
    const Source source = sparse ? mostly_zero.Sparse() : mixed.Dense(MixedLevels());
    Problem problem(sparse ? mostly_zero : mixed, kRows, 45, objective);
    problem.settings.rounds = 1;
    problem.settings.tree.depth = 3;
    if (problem.settings.objective == "huber") {
      problem.settings.tree.leaves = 5;
      problem.settings.tree.row_sample = problem.settings.tree.node_sample = 0.5;
      problem.settings.tree.sample_by_gradient = true;
      problem.settings.tree.split_points = 8;
    }
    const Forest expected = problem.Fit({}, source);
    ExpectSame(problem.Fit(context, source, options), expected);
    EXPECT_EQ(Margins(context, expected, source), Margins({}, expected, source));
  }
}

TEST_P(Boosting, OverflowingGradientsAreAnError) {
  const Table table = MixedTable();
  Problem problem(table, kRows, 12, "squared");
  problem.settings.tree.learning_rate = 1e30;
  EXPECT_THROW(problem.Fit(context, table.Dense(MixedLevels())), Error);
}

}  // namespace hb
