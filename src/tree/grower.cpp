#include "tree/grower.h"

#include "runtime/assert.h"
#include "runtime/collective.h"
#include "runtime/error.h"
#include "runtime/for_each.h"
#include "tree/commit.h"
#include "tree/tally_splits.h"

namespace hb {
namespace {

// If a depth could have more nodes, the host reads their count first, so that no launch is sized for absent nodes.
constexpr int64_t kMostUncountedNodes = 8192;
constexpr int64_t kMostBatchNodes = int64_t{1} << 18;

// A best-first tree is seldom as deep as it could be. If its limit exceeds the first constant, the host reads the node
// count at every depth from the second on, so that it can stop at an empty one.
constexpr int kMostUncountedDepths = 32;
constexpr int kFirstCountedDepth = 10;

// Lowers `leaves` and `depth` to what a tree on this many rows can reach.
TreeSettings Attainable(TreeSettings settings, int64_t rows) {
  if (settings.leaves == 0) return settings;
  settings.leaves = static_cast<int32_t>(Min<int64_t>(settings.leaves, Max<int64_t>(rows, 2)));
  settings.depth = Min(settings.depth, settings.leaves - 1);
  return settings;
}

std::vector<TreePlan> PlanTrees(const BinnedData& data, const std::vector<TreeSettings>& models, int32_t trees) {
  std::vector<TreePlan> plans;
  for (const TreeSettings& settings : models) {
    const int32_t tree_features = SampleSize(settings.column_sample, static_cast<int32_t>(data.features.size()));
    for (int32_t tree = 0; tree < trees; ++tree) {
      plans.push_back(
          {Attainable(settings, data.all_rows), tree, tree_features, SampleSize(settings.node_sample, tree_features)});
    }
  }
  return plans;
}

template <class Value>
auto Greatest(const std::vector<TreePlan>& plans, Value value) {
  auto greatest = value(plans[0]);
  for (const TreePlan& plan : plans) greatest = Max(greatest, value(plan));
  return greatest;
}

int64_t MostNodesAtDepth(int64_t rows, const TreeSettings& settings, int depth) {
  if (depth > settings.depth) return 0;
  return Min(int64_t{1} << Min(depth, 62),
             settings.leaves == 0 ? rows : Min(rows, LeafBudget::MostNodesAtOneDepth(settings.leaves)));
}

int64_t MostNodesInTree(int64_t rows, const TreeSettings& settings) {
  int64_t nodes = 0;
  for (int depth = 0; depth <= settings.depth; ++depth) nodes += MostNodesAtDepth(rows, settings, depth);
  return Min(nodes, 2 * rows);
}

int64_t MostNodesInRound(int64_t rows, const std::vector<TreePlan>& plans) {
  int64_t nodes = 0;
  for (const TreePlan& plan : plans) nodes += MostNodesInTree(rows, plan);
  return nodes;
}

int64_t NodeBytes(const BinnedData& data) { return Max<int64_t>(data.layout.slots, 1) * int64_t{sizeof(Sums)}; }

void SetRound(const Context& context, int32_t round, int32_t* on_device) {
  ForEach(context, 1, [=] HB_HOST_DEVICE(int64_t /*item*/) { *on_device = round; });
}

// An upper bound on the words in one round's level sets. Every listed level has a row in its node, so the lists at one
// depth are together no longer than the number of rows.
int64_t MostSetWords(const BinnedData& data, int64_t splits, int64_t rows_at_all_depths) {
  int64_t bitmap = 0;
  int64_t list = 0;
  for (const Feature& feature : data.cuts->features) {
    if (!feature.categorical) continue;
    if (UsesBitmap(feature.bins)) {
      bitmap = Max<int64_t>(bitmap, BitmapWords(feature.bins));
    } else {
      list = Max<int64_t>(list, feature.bins);
    }
  }
  return splits * bitmap + Min(splits * list, rows_at_all_depths);
}

}  // namespace

Grower::Grower(const BinnedData& data, const std::vector<TreeSettings>& models, RoundShape shape,
               const HistogramBudget& histograms, const Constraints& constraints, const Objective* objective)
    : data_(data),
      shape_(shape),
      plans_(PlanTrees(data, models, shape.Trees())),
      trees_(static_cast<int32_t>(plans_.size())),
      depth_(Greatest(plans_, [](const TreePlan& plan) { return plan.depth; })),
      histograms_(histograms.space != nullptr ? histograms.space : std::make_shared<HistogramSpace>()),
      roots_(data.context, plans_),
      builder_(data, plans_, MostNodesInAnyBatch()),
      search_(data, plans_),
      level_scratch_(data),
      constraints_(data.context, constraints, static_cast<int32_t>(data.features.size())),
      budget_(data.context, trees_, Greatest(plans_, [](const TreePlan& plan) { return plan.leaves; })),
      sketch_(data.context, plans_, shape.Width(), data.rows),
      refitter_(data.context, objective, shape, trees_, data.all_rows * trees_,
                MostNodesInRound(data.all_rows, plans_)),
      split_tally_(objective == nullptr ? nullptr : objective->WantedSplitTally()) {
  HB_ASSERT(models.size() == 1 || objective == nullptr || !objective->FollowsTrees());
  const Context& context = data.context;
  const int64_t most_nodes = MostNodesInRound(data.all_rows, plans_);
  const int64_t set_words = MostSetWords(data, most_nodes / 2, data.all_rows * trees_ * depth_);
  if (most_nodes * shape.Width() >= RowTag::kMostNodes || set_words > std::numeric_limits<int32_t>::max()) {
    Fail("One round's trees could have ", most_nodes, " nodes, which is too many. Lower `depth` or `leaves`.");
  }
  const int64_t n_features = data.features.size();
  // If the leaves are refitted, the Newton steps are not in the units of `max_step`, so only the refit applies it.
  std::vector<double> max_steps;
  for (TreePlan& plan : plans_) {
    if (refitter_.IsNeeded()) max_steps.push_back(std::exchange(plan.max_step, kInfinity));
  }
  const bool samples_rows = Greatest(plans_, [](const TreePlan& plan) { return plan.row_sample < 1; });
  // Under a memory cap the earliest allocations go to the host. These come first, since sequential reads suffer least.
  for (const Page& page : data.pages) partitions_.emplace_back(data, page, trees_, most_nodes, samples_rows);
  gradients_ = {context, data.rows * trees_, Place::kDeviceIfRoom};
  listed_ = RowPartition::MakeLists(data, trees_, &partitions_);
  if (Greatest(plans_, [&](const TreePlan& plan) { return plan.tree_features < n_features; }))
    feature_drawn_ = {context, n_features * trees_};
  max_steps_ = {context, max_steps};
  device_plans_ = {context, plans_};
  device_round_ = {context, std::vector<int32_t>{0}};
  rules_ = {context, trees_};
  counters_ = {context, 1};
  nodes_ = {context, most_nodes};
  node_rows_ = {context, most_nodes};
  sets_ = {context, set_words};
  const auto shrinks = [&](const TreePlan& plan) {
    return IsShrunk(level_scratch_.MostLevels(), plan.l2, plan.smoothing);
  };
  if (Greatest(plans_, shrinks)) explained_ = {context, n_features * trees_};
  MakeGrowth();
  if (Capacity(depth_ - 1) == 0) MakeHistograms(histograms);
}

void Grower::MakeGrowth() {
  growth_.trees = trees_;
  growth_.n_features = static_cast<int32_t>(data_.features.size());
  growth_.rows = data_.rows;
  growth_.plans = device_plans_.data();
  growth_.features = data_.features.data();
  growth_.cells = data_.cells.data();
  growth_.first_slots = data_.first_slots.data();
  growth_.feature_drawn = feature_drawn_.data();
  growth_.gradients = gradients_.data();
  growth_.rules = rules_.data();
  growth_.counters = counters_.data();
  growth_.nodes = nodes_.data();
  growth_.node_rows = node_rows_.data();
  growth_.sets = sets_.data();
  growth_.constraints = constraints_.View();
  for (const TreePlan& plan : plans_) {
    growth_.samples_rows |= plan.row_sample < 1;
    growth_.samples_in_nodes |= plan.node_features < plan.tree_features;
    growth_.has_split_points |= plan.split_points > 0;
  }
  growth_.explained = explained_.data();
  growth_.vectors = refitter_.Vectors();
  growth_.width = shape_.Width();
  growth_.most_nodes = nodes_.size();
  growth_.first_row = data_.first_row;
  growth_.weighs_children = TotalAcrossProcesses(data_.context, data_.IsStreamed() ? 1 : 0) > 0;
}

double Grower::LeastBytes(const BinnedData& data, const TreeSettings& settings, RoundShape shape) {
  const double in_vectors = shape.Width() > 1 ? shape.Width() : 0;
  const double row_bytes = (1 + in_vectors) * sizeof(Gradient) + sizeof(uint32_t);
  const double node_bytes = sizeof(Node) + sizeof(GrownNode) + 2 * sizeof(int64_t) + sizeof(uint32_t) +
                            in_vectors * (sizeof(LeafState) + sizeof(NodeEstimate) + sizeof(Sums) + 2 * sizeof(double));
  const double tree_bytes =
      row_bytes * static_cast<double>(data.rows) +
      sizeof(uint32_t) * static_cast<double>(RowPartition::RowsListedAtOnce(data)) +
      node_bytes * static_cast<double>(MostNodesInTree(data.all_rows, Attainable(settings, data.all_rows)));
  return shape.Trees() * tree_bytes + 4.0 * sizeof(Sums) * data.layout.slots;
}

double Grower::HistogramBytes(const BinnedData& data, const TreeSettings& settings, RoundShape shape) {
  const TreeSettings attainable = Attainable(settings, data.all_rows);
  const int64_t nodes = MostNodesAtDepth(data.all_rows, attainable, attainable.depth - 1) +
                        MostNodesAtDepth(data.all_rows, attainable, Max(attainable.depth - 2, 0));
  return static_cast<double>(nodes * shape.Trees()) * static_cast<double>(NodeBytes(data));
}

TreeDownloader Grower::MakeDownloader() const { return {data_.context, growth_, sets_.size()}; }

int64_t Grower::MostNodes(int depth) const {
  int64_t nodes = 0;
  for (size_t tree = 0; tree < plans_.size(); tree += shape_.Trees())
    nodes += shape_.Trees() * MostNodesAtDepth(data_.all_rows, plans_[tree], depth);
  return nodes;
}

int64_t Grower::MostNodesInAnyBatch() const {
  int64_t nodes = 0;
  for (int depth = 0; depth < depth_; ++depth) nodes = Max(nodes, RoundUp(MostNodes(depth), 2));
  return Min(nodes, kMostBatchNodes);
}

// If the two buffers cannot have all that they want, they get the same fraction of it.
void Grower::MakeHistograms(const HistogramBudget& budget) {
  std::array<int64_t, 2> wanted{};
  for (int depth = 0; depth < depth_; ++depth)
    wanted[depth % 2] = Clamp(RoundUp(MostNodes(depth), 2), wanted[depth % 2], int64_t{kMostBatchNodes});
  const int64_t wanted_bytes = (wanted[0] + wanted[1]) * NodeBytes(data_);
  int64_t bytes = Min(budget.bytes, wanted_bytes);
  if (wanted_bytes > (1 << 20)) bytes = Affordable(data_.context, bytes, budget.fraction_of_free);
  const int64_t nodes = LeastAcrossProcesses(data_.context, bytes) / NodeBytes(data_);
  for (int parity = 0; parity < Min(depth_, 2); ++parity) {
    histograms_->capacities[parity] = Max<int64_t>(nodes * wanted[parity] / (wanted[0] + wanted[1]) / 2 * 2, 2);
    histograms_->sums[parity] = {data_.context, Capacity(parity) * data_.layout.slots};
  }
}

Buffer<double*> Grower::ByTree(const std::vector<double*>& margins, int64_t rows) const {
  HB_ASSERT(margins.size() * shape_.Trees() == plans_.size());
  std::vector<double*> by_tree;
  for (double* of_model : margins) {
    for (int64_t tree = 0; tree < shape_.Trees(); ++tree) by_tree.push_back(of_model + tree * shape_.Width() * rows);
  }
  return {data_.context, by_tree};
}

void Grower::AddTo(const std::vector<double*>& margins) {
  first_margins_ = margins[0];
  margins_ = ByTree(margins, data_.rows);
}

void Grower::AddEvalRows(const BinnedData& data, double* margins) {
  for (const Page& page : data.pages)
    eval_rows_.push_back({RowPartition(data, page, trees_, 0, false), ByTree({margins}, data.rows), data.rows});
}

// The host's plans stay as they are, because a recorded round has its launches sized by them.
void Grower::Retire(int32_t model) {
  for (int32_t tree = model * shape_.Trees(); tree < (model + 1) * shape_.Trees(); ++tree) {
    TreePlan retired = plans_[tree];
    retired.depth = 0;
    retired.learning_rate = 0;
    UploadBytes(data_.context, device_plans_.data() + tree, &retired, sizeof(retired));
  }
}

Gradient* Grower::Gradients(int32_t model) const {
  return (sketch_.IsNeeded() ? sketch_.Gradients() : gradients_.data()) + data_.rows * shape_.Columns() * model;
}

void Grower::StartRound(int32_t round) const {
  if (growth_.samples_rows || growth_.DrawsInNodes() || feature_drawn_.size() > 0 || sketch_.IsNeeded())
    SetRound(data_.context, round, device_round_.data());
}

bool Grower::NeedsCount(int depth) const {
  return !data_.context.OnGpu() || data_.context.distributed || data_.IsStreamed() ||
         MostNodes(depth) > Min(Capacity(depth), kMostUncountedNodes) ||
         (depth_ > kMostUncountedDepths && depth >= kFirstCountedDepth);
}

bool Grower::Waits() const {
  for (int depth = 0; depth < depth_; ++depth) {
    if (NeedsCount(depth)) return true;
  }
  return false;
}

int32_t Grower::NodeLimitAt(int depth) const {
  if (!NeedsCount(depth)) return static_cast<int32_t>(MostNodes(depth));
  return Download(data_.context, &counters_.data()->depth_size[depth], 1)[0];
}

void Grower::SplitNodesAt(int depth, int32_t limit, int32_t limit_above) const {
  HB_ASSERT(depth < depth_ && limit <= MostNodes(depth));
  const bool parents_kept = depth > 0 && limit_above <= Capacity(depth - 1);
  const auto capacity = static_cast<int32_t>(Capacity(depth));
  for (int32_t first = 0; first < limit; first += capacity) {
    Batch batch{};
    batch.depth = depth;
    batch.first = first;
    batch.limit = Min(capacity, limit - first);
    batch.slots = data_.layout.slots;
    batch.histograms = Histograms(depth);
    batch.parents = parents_kept ? Histograms(depth - 1) : nullptr;
    batch.keep = limit <= capacity && depth + 1 < depth_;
    builder_.ChooseFused(&batch);
    builder_.Build(growth_, batch, partitions_, [&](const RowPartition& partition) {
      if (depth == 0 || !data_.IsStreamed()) return;
      if (first == 0) return partition.Descend(growth_, depth - 1, limit_above);
      partition.RestoreLists(growth_, depth - 1, limit_above);
    });
    search_.FindSplits(growth_, batch, partitions_[0].View(), level_scratch_);
    builder_.SearchFused(growth_, batch, partitions_[0].View(), [&](int32_t i, int32_t feature, const Sums* sums) {
      SearchFused(growth_, batch, i, feature, sums);
    });
    budget_.SelectSplits(growth_, batch);
    CommitSplits(data_.context, growth_, batch, partitions_[0].View(), level_scratch_);
  }
}

// Streamed rows are routed along with the next depth's histograms, so that their pages cross the bus once for both.
void Grower::Descend(int depth, int32_t limit) const {
  if (!data_.IsStreamed()) {
    for (const RowPartition& partition : partitions_) partition.Descend(growth_, depth, limit);
  }
  for (const EvalRows& rows : eval_rows_) rows.partition.Descend(growth_, depth, limit);
  if (!data_.context.distributed || growth_.weighs_children) return;
  const TreeCounters counters = counters_.ToHost()[0];
  SumAcrossProcesses(data_.context, node_rows_.data() + counters.depth_begin[depth + 1],
                     counters.depth_size[depth + 1]);
}

void Grower::AddRefittedValues(int depth, int32_t limit) const {
  RowPartition::ForEachToRoute(data_, partitions_,
                               [&](const RowPartition& partition) { partition.RouteToLeaves(growth_, depth, limit); });
  refitter_.Refit(growth_, partitions_, sketch_, first_margins_, max_steps_.data());
  for (const RowPartition& partition : partitions_) {
    if (sketch_.IsNeeded()) {
      partition.AddLeafVectors(growth_, margins_.data(), data_.rows);
    } else {
      partition.AddLeafValues(growth_, depth, limit, margins_.data());
    }
  }
}

void Grower::FinishTrees(int depth, int32_t limit) const {
  budget_.CollapsePruned(growth_);
  if (split_tally_ != nullptr) TallySplits(data_.context, growth_, nodes_.size(), split_tally_);
  if (refitter_.IsNeeded()) {
    AddRefittedValues(depth, limit);
  } else {
    RowPartition::ForEachToRoute(data_, partitions_, [&](const RowPartition& partition) {
      partition.AddLeafValues(growth_, depth, limit, margins_.data());
    });
  }
  for (const EvalRows& rows : eval_rows_) {
    if (sketch_.IsNeeded()) {
      rows.partition.RouteToLeaves(growth_, depth, limit);
      rows.partition.AddLeafVectors(growth_, rows.margins.data(), rows.rows);
    } else {
      rows.partition.AddLeafValues(growth_, depth, limit, rows.margins.data());
    }
  }
}

void Grower::Grow() const {
  if (sketch_.IsNeeded()) sketch_.Project(growth_, device_round_.data());
  DrawTreeColumns(data_.context, growth_, device_round_.data(), feature_drawn_.data());
  if (explained_.size() > 0) explained_.Zero();
  roots_.Build(growth_, device_round_.data(), partitions_);
  for (const EvalRows& rows : eval_rows_) rows.partition.Reset(growth_, nullptr);
  int32_t limit_above = 0;
  for (int depth = 0;; ++depth) {
    const int32_t limit = NodeLimitAt(depth);
    SplitNodesAt(depth, limit, limit_above);
    if (limit == 0 || depth + 1 == depth_) return FinishTrees(depth, limit);
    Descend(depth, limit);
    limit_above = limit;
  }
}

std::vector<Sums> Grower::RootHistograms() const {
  roots_.Build(growth_, device_round_.data(), partitions_);
  const Buffer<Sums> histograms(data_.context, int64_t{trees_} * data_.layout.slots);
  Batch roots{};
  roots.limit = trees_;
  roots.slots = data_.layout.slots;
  roots.histograms = histograms.data();
  builder_.Build(growth_, roots, partitions_);
  return histograms.ToHost();
}

}  // namespace hb
