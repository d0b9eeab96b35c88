// Every platform and device must fit the models of stored_models.txt, to the bit. They were fitted on x86-64 Linux with
// g++. After a change that is meant to alter models, run this with HISTBOOST_STORE_MODELS=yes to write them again.
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "model/predict.h"
#include "runtime/random.h"
#include "support.h"
#include "train/boost.h"

namespace hb {
namespace {

constexpr const char* kStoredModels = "tests/cpp/train/stored_models.txt";
constexpr int64_t kStoredRows = 3000;

// The data use only arithmetic that every platform rounds alike.
struct StoredProblem {
  explicit StoredProblem(const std::string& objective) {
    const bool is_times = objective == "cox" || objective == "aft";
    const bool is_continuous = objective == "squared" || objective == "absolute" || objective == "huber" ||
                               objective == "quantile" || objective == "gamma" || objective == "normal";
    const bool is_binary = objective == "logistic" || objective == "clicks";
    std::vector<double> upper;
    for (int64_t row = 0; row < kStoredRows; ++row) {
      const double known = IsMissing(table.At(row, 1)) ? 0.3 : table.At(row, 1);
      const double noise = draws.Uniform(0.01, 0.7);
      const double amount = table.At(row, 0) + known * table.At(row, 2) + (table.At(row, 3) < 9 ? 0.5 : 0) + noise;
      labels.push_back(is_continuous ? amount
                       : is_times    ? std::ceil(20 * amount)
                                     : Min(std::floor(amount), is_binary ? 1.0 : 2.0));
      upper.push_back(row % 4 == 0 ? kInfinity : labels.back());
      queries.push_back(static_cast<int32_t>(row / 12));
      positions.push_back(static_cast<int32_t>(row % 12));
      weights.push_back(0.5 + queries.back() % 3);
    }
    if (is_times) labels.insert(labels.end(), upper.begin(), upper.end());
    arrays = {kStoredRows, labels.data(), weights.data(), nullptr, queries.data(), nullptr, positions.data()};
    arrays.label_columns = is_times ? 2 : 1;
  }

  Draws draws{7};
  Table table{kStoredRows, 4, [this](int64_t row, int32_t j) -> double {
                return j == 3 ? draws.Below(30) : j == 1 && row % 9 == 0 ? kMissing : draws.Uniform();
              }};
  std::vector<double> labels;
  std::vector<double> weights;
  std::vector<int32_t> queries;
  std::vector<int32_t> positions;
  TargetArrays arrays;
};

BoostSettings StoredSettings(const std::string& objective) {
  const bool has_spread = objective == "normal" || objective == "negbin";
  BoostSettings settings;
  settings.objective = objective;
  settings.options.outputs = objective == "softmax" ? 3 : has_spread ? 2 : 1;
  settings.bags = has_spread ? 2 : 1;
  for (const auto& [name, text] : {std::pair{"metric", "ndcg"}, {"ties", "efron"}, {"distribution", "weibull"}})
    settings.options.SetText(name, text);
  const double power = objective == "poisson" ? 1 : objective == "gamma" ? 2 : 1.5;
  for (const auto& [name, number] : {std::pair{"top", 8.0},
                                     {"samples", 4.0},
                                     {"decay", 0.85},
                                     {"probs", 0.3},
                                     {"classes", 3.0},
                                     {"positions", 12.0},
                                     {"power", power}})
    settings.options.SetNumbers(name, {number});
  settings.rounds = 12;
  settings.seconds = kInfinity;
  settings.tree = PlainTreeSettings();
  settings.tree.depth = 3;
  settings.tree.learning_rate = 0.3;
  settings.tree.min_leaf_weight = 0.01;
  settings.tree.row_sample = 0.8;
  return settings;
}

template <class T>
uint64_t Digest(const std::vector<T>& values) {
  uint64_t digest = 0;
  for (const T& value : values)
    digest = Mix(digest + BitCast<uint64_t>(IsMissing(value) ? kMissing : static_cast<double>(value)));
  return digest;
}

// A line for each of the forest's arrays and for its predictions, with their length and a digest of their bits.
std::string Described(const Context& context, const std::string& objective) {
  const StoredProblem problem(objective);
  const Source source = problem.table.Dense({Source::kNumeric, Source::kNumeric, Source::kNumeric, 30});
  const Forest forest = Boost(BinData(context, source, 255, {}), problem.arrays, StoredSettings(objective)).forest;
  EXPECT_GT(forest.feature.size(), 3 * forest.root.size());
  std::vector<double> margins(kStoredRows * forest.baseline.size() / forest.bags);
  Predict(context, PreparedForest(ViewOf(forest)), source, {}, margins.data());
  std::ostringstream text;
  const auto describe = [&](const char* name, const auto& values) {
    text << objective << ' ' << name << ' ' << values.size() << ' ' << std::hex << Digest(values) << std::dec << '\n';
  };
  ForEachArray(describe, forest);
  describe("predictions", margins);
  return text.str();
}

HB_DEVICE_SUITE(StoredModels);

TEST_P(StoredModels, AreFittedAgainToTheBit) {
  std::string fitted;
  for (const std::string& objective : ObjectiveNames()) {
    // The first needs a caller's function, and objective_test.cpp registers the other two.
    if (objective != "custom" && objective != "counting" && objective != "twice")
      fitted += Described(context, objective);
  }
  if (std::getenv("HISTBOOST_STORE_MODELS") != nullptr && !context.OnGpu())
    std::ofstream(kStoredModels, std::ios::binary) << fitted;
  std::ifstream file(kStoredModels);
  EXPECT_EQ(fitted, std::string(std::istreambuf_iterator<char>(file), {}));
}

}  // namespace
}  // namespace hb
