// The GPU's kernels for moving rows to their children and listing them.
#include "runtime/lanes.cuh"
#include "runtime/team.h"
#include "tree/partition.h"

namespace hb::gpu {
namespace {

using RouteTeam = Team<512>;
constexpr int kThreads = RouteTeam::kWidth;
constexpr int kWarpSize = 32;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
constexpr int kMostResidentBlocks = 2;  // A Turing multiprocessor holds 1,024 threads.
#else
constexpr int kMostResidentBlocks = 3;
#endif

// With more nodes in one tree, a tile has too few rows of each to be worth sorting.
constexpr int kMostSharedParents = 1024;
// If so many of a warp's rows go to one child, it pays to combine their atomics.
constexpr int kLeastLanesToCombine = 12;

// A listed row waits in shared memory as its child's number, and its own within the tile.
constexpr int kRowBits = 12;

// Where a node's rows keep the bits that its split tests.
struct alignas(16) TestedBits {
  const uint8_t* first;
  uint32_t step;
  uint32_t in_tag;  // Not 0 for a sparse list.

  // The cell is in the low bits.
  __device__ uint32_t Of(uint32_t row, uint32_t tag) const {
    const auto at = reinterpret_cast<uintptr_t>(first + uint64_t{row} * step);
    const uint32_t word = __ldg(reinterpret_cast<const uint32_t*>(at & ~uintptr_t{3}));
    return in_tag != 0 ? tag : __funnelshift_r(word, 0, static_cast<uint32_t>(at) * 8);
  }
};

// Split::GoesLeft() for those bits as they are stored, since decoding them would double the kernel's time. Encoding
// keeps the order of symbols.
struct alignas(16) Test {
  static constexpr uint32_t kNever = ~0U;
  static constexpr uint32_t kOnLevels = 1;  // A flag in `left_tag`. It takes the place of RowTag::kIdle.

  uint32_t mask;
  uint32_t left_below;
  uint32_t left_at;
  uint32_t left_tag;  // 0 in a leaf.

  __device__ static Test Of(const Split& split, Cell cell) {
    if (split.left == 0) return {};
    const uint32_t left_tag = RowTag::Of(split.left, split.categorical ? kOnLevels : 0);
    if (cell.InList()) return {RowTag::kFlipped, 0, split.zero_left ? 0 : RowTag::kFlipped, RowTag::Of(split.left, 0)};
    // A cell with no missing values may be too narrow for their symbol.
    const auto encoded = [&](uint32_t symbol) {
      return cell.Encode(symbol) <= cell.Mask() ? cell.Encode(symbol) : kNever;
    };
    return {cell.Mask(), encoded(split.bound), split.missing_left ? encoded(split.missing_symbol) : kNever, left_tag};
  }
};

struct FactorTest {
  Split split;
  Decoder decoder;

  __device__ bool GoesLeft(uint32_t bits, const int32_t* sets) const {
    return split.HasOnLeft(decoder.Symbol(bits), sets);
  }
};

// Makes room for more rows in a child's list, and returns where the first goes.
__device__ inline int64_t Reserve(const Growth& growth, const PartitionView& partition, int32_t parent, int32_t child,
                                  bool is_left, uint32_t count) {
  if (!growth.weighs_children) AtomicAdd(growth.node_rows + child, int64_t{count});
  return partition.Place(parent, is_left, atomicAdd(partition.counts + child, count) + (is_left ? 0 : count - 1));
}

// Moves a tile of rows in one tree to their children, and appends the non-idle rows to their children's lists. The tile
// is sorted by child in shared memory first, so that each list is written in one run.
// Needs: the children's counts zeroed, and at most `most_parents` nodes of a tree at this depth.
// Launch: a block for each tile and tree, with trees adjacent so that they reuse the tile's cells in the cache.
// Exact: only the order within a list depends on the order of the atomics.
template <bool kFactors, int kRowsPerThread>
__global__ void __launch_bounds__(kThreads, kFactors ? 2 : kMostResidentBlocks)
    RouteTileKernel(Growth growth, PartitionView partition, int depth, int most_parents) {
  constexpr int kTile = kThreads * kRowsPerThread;
  static_assert(kTile <= 1 << kRowBits);
  extern __shared__ uint4 shared[];
  AwaitEarlierKernels();
  const RouteTeam team(nullptr);
  const auto tree = static_cast<int32_t>(blockIdx.x % growth.trees);
  const auto rows = static_cast<uint32_t>(partition.page.rows);
  const uint32_t tile_begin = blockIdx.x / growth.trees * kTile;
  const uint32_t in_tile = threadIdx.x / kWarpSize * (kWarpSize * kRowsPerThread) + threadIdx.x % kWarpSize;
  const uint32_t first_row = tile_begin + in_tile;
  uint32_t* tags = partition.tags + int64_t{tree} * rows + first_row;
  uint32_t tag[kRowsPerThread];
#pragma unroll
  for (int u = 0; u < kRowsPerThread; ++u) tag[u] = first_row + u * kWarpSize < rows ? tags[u * kWarpSize] : ~0U;

  const int32_t first_parent = growth.FirstNodeOfTree(depth, tree);
  const uint32_t n_parents = growth.FirstNodeOfTree(depth, tree + 1) - first_parent;
  if (n_parents == 0) return;
  // The parents are numbered from 0, and child 2i + side is that of parent i. One more is a leaf, for rows that stay
  // put.
  const uint32_t n_children = 2 * n_parents;
  auto* sorted = reinterpret_cast<uint32_t*>(shared);
  auto* tests = reinterpret_cast<Test*>(sorted + kTile);
  auto* tested = reinterpret_cast<TestedBits*>(tests + most_parents + 1);
  auto* starts =
      reinterpret_cast<uint32_t*>(tested + most_parents + 1);  // First the counts, then the starts in `sorted`.
  uint32_t* shifts = starts + 2 * most_parents;                // From `sorted` to the tree's lists.
  auto* factors = reinterpret_cast<FactorTest*>(shifts + 2 * most_parents);
  for (uint32_t i = threadIdx.x; i <= n_parents; i += kThreads) {
    const Split split = i < n_parents ? growth.nodes[first_parent + i].split : Split{};
    const CellColumn column = partition.ColumnOf(split);
    const Cell cell{0, column.storage};
    tests[i] = Test::Of(split, cell);
    tested[i] = {column.first, column.step, column.InList() ? 1U : 0U};
    if (kFactors) factors[i] = {split, cell.InList() ? Decoder{} : cell.MakeDecoder()};
    if (i < n_parents) starts[2 * i] = starts[2 * i + 1] = 0;
  }
  team.Sync();

  const uint32_t deferred = partition.defers_idle ? RowTag::kIdle : 0;
  uint32_t child[kRowsPerThread];  // At first its parent.
  uint32_t bits[kRowsPerThread];
#pragma unroll
  for (int u = 0; u < kRowsPerThread; ++u) {
    child[u] = (tag[u] & deferred) != 0 ? n_parents : min(RowTag::NodeOf(tag[u]) - first_parent + 0U, n_parents);
    bits[u] = TestedBits(tested[child[u]]).Of(first_row + u * kWarpSize, tag[u]);
  }
#pragma unroll
  for (int u = 0; u < kRowsPerThread; ++u) {
    const Test test = tests[child[u]];
    bool left = (bits[u] & test.mask) < test.left_below || (bits[u] & test.mask) == test.left_at;
    if (kFactors && (test.left_tag & Test::kOnLevels) != 0) left = factors[child[u]].GoesLeft(bits[u], growth.sets);
    const uint32_t idle = tag[u] & RowTag::kIdle;
    const uint32_t left_tag = kFactors ? test.left_tag & ~Test::kOnLevels : test.left_tag;
    if (left_tag != 0) tags[u * kWarpSize] = left_tag + RowTag::Of(left ? 0 : 1, 0) + idle;
    child[u] = left_tag != 0 && idle == 0 ? 2 * child[u] + (left ? 0 : 1) : n_children;
  }
  uint32_t rank[kRowsPerThread];
  if (__popc(__ballot_sync(~0U, child[0] == __shfl_sync(~0U, child[0], 0))) >= kLeastLanesToCombine) {
#pragma unroll
    for (int u = 0; u < kRowsPerThread; ++u)
      rank[u] = TakeNumbers(starts + child[u], __match_any_sync(~0U, child[u]), child[u] < n_children);
  } else {
#pragma unroll
    for (int u = 0; u < kRowsPerThread; ++u) rank[u] = child[u] < n_children ? atomicAdd(starts + child[u], 1U) : 0;
  }
  team.Sync();

  // A thread lays out four children. If one warp has them all, the others need not take part in a scan.
  static_assert(2 * kMostSharedParents <= 4 * kThreads);
  __shared__ uint32_t n_sorted;
  const bool in_one_warp = n_children <= 4 * kWarpSize;
  if (!in_one_warp || threadIdx.x < kWarpSize) {
    uint32_t count[4];
    uint32_t place[4];
    uint32_t own_count = 0;
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const uint32_t own = 4 * threadIdx.x + k;
      own_count += count[k] = own < n_children ? starts[own] : 0;
      if (count[k] == 0) continue;
      const int32_t node = RowTag::NodeOf(tests[own / 2].left_tag) + k % 2;
      place[k] = Reserve(growth, partition, first_parent + own / 2, node, k % 2 == 0, count[k]) - int64_t{tree} * rows;
    }
    uint32_t added = 0;
    uint32_t start = (in_one_warp ? Warp(nullptr).Scan(own_count, &added) : team.Scan(own_count, &added)) - own_count;
    if (threadIdx.x == 0) n_sorted = added;
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      if (count[k] == 0) continue;
      starts[4 * threadIdx.x + k] = start;
      shifts[4 * threadIdx.x + k] = place[k] - start;
      start += count[k];
    }
  }
  team.Sync();
#pragma unroll
  for (int u = 0; u < kRowsPerThread; ++u) {
    if (child[u] < n_children) sorted[starts[child[u]] + rank[u]] = (child[u] << kRowBits) + in_tile + u * kWarpSize;
  }
  team.Sync();
  uint32_t* listed = partition.listed + int64_t{tree} * rows;
#pragma unroll
  for (int u = 0; u < kRowsPerThread; ++u) {
    const uint32_t at = threadIdx.x + u * kThreads;
    if (at < n_sorted) listed[shifts[sorted[at] >> kRowBits] + at] = tile_begin | sorted[at] % kTile;
  }
}

// The same for any number of nodes, with a thread for each row of each tree.
__global__ void __launch_bounds__(kThreads)
    RouteRowKernel(Growth growth, PartitionView partition, int depth, bool routes) {
  AwaitEarlierKernels();
  if (!growth.HasDepth(depth + 1)) return;
  const int64_t row = int64_t{blockIdx.x / growth.trees} * kThreads + threadIdx.x;
  uint32_t* tags = partition.tags + blockIdx.x % growth.trees * partition.page.rows;
  uint32_t tag = row < partition.page.rows ? tags[row] : RowTag::kIdle;
  if (routes && row < partition.page.rows && !partition.IsDeferred(tag))
    tags[row] = tag = partition.RouteRow(growth, tag, row);
  const int32_t child = RowTag::NodeOf(tag);
  const int32_t first_child = growth.counters->depth_begin[depth + 1];
  const bool is_listed = (tag & RowTag::kIdle) == 0 && child >= first_child;
  const uint32_t lanes = __match_any_sync(~0U, is_listed ? child : -1);
  if (!is_listed) return;
  const int lower = __popc(lanes & ((1U << threadIdx.x % kWarpSize) - 1));
  const bool is_left = (child - first_child) % 2 == 0;
  const int64_t place =
      lower > 0 ? 0 : Reserve(growth, partition, growth.nodes[child].parent, child, is_left, __popc(lanes));
  partition.listed[__shfl_sync(lanes, place, __ffs(lanes) - 1) + lower] = static_cast<uint32_t>(row);
}

// Returns false if the nodes are too many.
template <bool kFactors>
bool RouteTiles(const Device& device, const Growth& growth, const PartitionView& partition, int depth, int parents) {
  constexpr int kManyRows = 8;
  const bool fills_device = partition.page.rows * growth.trees >= int64_t{4} * kThreads * device.multiprocessors;
  const int64_t tile = kThreads * (fills_device ? kManyRows : 1);
  const int64_t parent_bytes =
      sizeof(Test) + sizeof(TestedBits) + 4 * sizeof(uint32_t) + (kFactors ? sizeof(FactorTest) : 0);
  const int64_t shared_bytes = tile * sizeof(uint32_t) + (parents + 1) * parent_bytes;
  if (parents > kMostSharedParents || shared_bytes + 1024 > device.shared_bytes_per_block) return false;
  Launch(device, fills_device ? RouteTileKernel<kFactors, kManyRows> : RouteTileKernel<kFactors, 1>,
         {DivideUp(partition.page.rows, tile) * growth.trees, kThreads, shared_bytes}, growth, partition, depth,
         parents);
  return true;
}

}  // namespace

void RouteAndList(const Context& context, const Growth& growth, const PartitionView& partition, int depth,
                  int32_t node_limit, bool routes) {
  const Use device(context.device);
  const int parents = Min(node_limit, 1 << Min(depth, 30));
  const auto route_tiles = growth.sets != nullptr ? RouteTiles<true> : RouteTiles<false>;
  if (routes && route_tiles(device, growth, partition, depth, parents)) return;
  Launch(device, RouteRowKernel, {DivideUp(partition.page.rows, kThreads) * growth.trees, kThreads}, growth, partition,
         depth, routes);
}

}  // namespace hb::gpu
