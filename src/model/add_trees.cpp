#include "model/add_trees.h"

#include <array>

#include "runtime/vectorised.h"

namespace hb {
namespace {

// The values of so many trees stay in the cache while each row adds its own.
constexpr int kTreesAtOnce = 12;

using Leaves = std::array<const double*, kTreesAtOnce>;

// Adds the leaves' values from `first` on to `kVectors` vectors of sums, which stay in registers.
template <int kLanes, int kVectors>
HB_INLINE int64_t AddRuns(const Leaves& leaves, int count, int64_t first, int64_t width, double* sums) {
  struct Vector {
    double lanes __attribute__((vector_size(8 * kLanes)));
  };
  constexpr int64_t kRun = int64_t{kLanes} * kVectors;
  for (; first + kRun <= width; first += kRun) {
    Vector own[kVectors];
    HB_UNROLL_FULLY
    for (int64_t j = 0; j < kVectors; ++j) memcpy(own + j, sums + first + j * kLanes, sizeof(Vector));
    for (int tree = 0; tree < count; ++tree) {
      HB_UNROLL_FULLY
      for (int64_t j = 0; j < kVectors; ++j) {
        Vector values;
        memcpy(&values, leaves[tree] + first + j * kLanes, sizeof(Vector));
        own[j].lanes += values.lanes;
      }
    }
    HB_UNROLL_FULLY
    for (int64_t j = 0; j < kVectors; ++j) memcpy(sums + first + j * kLanes, own + j, sizeof(Vector));
  }
  return first;
}

// `starts` says where each row's values are, tree by tree. `sums` is row by row.
void AddLeaves(const PreparedForest& forest, const double* starts, int count, int64_t rows, double* sums) {
  const int64_t width = forest.width;
  WithWidestVectors<512>([&] {
    for (int64_t row = 0; row < rows; ++row, sums += width) {
      Leaves leaves{};
      for (int tree = 0; tree < count; ++tree)
        leaves[tree] = forest.leaf_vectors.data() + static_cast<int64_t>(starts[tree * rows + row]);
      int64_t done = AddRuns<8, 4>(leaves, count, 0, width, sums);
      done = AddRuns<4, 1>(leaves, count, done, width, sums);
      AddRuns<1, 1>(leaves, count, done, width, sums);
    }
  });
}

void AddVectorTrees(const PreparedForest& forest, int64_t trees, int64_t rows, const AddLeafNumbers& add_numbers,
                    double* margins, int64_t stride) {
  const int64_t width = forest.width;
  std::vector<double> sums(rows * width);
  std::vector<double> starts(rows * kTreesAtOnce);
  for (int64_t output = 0; output < forest.Outputs(); output += width) {
    const auto for_each_margin = [&](auto visit) {
      for (int64_t k = 0; k < width; ++k) {
        for (int64_t row = 0; row < rows; ++row) visit(margins[(output + k) * stride + row], sums[row * width + k]);
      }
    };
    for_each_margin([](double margin, double& sum) { sum = margin; });
    for (int64_t tree = 0; tree < trees;) {
      std::fill(starts.begin(), starts.end(), 0);
      int count = 0;
      for (; tree < trees && count < kTreesAtOnce; ++tree) {
        if (forest.output[tree] == output) add_numbers(tree, starts.data() + rows * count++);
      }
      AddLeaves(forest, starts.data(), count, rows, sums.data());
    }
    for_each_margin([](double& margin, double sum) { margin = sum; });
  }
}

}  // namespace

void AddEachTree(const PreparedForest& forest, int64_t trees, int64_t rows, const AddLeafNumbers& add_numbers,
                 double* margins, int64_t stride) {
  if (forest.width > 1) return AddVectorTrees(forest, trees, rows, add_numbers, margins, stride);
  for (int64_t tree = 0; tree < trees; ++tree) add_numbers(tree, margins + forest.output[tree] * stride);
}

}  // namespace hb
