// The scoring library's interface. The R tests check that its results are predict()'s.
#include "scoring/histboost.h"

#include <fstream>
#include <thread>

#include "fuzz/model_file.h"
#include "support.h"

namespace hb {
namespace {

// Its columns are the numbers a, b and c, the date `day`, and the factors `shop` and `item`. Tests run from the top of
// the checkout.
constexpr const char* kModelFile = "tests/testthat/models/version-1.hbm";
constexpr int32_t kColumns = 6;
// A Cox model of two causes, with a linear term. Its columns are the numbers age and mspike, and the stratum sex.
constexpr const char* kCausesFile = "tests/testthat/models/version-1-causes.hbm";

class Scoring : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(model, nullptr) << histboost_error();
    Draws draws(1);
    for (int64_t row = 0; row < kRows; ++row) {
      values.insert(values.end(), {draws.Uniform(1, 3), draws.Uniform(1, 3), row % 3 == 0 ? 0 : draws.Uniform(),
                                   18300.0 + draws.Below(999), 1.0 * draws.Below(25), 1.0 * draws.Below(20)});
    }
  }

  void TearDown() override {
    histboost_scorer_free(scorer);
    histboost_free(model);
  }

  std::vector<double> Dense(histboost_scorer* own, int64_t rows_at_once) const {
    std::vector<double> out(kRows);
    for (int64_t first = 0; first < kRows; first += rows_at_once)
      EXPECT_EQ(histboost_score_dense(own, &values[first * kColumns], rows_at_once, kColumns, &out[first]), 0);
    return out;
  }

  static constexpr int64_t kRows = 1200;
  histboost_model* model = histboost_load(kModelFile);
  histboost_scorer* scorer = histboost_scorer_new(model, HISTBOOST_RESPONSE);
  std::vector<double> values;
};

TEST_F(Scoring, TellsItsColumnsAndOutputs) {
  EXPECT_EQ(histboost_column_count(model), kColumns);
  EXPECT_STREQ(histboost_column_name(model, 4), "shop");
  EXPECT_STREQ(histboost_column_kind(model, 0), "number");
  EXPECT_STREQ(histboost_column_kind(model, 3), "date");
  EXPECT_STREQ(histboost_column_kind(model, 4), "label");
  EXPECT_STREQ(histboost_column_unit(model, 0), "");
  EXPECT_EQ(histboost_label_count(model, 4), 25);
  EXPECT_STREQ(histboost_label(model, 4, 1), "10");  // Labels are in the order of their bytes.
  EXPECT_EQ(histboost_label_code(model, 4, "10"), 1);
  EXPECT_EQ(histboost_label_code(model, 4, "26"), -1);
  EXPECT_STREQ(histboost_output_name(model, HISTBOOST_RESPONSE, 0), "response");
  EXPECT_EQ(histboost_column_name(model, kColumns), nullptr);
  EXPECT_EQ(histboost_label(model, 4, -1), nullptr);
}

TEST_F(Scoring, DenseSparseAndLabelledRowsAgreeInAnyBatches) {
  const std::vector<double> expected = Dense(scorer, 1);
  EXPECT_NE(expected[0], expected[1]);
  EXPECT_EQ(Dense(scorer, 20), expected);
  EXPECT_EQ(Dense(scorer, kRows), expected);

  std::vector<const char*> labels;
  std::vector<int64_t> starts{0};
  std::vector<int32_t> indices;
  std::vector<double> stored;
  for (size_t at = 0; at < values.size(); ++at) {
    const auto column = static_cast<int32_t>(at % kColumns);
    labels.push_back(histboost_label(model, column, static_cast<int32_t>(values[at])));
    if (values[at] != 0) {
      indices.push_back(column);
      stored.push_back(values[at]);
    }
    if (column == kColumns - 1) starts.push_back(static_cast<int64_t>(stored.size()));
  }
  std::vector<double> out(kRows);
  EXPECT_EQ(histboost_score_labelled(scorer, values.data(), labels.data(), kRows, kColumns, out.data()), 0);
  EXPECT_EQ(out, expected);
  out.assign(kRows, 0);
  EXPECT_EQ(histboost_score_sparse(scorer, starts.data(), indices.data(), stored.data(), kRows, out.data()), 0);
  EXPECT_EQ(out, expected);
}

TEST_F(Scoring, ThreadsShareAModel) {
  std::vector<std::vector<double>> found(8);
  std::vector<std::thread> threads;
  threads.reserve(found.size());
  for (size_t k = 0; k < found.size(); ++k) {
    threads.emplace_back([&, k] {
      histboost_scorer* own = histboost_scorer_new(model, HISTBOOST_RESPONSE);
      found[k] = Dense(own, k % 2 == 0 ? 1 : kRows);
      histboost_scorer_free(own);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const std::vector<double>& own : found) EXPECT_EQ(own, Dense(scorer, 1));
}

TEST_F(Scoring, MistakesGiveAStatusAndAMessage) {
  double out = 0;
  EXPECT_EQ(histboost_score_dense(scorer, values.data(), 1, 5, &out), -1);
  EXPECT_STREQ(histboost_error(), "The model has 6 columns, and the rows have 5.");
  EXPECT_EQ(histboost_score_dense(scorer, nullptr, 1, kColumns, &out), -1);
  EXPECT_EQ(histboost_score_dense(nullptr, values.data(), 1, kColumns, &out), -1);
  EXPECT_EQ(histboost_score_dense(scorer, values.data(), -1, kColumns, &out), -1);
  EXPECT_EQ(histboost_score_dense(scorer, nullptr, 0, kColumns, nullptr), 0);
  const int64_t starts[] = {0, 1};
  EXPECT_EQ(histboost_score_sparse(scorer, starts, &kColumns, values.data(), 1, &out), -1);
  EXPECT_EQ(histboost_scorer_new(model, 2), nullptr);
  EXPECT_EQ(histboost_load("absent.hbm"), nullptr);
  EXPECT_STREQ(histboost_error(), "The file 'absent.hbm' cannot be opened.");
}

TEST(ModelFile, GivesTheBitsThatRPredicted) {
  histboost_model* model = histboost_load(kCausesFile);
  ASSERT_NE(model, nullptr) << histboost_error();
  const double row[] = {72, 1.2, histboost_label_code(model, 2, "M")};
  const double times[] = {24, 120};
  histboost_scorer* scorer = histboost_scorer_new_at(model, HISTBOOST_INCIDENCE, times, 2);
  std::vector<double> out(histboost_scorer_outputs(scorer));
  EXPECT_EQ(histboost_score_dense(scorer, row, 1, 3, out.data()), 0);
  EXPECT_EQ(out, (std::vector<double>{0x1.5749b0f9a2b1ep-7, 0x1.98e639777adfap-5, 0x1.65b6cf4686197p-3,
                                      0x1.345b5e1cf6182p-1}));
  histboost_scorer_free(scorer);
  histboost_free(model);
}

TEST(ModelFile, HasTheUsualChecksum) {
  EXPECT_EQ(Crc32("123456789"), 0xcbf43926);  // The check value that catalogues of CRCs give for CRC-32.
}

TEST(ModelFile, DamageThatPassesTheChecksumIsRefusedOrHarmless) {
  for (const char* path : {kModelFile, kCausesFile}) {
    std::ifstream file(path, std::ios::binary);
    const std::string body = std::string(std::istreambuf_iterator<char>(file), {}).substr(kModelHeaderBytes);
    EXPECT_TRUE(LoadAndScore(body));
    Draws draws(2);
    int refused = 0;
    for (int trial = 0; trial < 300; ++trial) {
      std::string damaged = body;
      const int32_t at = draws.Below(static_cast<int32_t>(Min<size_t>(body.size(), 8000)));
      damaged[at] = static_cast<char>(draws.Below(256));
      refused += LoadAndScore(damaged) ? 0 : 1;
    }
    EXPECT_GT(refused, 30);
  }
  const std::string list_of_one("\6\1\0\0\0\0\0\0\0\0", 10);
  std::string nested;
  for (int depth = 0; depth < 100000; ++depth) nested += list_of_one;
  EXPECT_FALSE(LoadAndScore(nested));
  EXPECT_FALSE(LoadAndScore("\3\377\377\377\377\377\377\377\177"));
}

}  // namespace
}  // namespace hb
