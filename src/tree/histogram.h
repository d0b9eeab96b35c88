// Sums of the gradients in each bin, for a batch of nodes.
#pragma once

#include "tree/partition.h"

namespace hb {

// The work of adding one page's rows to a batch's histograms.
struct HistogramJob {
  // Emptying a block's counters costs about as much as counting this many rows, whatever the node's size.
  static constexpr int64_t kNodeCost = 1024;
  // In rows. The CPU looks for an interrupt between tasks.
  static constexpr int64_t kLongestCpuTask = 1 << 20;

  Growth growth;
  Batch batch;
  PartitionView partition;
  const ByteColumn* byte_columns;
  int32_t n_bytes;
  // A prefix sum over the batch's nodes, of the rows plus kNodeCost for each built node. It has one extra entry.
  int64_t* work_before;

  HB_INLINE int64_t RowsToCount(int32_t i) const {
    return Max<int64_t>(work_before[i + 1] - work_before[i] - kNodeCost, 0);
  }

  HB_INLINE bool IsByteDrawn(int32_t tree, int32_t byte) const {
    return growth.feature_drawn == nullptr || growth.IsDrawn(tree, byte_columns[byte].feature) ||
           growth.IsDrawn(tree, byte_columns[byte].high_feature);
  }

  HB_INLINE const Gradient* Gradients(int32_t tree) const {
    return growth.gradients + tree * growth.rows + partition.page.first_row;
  }
};

// Features of more than 510 symbols that a GPU counts together.
struct WideGroup {
  static constexpr int kMostFeatures = 16;

  int32_t first;  // Within the list of all such features.
  int32_t count;
  int32_t slots;  // In shared memory. 0 for a single feature that does not fit there.
};

struct WideCells {
  Buffer<int32_t> features;
  Buffer<WideGroup> groups;
  int32_t most_slots = 0;
};

// Receives one feature's sums, by symbol, for a node of the batch. They are valid only during the call.
using HistogramVisit = std::function<void(int32_t i, int32_t feature, const Sums* histogram)>;

class HistogramBuilder {
 public:
  HistogramBuilder(const BinnedData& data, const std::vector<TreePlan>& plans, int64_t most_batch_nodes);

  // Fills the histograms of the batch's built nodes. `prepare`, if given, visits each partition just before.
  void Build(const Growth& growth, const Batch& batch, const std::vector<RowPartition>& partitions,
             const RowPartition::Visit& prepare = {}) const;

  // Sets which of the batch's nodes are fused. None is, unless all the rows and features are counted in one pass.
  void ChooseFused(Batch* batch) const;

  // Counts and searches the fused nodes, after Build(). The CPU calls `search` for that, from several threads.
  void SearchFused(const Growth& growth, const Batch& batch, const PartitionView& partition,
                   const HistogramVisit& search) const;

 private:
  HistogramJob JobFor(const Growth& growth, const Batch& batch, const PartitionView& partition) const;

  const BinnedData& data_;
  bool may_fuse_;
  WideCells wide_;
  Buffer<int32_t> long_lists_;
  Buffer<int64_t> work_before_;
};

namespace cpu {
void CountBytes(const Context& context, const HistogramJob& job);
void CountFused(const Context& context, const HistogramJob& job, const HistogramVisit& visit);
void CountWideCells(const Context& context, const HistogramJob& job, const WideCells& wide);
}  // namespace cpu
namespace gpu {
void CountBytes(const Context& context, const HistogramJob& job);
constexpr int kMostTransientRowsOnGpu = 1024;
bool CanSearchTransient(const Context& context);
void SearchTransient(const Context& context, const HistogramJob& job);
void GroupWideCells(const BinnedData& data, WideCells* wide);
void CountWideCells(const Context& context, const HistogramJob& job, const WideCells& wide);
}  // namespace gpu

}  // namespace hb
