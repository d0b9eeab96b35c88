// The GPU's kernel for adding up a forest's leaves.
//
// A block takes 32 rows, one for each lane. Its warps take different trees, several at a time each, since a walk is a
// chain of loads that only other walks can overlap. One warp then adds the leaves in the order of the trees.
#include "model/walker.h"
#include "runtime/launch.cuh"

namespace hb::gpu {
namespace {

constexpr int kRows = 32;
constexpr int kWarps = 8;
constexpr int kTreesPerWarp = 4;
constexpr int kTreesAtOnce = kWarps * kTreesPerWarp;
// The lanes of a warp read different columns. In shared memory that takes one access, and otherwise one for each
// column.
constexpr int kMostSharedColumns = 160;

// Needs: `margins` at their starting values, with `stride` between outputs.
// Launch: a block for each tile of rows and output. If kShared, the block of rows is full, and there is shared memory
// for a tile of its values.
template <bool kShared, bool kNumeric>
__global__ void __launch_bounds__(kRows* kWarps, 4)
    WalkTreesKernel(Walker walker, TreesByOutput trees, CsrView block, int columns, double* margins, int64_t stride) {
  extern __shared__ double values[];
  __shared__ double leaves[2][kTreesAtOnce][kRows];  // One half is filled while the other is added.
  AwaitEarlierKernels();
  const int lane = threadIdx.x % kRows;
  const int warp = threadIdx.x / kRows;
  const int64_t output = blockIdx.x % trees.outputs;
  const int64_t own_row = int64_t{blockIdx.x} / trees.outputs * kRows + lane;
  const int64_t row = Min(own_row, block.rows - 1);
  for (int column = warp; kShared && column < columns; column += kWarps)
    values[column * kRows + lane] = block.InFull(row, column);
  double sum = margins[output * stride + row];
  __syncthreads();

  const int32_t end = trees.begins[output + 1];
  for (int32_t first = trees.begins[output], half = 0; first < end; first += kTreesAtOnce, half ^= 1) {
    PackedNode node[kTreesPerWarp];
    int32_t unfinished = 0;
#pragma unroll
    for (int k = 0; k < kTreesPerWarp; ++k) {
      const int32_t tree = first + k * kWarps + warp;
      node[k] = tree < end ? walker.nodes[trees.roots[tree]] : PackedNode{};
      unfinished |= node[k].left;
    }
    while (unfinished != 0) {
      int32_t child[kTreesPerWarp];
#pragma unroll
      for (int k = 0; k < kTreesPerWarp; ++k) {
        const double value = kShared            ? values[node[k].Column() * kRows + lane]
                             : node[k].IsLeaf() ? 0
                                                : block.At(row, node[k].Column());
        child[k] = node[k].left + (node[k].SendsLeft<kNumeric>(value, walker.sets) ? 0 : 1);
      }
#pragma unroll
      for (int k = 0; k < kTreesPerWarp; ++k) {
        if (!node[k].IsLeaf()) node[k] = walker.nodes[child[k]];
      }
      unfinished = 0;
#pragma unroll
      for (int k = 0; k < kTreesPerWarp; ++k) unfinished |= node[k].left;
    }
#pragma unroll
    for (int k = 0; k < kTreesPerWarp; ++k) leaves[half][k * kWarps + warp][lane] = node[k].number;
    __syncthreads();
    for (int k = 0; warp == 0 && k < min(kTreesAtOnce, end - first); ++k) sum += leaves[half][k][lane];
  }
  if (warp == 0 && own_row < block.rows) margins[output * stride + row] = sum;
}

}  // namespace

void AddTrees(const Context& context, const Walker& walker, const TreesByOutput& trees, const CsrBlock& block,
              double* margins, int64_t stride) {
  const bool is_shared = block.View().IsFull() && block.columns > 0 && block.columns <= kMostSharedColumns;
  const auto kernel = !is_shared           ? WalkTreesKernel<false, false>
                      : walker.has_factors ? WalkTreesKernel<true, false>
                                           : WalkTreesKernel<true, true>;
  const int64_t shared_bytes = is_shared ? int64_t{block.columns} * kRows * sizeof(double) : 0;
  Launch(Use(context.device), kernel, {DivideUp(block.rows, kRows) * trees.outputs, kRows * kWarps, shared_bytes},
         walker, trees, block.View(), block.columns, margins, stride);
}

}  // namespace hb::gpu
