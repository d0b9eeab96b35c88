#include "tree/grower.h"

#include "runtime/error.h"
#include "runtime/gpu.h"
#include "runtime/random.h"

namespace hb {
namespace {

// A level that could be larger is counted first, so that no launch is sized for nodes that do not exist.
constexpr int64_t kMostUncountedNodes = 8192;
constexpr int64_t kMostBatchNodes = int64_t{1} << 18;

// Room for one round's sets of levels. A listed level has a row in its node, so a level's lists are no longer than
// that.
int64_t MostSetWords(const BinnedData& data, int64_t splits, int64_t rows_in_all_levels) {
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
  return splits * bitmap + Min(splits * list, rows_in_all_levels);
}

// Marks the features with the smallest draws.
void DrawFeatures(const RandomStream& random, int32_t features, double fraction, uint8_t* drawn) {
  std::vector<std::pair<double, int32_t>> draws(features);
  for (int32_t j = 0; j < features; ++j) draws[j] = {random.Uniform(j), j};
  const int64_t wanted = Clamp<int64_t>(std::llround(fraction * features), 1, features);
  std::nth_element(draws.begin(), draws.begin() + wanted - 1, draws.end());
  for (int64_t k = 0; k < wanted; ++k) drawn[draws[k].second] = 1;
}

}  // namespace

Grower::Grower(const BinnedData& data, const TreeSettings& settings, int32_t trees, int64_t histogram_bytes)
    : data_(data),
      settings_(settings),
      trees_(trees),
      planter_(data.context, trees),
      builder_(data, Min(MostNodes(settings.depth - 1) + 1, kMostBatchNodes)),
      search_(data) {
  const Context& context = data.context;
  int64_t most_nodes = 0;
  for (int depth = 0; depth <= settings.depth; ++depth) most_nodes += MostNodes(depth);
  most_nodes = Min(most_nodes, 2 * data.rows * trees);
  const int64_t set_words = MostSetWords(data, most_nodes / 2, data.rows * trees * settings.depth);
  if (most_nodes >= RowTag::kMostNodes || set_words > std::numeric_limits<int32_t>::max()) {
    Fail("One round's trees could have ", most_nodes, " nodes, which is too many. Lower `depth`.");
  }
  const auto n_features = static_cast<int32_t>(data.features.size());
  gradients_ = {context, data.rows * trees};
  feature_drawn_ = {context, settings.column_sample < 1 ? int64_t{n_features} * trees : 0};
  device_round_ = {context, std::vector<int32_t>{0}};
  rules_ = {context, trees};
  ledger_ = {context, 1};
  nodes_ = {context, most_nodes};
  node_rows_ = {context, most_nodes};
  sets_ = {context, set_words};
  growth_ = {trees,
             n_features,
             data.rows,
             settings.learning_rate,
             data.features.data(),
             data.cells.data(),
             data.first_slots.data(),
             feature_drawn_.data(),
             gradients_.data(),
             rules_.data(),
             ledger_.data(),
             nodes_.data(),
             node_rows_.data(),
             sets_.data()};
  for (const Page& page : data.pages) partitions_.emplace_back(data, page, trees, most_nodes);
  ChooseCapacities(histogram_bytes);
}

int64_t Grower::MostNodes(int depth) const { return trees_ * Min(int64_t{1} << depth, data_.rows); }

void Grower::ChooseCapacities(int64_t histogram_bytes) {
  const int64_t node_bytes = Max<int64_t>(data_.layout.slots, 1) * static_cast<int64_t>(sizeof(Sums));
  const int last = settings_.depth - 1;
  if constexpr (kWithCuda) {
    if (data_.context.OnGpu() && MostNodes(last) * node_bytes > (64 << 20)) {
      histogram_bytes = Min(histogram_bytes, static_cast<int64_t>(gpu::FreeBytes(data_.context.device) / 2));
    }
  }
  // The last level has twice the nodes of the one above, and so two thirds of the memory.
  for (int depth = Max(last - 1, 0); depth <= last; ++depth) {
    const int64_t affordable = histogram_bytes / 3 * (depth == last ? 2 : 1) / node_bytes / 2 * 2;
    capacities_[depth % 2] = Clamp<int64_t>(Min(RoundUp(MostNodes(depth), 2), affordable), 2, kMostBatchNodes);
    histograms_[depth % 2] = {data_.context, Capacity(depth) * data_.layout.slots};
  }
}

void Grower::Follow(const BinnedData& data, double* margins) {
  for (const Page& page : data.pages) followers_.push_back({RowPartition(data, page, trees_, 0), margins});
}

void Grower::StartRound(int32_t round) {
  round_ = round;
  if (settings_.row_sample < 1) device_round_.Upload(&round);
  if (feature_drawn_.size() == 0) return;
  std::vector<uint8_t> drawn(feature_drawn_.size());
  for (int32_t tree = 0; tree < trees_; ++tree) {
    DrawFeatures(RandomStream(settings_.seed, Purpose::kColumnSample, round, tree), growth_.n_features,
                 settings_.column_sample, drawn.data() + int64_t{tree} * growth_.n_features);
  }
  feature_drawn_.Upload(drawn.data());
}

bool Grower::NeedsCount(int depth) const {
  return !data_.context.OnGpu() || MostNodes(depth) > Min(Capacity(depth), kMostUncountedNodes);
}

bool Grower::Waits() const {
  for (int depth = 0; depth < settings_.depth; ++depth) {
    if (NeedsCount(depth)) return true;
  }
  return false;
}

int32_t Grower::LevelLimit(int depth) const {
  if (!NeedsCount(depth)) return static_cast<int32_t>(MostNodes(depth));
  return Download(data_.context, &ledger_.data()->level_size[depth], 1)[0];
}

void Grower::SplitLevel(int depth, int32_t limit, bool parents_kept) const {
  const auto capacity = static_cast<int32_t>(Capacity(depth));
  for (int32_t first = 0; first < limit; first += capacity) {
    const Batch batch{depth,
                      first,
                      Min(capacity, limit - first),
                      data_.layout.slots,
                      histograms_[depth % 2].data(),
                      parents_kept ? histograms_[(depth + 1) % 2].data() : nullptr,
                      limit <= capacity && depth + 1 < settings_.depth};
    builder_.Build(growth_, batch, partitions_);
    search_.SplitNodes(growth_, batch, partitions_[0].View());
  }
}

void Grower::Grow(double* margins) const {
  planter_.Plant(growth_, settings_, device_round_.data(), partitions_);
  for (const Follower& follower : followers_) follower.partition.Reset(growth_, nullptr);
  bool parents_kept = false;
  for (int depth = 0;; ++depth) {
    const int32_t limit = LevelLimit(depth);
    SplitLevel(depth, limit, parents_kept);
    if (limit == 0 || depth + 1 == settings_.depth) {
      for (const RowPartition& partition : partitions_) partition.Finish(growth_, depth, limit, margins);
      for (const Follower& follower : followers_) follower.partition.Finish(growth_, depth, limit, follower.margins);
      return;
    }
    for (const RowPartition& partition : partitions_) partition.Descend(growth_, depth, limit);
    for (const Follower& follower : followers_) follower.partition.Descend(growth_, depth, limit);
    SumAcrossProcesses(data_.context, node_rows_.data(), node_rows_.size());
    parents_kept = limit <= Capacity(depth);
  }
}

std::vector<Sums> Grower::RootHistograms() const {
  planter_.Plant(growth_, settings_, device_round_.data(), partitions_);
  const Buffer<Sums> histograms(data_.context, int64_t{trees_} * data_.layout.slots);
  builder_.Build(growth_, {0, 0, trees_, data_.layout.slots, histograms.data(), nullptr, false}, partitions_);
  return histograms.ToHost();
}

GrownTrees Grower::Collect() const {
  const Ledger ledger = ledger_.ToHost()[0];
  if (ledger.overflowed != 0) {
    Fail("The gradients overflowed in round ", round_ + 1,
         ". Rescale the response or the weights, or lower `learning_rate` or `max_step`.");
  }
  int64_t nodes = 0;
  for (const int32_t size : ledger.level_size) nodes += size;
  return {round_, trees_, Download(data_.context, nodes_.data(), nodes),
          Download(data_.context, sets_.data(), ledger.set_words)};
}

void GrownTrees::AppendTo(const Cuts& cuts, Forest* forest) const {
  if (Max(forest->feature.size() + nodes.size(), forest->sets.size() + sets.size()) > 0x7fffffff) {
    Fail("The model would have more than 2^31 nodes or stored levels. Lower `depth` or `trees`.");
  }
  std::vector<int32_t> queue;
  for (int32_t tree = 0; tree < trees; ++tree) {
    const auto root = static_cast<int32_t>(forest->feature.size());
    forest->root.push_back(root);
    forest->round.push_back(round);
    forest->output.push_back(tree);
    queue.assign(1, tree);
    for (size_t at = 0; at < queue.size(); ++at) {
      const Node& node = nodes[queue[at]];
      const Split& split = node.split;
      const bool is_leaf = split.left == 0;
      const bool has_threshold = !is_leaf && !split.categorical;
      if (split.categorical) {
        forest->sets.insert(forest->sets.end(), sets.begin() + split.bound,
                            sets.begin() + split.bound + split.set_size);
      }
      forest->feature.push_back(is_leaf ? kLeaf : split.feature);
      forest->left.push_back(is_leaf ? 0 : root + static_cast<int32_t>(queue.size()));
      forest->missing_left.push_back(split.missing_left ? 1 : 0);
      forest->threshold.push_back(
          has_threshold ? cuts.lower_bounds[cuts.features[split.feature].first_bin + split.bound] : 0);
      forest->set_end.push_back(static_cast<int32_t>(forest->sets.size()));
      forest->value.push_back(node.value);
      forest->cover.push_back(node.cover);
      forest->gain.push_back(node.gain);
      if (!is_leaf) queue.insert(queue.end(), {split.left, split.left + 1});
    }
  }
}

}  // namespace hb
