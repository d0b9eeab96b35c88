// The GPU's kernel for adding up vector leaves.
//
// A block takes a tile of rows and one bag. Its threads find the rows' leaves in a run of trees. Neighbouring threads
// then take neighbouring outputs of a row, so that they read a leaf's values together.
#include "model/walker.h"
#include "runtime/launch.cuh"

namespace hb::gpu {
namespace {

constexpr int kRows = 32;
constexpr int kThreads = 256;
constexpr int kLanes = 32;
constexpr int kTreesAtOnce = 64;

// Needs: `margins` at their starting values, with `stride` between outputs.
// Launch: a block for each tile of rows and bag.
__global__ void __launch_bounds__(kThreads)
    WalkVectorsKernel(Walker walker, TreesByOutput trees, const double* vectors, int64_t width, CsrView block,
                      double* margins, int64_t stride) {
  __shared__ int64_t starts[kTreesAtOnce][kRows];
  AwaitEarlierKernels();
  const int64_t bags = trees.outputs / width;
  const int64_t output = blockIdx.x % bags * width;
  const int64_t first_row = blockIdx.x / bags * kRows;
  const auto rows = static_cast<int>(Min<int64_t>(kRows, block.rows - first_row));
  const int lane = threadIdx.x % kLanes;
  const int warp = threadIdx.x / kLanes;
  walker.root = trees.roots;
  for (int32_t first = trees.begins[output]; first < trees.begins[output + 1]; first += kTreesAtOnce) {
    const int count = min(kTreesAtOnce, trees.begins[output + 1] - first);
    for (int tree = warp; tree < count && lane < rows; tree += kThreads / kLanes) {
      int32_t leaf = 0;
      walker.Walk<1>(first + tree, block, first_row + lane, &leaf);
      starts[tree][lane] = static_cast<int64_t>(walker.nodes[leaf].number);
    }
    __syncthreads();
    for (int64_t item = threadIdx.x; item < rows * width; item += kThreads) {
      const int64_t row = item / width;
      const int64_t k = item % width;
      double& margin = margins[(output + k) * stride + first_row + row];
      double sum = margin;
#pragma unroll 8
      for (int tree = 0; tree < count; ++tree) sum += vectors[starts[tree][row] + k];
      margin = sum;
    }
    __syncthreads();
  }
}

}  // namespace

void AddVectorTrees(const Context& context, const Walker& walker, const TreesByOutput& trees, const double* vectors,
                    int64_t width, const CsrBlock& block, double* margins, int64_t stride) {
  Launch(Use(context.device), WalkVectorsKernel, {DivideUp(block.rows, kRows) * (trees.outputs / width), kThreads},
         walker, trees, vectors, width, block.View(), margins, stride);
}

}  // namespace hb::gpu
