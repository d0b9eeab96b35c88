#include "tree/histogram.h"

#include "runtime/assert.h"
#include "runtime/team.h"
#include "tree/exchange.h"

namespace hb {
namespace {

// Finds where each node's row list starts, now that its length is known, and fills `work_before`.
HB_INLINE void Plan(const Block& team, const HistogramJob& job) {
  const int32_t size = job.batch.Size(job.growth);
  int64_t before = 0;
  if (team.Rank() == 0) job.work_before[0] = 0;
  for (int32_t first = 0; first < job.batch.limit; first += team.Size()) {
    const int32_t i = first + team.Rank();
    int64_t work = 0;
    if (i < size) {
      const int32_t node = job.batch.FirstNode(job.growth) + i;
      const int64_t rows = job.partition.counts[node];
      if (job.batch.depth > 0) {
        job.partition.begins[node] = job.partition.Place(job.growth.nodes[node].parent, i % 2 == 0, i % 2 * (rows - 1));
      }
      work = rows > 0 && job.batch.IsBuilt(job.growth, i) ? rows + HistogramJob::kNodeCost : 0;
    }
    int64_t total = 0;
    const int64_t through = team.Scan(work, &total);
    if (i < job.batch.limit) job.work_before[i + 1] = before + through;
    before += total;
  }
}

// Planning and clearing are too short for a kernel launch each.
void PlanAndClear(const Context& context, const HistogramJob& job, bool clears) {
  constexpr int64_t kTile = 4096;
  const int64_t tiles = clears ? DivideUp(job.batch.slots, kTile) : 0;
  // Two tiles are worth a CPU thread, since each line must first leave the caches of the threads that searched it.
  const int64_t grain = DivideUp(2 * kTile, Clamp<int64_t>(job.batch.slots, 1, kTile));
  ForEachTeam<Block>(context, 1 + job.batch.limit * tiles, {0, nullptr, grain},
                     [=] HB_HOST_DEVICE(const Block& team, int64_t item) {
                       if (item == 0) return Plan(team, job);
                       const auto i = static_cast<int32_t>((item - 1) / tiles);
                       if (!job.batch.IsBuilt(job.growth, i)) return;
                       Sums* histogram = job.batch.Histogram(i);
                       const int64_t first = (item - 1) % tiles * kTile;
                       const int64_t end = Min(job.batch.slots, first + kTile);
                       for (int64_t slot = first + team.Rank(); slot < end; slot += team.Size())
                         histogram[slot] = {0, 0};
                     });
}

void CountLongLists(const Context& context, const HistogramJob& job, const Buffer<int32_t>& long_lists) {
  const int32_t* features = long_lists.data();
  const int64_t n = long_lists.size();
  const int64_t slices = context.OnGpu() ? Clamp<int64_t>(job.partition.page.rows / 65536, 1, 64) : 1;
  ForEachTeam<Block>(context, job.growth.trees * n * slices, {}, [=] HB_HOST_DEVICE(const Block& team, int64_t item) {
    const int32_t feature = features[item / slices % n];
    const auto tree = static_cast<int32_t>(item / slices / n);
    if (!job.growth.IsDrawn(tree, feature)) return;
    const PageView page = job.partition.page;
    const uint32_t* tags = job.partition.tags + tree * page.rows;
    const Gradient* gradients = job.Gradients(tree);
    const Scale scale = job.growth.rules[tree].scale;
    const int32_t first_node = job.batch.FirstNode(job.growth);
    const int32_t slot = job.growth.first_slots[feature];
    const int64_t end = page.lists[feature].end;
    const int64_t first = page.lists[feature].begin + item % slices * team.Size() + team.Rank();
    for (int64_t entry = first; entry < end; entry += slices * team.Size()) {
      const uint32_t row = page.list_rows[entry];
      const int32_t i = RowTag::NodeOf(tags[row]) - first_node;
      if (i < 0 || i >= job.batch.limit || (tags[row] & RowTag::kIdle) != 0 || job.RowsToCount(i) == 0) continue;
      team.Add(job.batch.Histogram(i) + slot + page.list_symbols[entry], scale.Quantise(gradients[row]));
    }
  });
}

// A list leaves out its zero bin, which therefore holds the rest of the node.
void FillZeroBins(const Context& context, const Growth& growth, const Batch& batch, const Buffer<int32_t>& long_lists) {
  const int32_t* features = long_lists.data();
  const int64_t n = long_lists.size();
  ForEachTeam<Warp>(context, batch.limit * n, {0, nullptr, 64}, [=] HB_HOST_DEVICE(const Warp& team, int64_t item) {
    const auto i = static_cast<int32_t>(item / n);
    if (!batch.IsBuilt(growth, i)) return;
    const Feature feature = growth.features[features[item % n]];
    Sums* histogram = batch.Histogram(i) + growth.first_slots[features[item % n]];
    Sums listed{};
    for (int32_t symbol = team.Rank(); symbol <= feature.bins; symbol += team.Size()) listed += histogram[symbol];
    listed = team.Reduce(listed);
    if (team.Rank() == 0) histogram[feature.zero_bin] = growth.nodes[batch.FirstNode(growth) + i].sums - listed;
  });
}

void CountCells(const Context& context, const HistogramJob& job, const WideCells& wide) {
  if constexpr (kWithCuda) {
    if (context.OnGpu()) {
      if (job.n_bytes > 0) gpu::CountBytes(context, job);
      if (wide.features.size() > 0) gpu::CountWideCells(context, job, wide);
      return;
    }
  }
  if (job.n_bytes > 0) cpu::CountBytes(context, job);
  cpu::CountWideCells(context, job, wide);
}

bool MayFuse(const BinnedData& data, [[maybe_unused]] const std::vector<TreePlan>& plans) {
  const auto features = static_cast<size_t>(data.features.size());
  if (data.pages.size() > 1 || data.IsStreamed() || data.context.distributed || features == 0) return false;
  if constexpr (kWithCuda) {
    if (data.context.OnGpu()) {
      const std::vector<Feature>& all = data.cuts->features;
      return data.layout.FeaturesIn(Storage::kByte, Storage::kByte).size() == features &&
             std::none_of(all.begin(), all.end(), std::mem_fn(&Feature::categorical)) &&
             std::none_of(plans.begin(), plans.end(), std::mem_fn(&TreePlan::wide_sums)) &&
             gpu::CanSearchTransient(data.context);
    }
  }
  return data.layout.FeaturesIn(Storage::kLowNibble, Storage::kTwoBytes).size() == features;
}

}  // namespace

HistogramBuilder::HistogramBuilder(const BinnedData& data, const std::vector<TreePlan>& plans, int64_t most_batch_nodes)
    : data_(data),
      may_fuse_(MayFuse(data, plans)),
      wide_{{data.context, data.layout.FeaturesIn(Storage::kShort, Storage::kWord)}, {}},
      long_lists_(data.context, data.layout.FeaturesIn(Storage::kLongList, Storage::kLongList)),
      work_before_(data.context, most_batch_nodes + 1) {
  if constexpr (kWithCuda) {
    if (data.context.OnGpu()) gpu::GroupWideCells(data, &wide_);
  }
}

HistogramJob HistogramBuilder::JobFor(const Growth& growth, const Batch& batch, const PartitionView& partition) const {
  const auto n_bytes = static_cast<int32_t>(data_.byte_columns.size());
  return {growth, batch, partition, data_.byte_columns.data(), n_bytes, work_before_.data()};
}

void HistogramBuilder::Build(const Growth& growth, const Batch& batch, const std::vector<RowPartition>& partitions,
                             const RowPartition::Visit& prepare) const {
  HB_ASSERT(batch.limit < work_before_.size());
  const Context& context = data_.context;
  RowPartition::ForEachWithCells(data_, partitions, [&](const RowPartition& partition) {
    if (prepare) prepare(partition);
    const HistogramJob job = JobFor(growth, batch, partition.View());
    PlanAndClear(context, job, &partition == &partitions.front());
    if (job.partition.page.rows == 0) return;
    CountCells(context, job, wide_);
    CountLongLists(context, job, long_lists_);
  });
  if (context.distributed) SumBuiltAcrossProcesses(context, growth, batch);
  FillZeroBins(context, growth, batch, long_lists_);
}

void HistogramBuilder::ChooseFused(Batch* batch) const {
  if (!may_fuse_) return;
  const int64_t n_bytes = data_.byte_columns.size();
  if (data_.context.OnGpu()) {
    // It gains only on wide data, and at depths where many nodes are small. Then it does at all later depths too, as
    // the children of transient nodes need.
    constexpr int64_t kLeastBytes = 512;
    if (n_bytes >= kLeastBytes && data_.rows >> Min(batch->depth, 62) <= 4 * int64_t{gpu::kMostTransientRowsOnGpu})
      batch->most_transient_rows = gpu::kMostTransientRowsOnGpu;
    return;
  }
  // Storing and reloading one slot costs about as much as counting this many cells.
  constexpr int64_t kCellsPerSlot = 4;
  batch->most_transient_rows = kCellsPerSlot * data_.layout.slots / n_bytes;
  // The rows of a fused node are not divided among threads.
  batch->most_fused_rows =
      Clamp<int64_t>(data_.rows / (8 * data_.context.threads), 8192, HistogramJob::kLongestCpuTask);
}

void HistogramBuilder::SearchFused(const Growth& growth, const Batch& batch, const PartitionView& partition,
                                   const HistogramVisit& search) const {
  if (batch.most_transient_rows == 0 || batch.depth == 0) return;
  if constexpr (kWithCuda) {
    if (data_.context.OnGpu()) return gpu::SearchTransient(data_.context, JobFor(growth, batch, partition));
  }
  cpu::CountFused(data_.context, JobFor(growth, batch, partition), search);
}

}  // namespace hb
