#include "model/add_vectors.h"

#include "runtime/team.h"

namespace hb {
namespace {

// A team takes a tile of rows and one bag. It finds their leaves in a run of trees, whose values then stay in the cache
// while each row adds its own in the order of the trees.
struct AddVectors : WidelyVectorised {
  static constexpr int kTreesAtOnce = 16;

  Walker walker;
  const double* vectors;
  const int32_t* outputs;
  int64_t trees;
  int64_t width;
  int32_t bags;
  int64_t tile;
  CsrView block;
  double* margins;
  int64_t stride;

  // The CPU keeps its sums row by row, so that a leaf's values are added with vector instructions.
  int64_t ScratchBytes(bool on_gpu) const { return tile * 8 * (kTreesAtOnce + (on_gpu ? 0 : width)); }

  HB_INLINE void FindLeaves(const Block& team, int64_t tree, int64_t first, int64_t rows, double* starts) const {
    for (int64_t i = team.Rank(); i < rows; i += team.Size()) starts[i] = 0;
    if (team.Size() == 1) return walker.AddTree(tree, block, first, rows, starts);
    for (int64_t i = team.Rank(); i < rows; i += team.Size()) walker.AddLeaves<1>(tree, block, first + i, starts + i);
  }

  // Adds outputs [k, k + kCount) of one row's leaves, in registers.
  template <int kCount>
  HB_INLINE static void AddRun(const double* const* leaves, int count, int64_t k, double* sums) {
    double own[kCount];
    for (int j = 0; j < kCount; ++j) own[j] = sums[j];
    for (int t = 0; t < count; ++t) {
      HB_UNROLL_FULLY
      for (int j = 0; j < kCount; ++j) own[j] += leaves[t][k + j];
    }
    for (int j = 0; j < kCount; ++j) sums[j] = own[j];
  }

  HB_INLINE void AddToRow(const Block& team, const double* starts, int count, double* sums, int64_t step) const {
    const double* leaves[kTreesAtOnce];
    for (int t = 0; t < count; ++t) leaves[t] = vectors + static_cast<int64_t>(starts[t * tile]);
    int64_t k = 0;
    if (team.Size() == 1) {
      for (; k + 32 <= width; k += 32) AddRun<32>(leaves, count, k, sums + k);
      for (; k + 4 <= width; k += 4) AddRun<4>(leaves, count, k, sums + k);
    }
    for (k += team.Rank() % Warp::kMembers; k < width; k += Warp::kMembers)
      AddRun<1>(leaves, count, k, sums + k * step);
  }

  HB_INLINE void operator()(const Block& team, int64_t item) const {
    const int64_t output = item % bags * width;
    const int64_t first = item / bags * tile;
    const int64_t rows = Min(tile, block.rows - first);
    double* starts = team.Scratch<double>();
    double* of_tile = margins + output * stride + first;
    const bool is_transposed = team.Size() == 1;
    double* sums = is_transposed ? starts + kTreesAtOnce * tile : of_tile;
    for (int64_t k = 0; is_transposed && k < width; ++k) {
      for (int64_t i = 0; i < rows; ++i) sums[i * width + k] = of_tile[k * stride + i];
    }
    for (int64_t tree = 0; tree < trees;) {
      int count = 0;
      for (; tree < trees && count < kTreesAtOnce; ++tree) {
        if (outputs[tree] == output) FindLeaves(team, tree, first, rows, starts + tile * count++);
      }
      team.Sync();
      for (int64_t i = team.Rank() / Warp::kMembers; i < rows; i += team.Size() / Warp::kMembers)
        AddToRow(team, starts + i, count, sums + i * (is_transposed ? width : 1), is_transposed ? 1 : stride);
      team.Sync();
    }
    for (int64_t k = 0; is_transposed && k < width; ++k) {
      for (int64_t i = 0; i < rows; ++i) of_tile[k * stride + i] = sums[i * width + k];
    }
  }
};

}  // namespace

VectorScorer::VectorScorer(const Context& context, const PreparedForest& forest, const Walker& walker, int64_t trees)
    : context_(context),
      forest_(forest),
      walker_(walker),
      trees_(trees),
      vectors_(context, forest.leaf_vectors.data(), static_cast<int64_t>(forest.leaf_vectors.size())),
      outputs_(context, forest.output.data(), trees) {}

void VectorScorer::AddTrees(const CsrView& block, double* margins, int64_t stride) const {
  const int64_t tile = Min<int64_t>(context_.OnGpu() ? 128 : 256, Max<int64_t>(block.rows, 1));
  const AddVectors add{{},           walker_, vectors_.data(), outputs_.data(), trees_, forest_.width,
                       forest_.bags, tile,    block,           margins,         stride};
  ForEachTeam<Block>(context_, DivideUp(block.rows, tile) * forest_.bags, {add.ScratchBytes(context_.OnGpu())}, add);
}

}  // namespace hb
