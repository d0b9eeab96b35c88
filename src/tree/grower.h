// Grows each round's trees, and owns the memory for it.
#pragma once

#include <array>

#include "tree/constraints.h"
#include "tree/download.h"
#include "tree/histogram.h"
#include "tree/leaf_budget.h"
#include "tree/refit.h"
#include "tree/roots.h"
#include "tree/search.h"

namespace hb {

// Even and odd depths use separate buffers, so that the parents' histograms remain for subtraction.
struct HistogramSpace {
  std::array<int64_t, 2> capacities{};  // In nodes.
  std::array<Buffer<Sums>, 2> sums;
};

// The memory for histograms. If the nodes at one depth need more, they are split in batches.
struct HistogramBudget {
  int64_t bytes = int64_t{1536} << 20;
  double fraction_of_free = 0.5;
  // If set, growers with the same data and settings that never run at once all use this. The first allocates it.
  std::shared_ptr<HistogramSpace> space = nullptr;
};

class Grower {
 public:
  // It grows the trees of `shape` for each model. Either all the models have `leaves`, or none has. `objective` is
  // needed if it FollowsTrees(), and there is then one model. The data and the objective must outlive this.
  Grower(const BinnedData& data, const std::vector<TreeSettings>& models, RoundShape shape,
         const HistogramBudget& histograms = {}, const Constraints& constraints = {},
         const Objective* objective = nullptr);

  // The memory that one model needs with the smallest batches, and what its histograms would take with no batches.
  static double LeastBytes(const BinnedData& data, const TreeSettings& settings, RoundShape shape);
  static double HistogramBytes(const BinnedData& data, const TreeSettings& settings, RoundShape shape);

  // The trees add to these margins, one array for each model. Call it before Grow().
  void AddTo(const std::vector<double*>& margins);

  // Makes the trees of a single model also add to the margins of an evaluation set, binned like the training set.
  void AddEvalRows(const BinnedData& data, double* margins);

  // The copy must last as long as it grows.
  void RouteBy(const ColumnCopy& columns) { partitions_[0].RouteBy(columns); }

  // From now on this model's trees have no splits and add nothing.
  void Retire(int32_t model);

  // To be filled before each Grow(), output by output.
  Gradient* Gradients(int32_t model = 0) const;

  // Sets the round's number, on which the samples depend.
  void StartRound(int32_t round) const;

  // Grows the trees and adds them to the margins. It does not allocate on a GPU, and waits for it only if Waits().
  void Grow() const;
  bool Waits() const;

  TreeDownloader MakeDownloader() const;

  // The steps of Grow() up to the roots' histograms, which it returns root by root.
  std::vector<Sums> RootHistograms() const;
  const Growth& View() const { return growth_; }

 private:
  struct EvalRows {
    RowPartition partition;
    Buffer<double*> margins;
    int64_t rows;
  };

  int64_t MostNodes(int depth) const;
  int64_t MostNodesInAnyBatch() const;
  Buffer<double*> ByTree(const std::vector<double*>& margins, int64_t rows) const;
  int64_t Capacity(int depth) const { return histograms_->capacities[depth % 2]; }
  Sums* Histograms(int depth) const { return histograms_->sums[depth % 2].data(); }
  bool NeedsCount(int depth) const;
  int32_t NodeLimitAt(int depth) const;
  void MakeGrowth();
  void MakeHistograms(const HistogramBudget& budget);
  void SplitNodesAt(int depth, int32_t limit, int32_t limit_above) const;
  void Descend(int depth, int32_t limit) const;
  void AddRefittedValues(int depth, int32_t limit) const;
  void FinishTrees(int depth, int32_t limit) const;

  const BinnedData& data_;
  RoundShape shape_;
  std::vector<TreePlan> plans_;
  int32_t trees_;
  int32_t depth_;             // The greatest of the trees'.
  Buffer<double> max_steps_;  // For each tree.
  Buffer<TreePlan> device_plans_;
  double* first_margins_ = nullptr;
  Buffer<double*> margins_;  // For each tree.
  std::shared_ptr<HistogramSpace> histograms_;
  Buffer<Gradient> gradients_;
  Buffer<uint8_t> feature_drawn_;
  Buffer<int32_t> device_round_;
  Buffer<SplitRule> rules_;
  Buffer<TreeCounters> counters_;
  Buffer<Node> nodes_;
  Buffer<int64_t> node_rows_;
  Buffer<int32_t> sets_;
  Buffer<double> explained_;
  Growth growth_{};
  std::vector<RowPartition> partitions_;
  Buffer<uint32_t> listed_;
  std::vector<EvalRows> eval_rows_;
  RootBuilder roots_;
  HistogramBuilder builder_;
  SplitSearch search_;
  LevelScratch level_scratch_;
  DeviceConstraints constraints_;
  LeafBudget budget_;
  GradientSketch sketch_;
  LeafRefitter refitter_;
  SplitTally* split_tally_;
};

}  // namespace hb
