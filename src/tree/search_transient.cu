// The GPU's kernel for nodes with so few rows that their histograms need never leave shared memory.
//
// A block counts 32 features of one node, one for each lane and bank. Each warp then searches 16 bins of all 32, so no
// access has a conflict and no sum needs a scan across lanes.
#include "runtime/team.h"
#include "tree/histogram.h"
#include "tree/screen.h"

namespace hb::gpu {
namespace {

using SearchTeam = Team<512>;
constexpr int kColumns = 32;
constexpr int kWarps = SearchTeam::kWidth / kColumns;
constexpr int kValues = 256;
constexpr int kValuesPerWarp = kValues / kWarps;
constexpr int kRows = kMostTransientRowsOnGpu;
// The sums of kRows rows below this fit in 32 bits. The few larger rows are listed, and added when a bin is read.
constexpr int64_t kLargestCounted = (int64_t{1} << 31) / kRows;

struct alignas(16) StagedRow {
  const uint8_t* cells;
  int32_t gradient;
  int32_t hessian;
};

struct Workspace {
  int32_t counters[kValues][2][kColumns];
  union {
    StagedRow rows[kRows];
    Sums warp_totals[kWarps][kColumns];
  };
  uint32_t large_rows[kRows];
  int n_large;
};

// One feature's sums in the node.
struct ColumnSums {
  const Workspace& space;
  int column;
  const uint8_t* cells;  // Of row 0.
  int64_t row_bytes;
  const Gradient* gradients;
  Scale scale;

  __device__ Sums Counted(int value) const {
    return {space.counters[value][0][column], space.counters[value][1][column]};
  }

  // For the values in [begin, end).
  __device__ Sums OfLargeRows(int begin, int end) const {
    Sums sums{};
#pragma unroll 1
    for (int k = 0; k < space.n_large; ++k) {
      const int value = cells[space.large_rows[k] * row_bytes];
      if (value >= begin && value < end) sums += scale.Quantise(gradients[space.large_rows[k]]);
    }
    return sums;
  }

  __device__ Sums At(int value) const { return Counted(value) + OfLargeRows(value, value + 1); }
};

// Fills the counters of the byte columns from `first_byte` on. `lane_byte` is this thread's, counted from there.
__device__ inline void Count(const HistogramJob& job, int32_t node, int first_byte, int lane_byte, Workspace* space) {
  auto* cleared = reinterpret_cast<uint4*>(space->counters);
#pragma unroll
  for (int k = 0; k < static_cast<int>(sizeof(space->counters) / sizeof(uint4)) / SearchTeam::kWidth; ++k)
    cleared[k * SearchTeam::kWidth + threadIdx.x] = {};
  if (threadIdx.x == 0) space->n_large = 0;
  __syncthreads();
  const int32_t tree = job.growth.nodes[node].tree;
  const auto rows = static_cast<int>(job.partition.counts[node]);
  for (int k = threadIdx.x; k < rows; k += SearchTeam::kWidth) {
    const uint32_t row = job.partition.ListOf(job.batch.depth, node)[k];
    Sums sums = job.growth.rules[tree].scale.Quantise(job.Gradients(tree)[row]);
    if (Max(llabs(sums.gradient), llabs(sums.hessian)) >= kLargestCounted) {
      space->large_rows[atomicAdd(&space->n_large, 1)] = row;
      sums = {};
    }
    space->rows[k] = {job.partition.page.Row(row) + first_byte, static_cast<int32_t>(sums.gradient),
                      static_cast<int32_t>(sums.hessian)};
  }
  __syncthreads();
  constexpr int kAhead = 8;
  for (int first = threadIdx.x / kColumns; first < rows; first += kAhead * kWarps) {
    int values[kAhead];
#pragma unroll
    for (int u = 0; u < kAhead; ++u)
      values[u] = first + u * kWarps < rows ? __ldg(space->rows[first + u * kWarps].cells + lane_byte) : 0;
#pragma unroll
    for (int u = 0; u < kAhead; ++u) {
      if (first + u * kWarps >= rows) continue;
      atomicAdd(&space->counters[values[u]][0][threadIdx.x % kColumns], space->rows[first + u * kWarps].gradient);
      atomicAdd(&space->counters[values[u]][1][threadIdx.x % kColumns], space->rows[first + u * kWarps].hessian);
    }
  }
  __syncthreads();
}

// Raises `best` in each transient node, and stores the histogram of each feature that does so.
// Needs: every feature numeric, and alone in its byte column.
// Launch: a Workspace of shared memory, and a block for each node and group of columns. A node's groups are far apart,
// so that the later ones have a split to beat.
__global__ void __launch_bounds__(SearchTeam::kWidth, 2) SearchTransientKernel(HistogramJob job) {
  extern __shared__ uint4 shared[];
  AwaitEarlierKernels();
  const SearchTeam team(nullptr);
  const Growth& growth = job.growth;
  const auto i = static_cast<int32_t>(blockIdx.x % job.batch.limit);
  if (i >= job.batch.Size(growth) || !job.batch.IsTransient(growth, i)) return;
  Node& node = growth.nodes[job.batch.FirstNode(growth) + i];
  if (!node.can_split) return;
  const int first_byte = blockIdx.x / job.batch.limit * kColumns;
  const int lane = threadIdx.x % kColumns;
  const int warp = threadIdx.x / kColumns;
  const int lane_byte = min(lane, job.n_bytes - 1 - first_byte);
  const int32_t feature = job.byte_columns[first_byte + lane_byte].feature;
  auto& space = *reinterpret_cast<Workspace*>(shared);
  Count(job, job.batch.FirstNode(growth) + i, first_byte, lane_byte, &space);

  const SplitRule& rule = growth.rules[node.tree];
  const auto sums_of = [&](int column) {
    return ColumnSums{space,
                      column,
                      job.partition.page.cells + first_byte + column,
                      job.partition.page.row_bytes,
                      job.Gradients(node.tree),
                      rule.scale};
  };
  const ColumnSums column = sums_of(lane_byte);
  const bool may_use = lane == lane_byte && growth.IsDrawn(node.tree, feature) && growth.MayUse(node, feature);
  const int bins = growth.features[feature].bins;
  const int begin = warp * kValuesPerWarp;
  const int end = may_use ? min(begin + kValuesPerWarp, bins) : begin;
  int32_t counted[2] = {};
#pragma unroll
  for (int k = 0; k < kValuesPerWarp; ++k) {
    for (int plane = 0; plane < 2; ++plane) counted[plane] += space.counters[begin + k][plane][lane];
  }
  space.warp_totals[warp][lane] = Sums{counted[0], counted[1]} + column.OfLargeRows(begin, begin + kValuesPerWarp);
  team.Sync();
  Sums start{};
  for (int earlier = 0; earlier < warp; ++earlier) start += space.warp_totals[earlier][lane];

  // With no split to beat yet, one split from each thread gives the screen a bar.
  SplitEvaluator evaluator = growth.EvaluatorFor<true>(node, feature);
  const uint64_t before = team.Reduce(evaluator.Best(), Larger{});
  evaluator.Keep(before);
  const int32_t position = growth.FirstPosition(feature);
  const BinRuns runs = growth.RunsOf(node, feature);
  const auto may_end_at = [&](int bin) {
    return runs.length == 1 || bin == bins || (bin + runs.shift) % runs.length == 0;
  };
  if (before == 0) {
    if (begin < end && begin > 0 && may_end_at(begin)) evaluator.Offer(start, position + begin, false);
    evaluator.Keep(team.Reduce(evaluator.Best(), Larger{}));
  }
  const Sums missing = may_use && growth.features[feature].has_missing ? column.At(bins) : Sums{};
  if (warp == 0 && !missing.IsEmpty()) evaluator.OfferMissing(missing, position);
  const Screen screen(rule, node.sums);
  const double bar = screen.Bar(evaluator.ScoreToBeat());
#pragma unroll 1
  for (int missing_left = 0; missing_left < (missing.IsEmpty() ? 1 : 2); ++missing_left) {
    Sums shifted = Screen::Shift() + (missing_left == 1 ? start + missing : start);
#pragma unroll 1
    for (int bin = begin; bin < end; ++bin) {
      const Sums own = column.At(bin);
      shifted += own;
      if ((bar > 0 && screen.RulesOut<1>(&shifted, bar)) || (own.IsEmpty() && runs.length == 1)) continue;
      if (may_end_at(bin + 1)) evaluator.Offer(shifted - Screen::Shift(), position + bin + 1, missing_left == 1);
    }
  }

  const uint64_t best = team.Reduce(evaluator.Best(), Larger{});
  if (best == before) return;
  const bool has_won = SplitKey(best).Position() >= position && SplitKey(best).Position() <= position + bins;
  const int winner = __ffs(__ballot_sync(~0U, has_won)) - 1;
  const int winner_bins = __shfl_sync(~0U, bins, winner);
  Sums* histogram = job.batch.Histogram(i) + job.byte_columns[first_byte + winner].slot;
  if (const int value = threadIdx.x; value <= winner_bins)
    histogram[value] = value < kValues ? sums_of(winner).At(value) : Sums{};
  if (threadIdx.x == 0) AtomicMax(&node.best, best);
}

}  // namespace

bool CanSearchTransient(const Context& context) {
  return Use(context.device).shared_bytes_per_block >= static_cast<int>(sizeof(Workspace)) + 2048;
}

void SearchTransient(const Context& context, const HistogramJob& job) {
  Launch(Use(context.device), SearchTransientKernel,
         {job.batch.limit * DivideUp(job.n_bytes, kColumns), SearchTeam::kWidth, sizeof(Workspace)}, job);
}

}  // namespace hb::gpu
