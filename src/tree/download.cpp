#include "tree/download.h"

#include "runtime/assert.h"
#include "runtime/error.h"
#include "runtime/for_each.h"

namespace hb {

TreeDownloader::TreeDownloader(const Context& context, const Growth& growth, int64_t most_set_words)
    : context_(context),
      growth_(growth),
      most_nodes_(growth.most_nodes),
      most_set_words_(most_set_words),
      vector_width_(growth.vectors == nullptr ? 0 : growth.width) {
  const auto bytes = static_cast<int64_t>(most_nodes_ * (sizeof(GrownNode) + vector_width_ * sizeof(double)) +
                                          most_set_words * sizeof(int32_t));
  if (context_.OnGpu() && !context_.distributed) capacity_ = Clamp<int64_t>((int64_t{4} << 20) / bytes, 1, 32);
  nodes_ = {context_, capacity_ * most_nodes_};
  vectors_ = {context_, nodes_.size() * vector_width_};
  if (capacity_ == 1) return;
  counters_ = {context_, capacity_};
  sets_ = {context_, capacity_ * most_set_words};
}

void TreeDownloader::Add(int32_t round) {
  HB_ASSERT(!IsFull());
  last_round_ = round;
  if (held_ == 0) started_ = std::chrono::steady_clock::now();
  const int64_t at = held_++;
  const Growth growth = growth_;
  const bool holds = HoldsCopies();
  auto* counters = reinterpret_cast<int32_t*>(counters_.data() + at);
  GrownNode* nodes = nodes_.data() + at * most_nodes_;
  int32_t* sets = sets_.data() + at * most_set_words_;
  constexpr int64_t kCounterWords = sizeof(TreeCounters) / sizeof(int32_t);
  const int64_t most_nodes = context_.OnGpu() ? most_nodes_ : growth.counters->nodes;
  ForEach(context_, holds ? std::max({most_nodes, most_set_words_, kCounterWords}) : most_nodes,
          [=] HB_HOST_DEVICE(int64_t i) {
            if (holds && i < kCounterWords) counters[i] = reinterpret_cast<const int32_t*>(growth.counters)[i];
            if (holds && i < growth.counters->set_words) sets[i] = growth.sets[i];
            if (i >= growth.counters->nodes) return;
            const Node& node = growth.nodes[i];
            nodes[i] = {node.IsLeaf() ? Split{} : node.split, node.value, node.cover, node.IsLeaf() ? 0 : node.gain};
          });
  double* vectors = vectors_.data() + at * most_nodes_ * vector_width_;
  ForEach(context_, most_nodes * vector_width_, [=] HB_HOST_DEVICE(int64_t i) {
    const int64_t node = i / growth.width;
    if (node < growth.counters->nodes) vectors[i] = growth.vectors[i % growth.width * growth.most_nodes + node];
  });
}

std::vector<GrownTrees> TreeDownloader::Collect() {
  std::vector<GrownTrees> rounds;
  const int64_t held = std::exchange(held_, 0);
  if (held == 0) return rounds;
  const bool in_place = !HoldsCopies();
  const std::vector<TreeCounters> counters = Download(context_, in_place ? growth_.counters : counters_.data(), held);
  const std::vector<GrownNode> nodes =
      Download(context_, nodes_.data(), (held - 1) * most_nodes_ + counters.back().nodes);
  const std::vector<double> vectors =
      Download(context_, vectors_.data(), static_cast<int64_t>(nodes.size()) * vector_width_);
  const std::vector<int32_t> sets = Download(context_, in_place ? growth_.sets : sets_.data(),
                                             (held - 1) * most_set_words_ + counters.back().set_words);
  // An interrupt or a time limit waits for the whole batch, so a batch is sized to take about 20 ms.
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - started_;
  batch_ = static_cast<int64_t>(
      Clamp(0.02 * static_cast<double>(held) / taken.count(), 1.0, static_cast<double>(capacity_)));
  for (int64_t at = 0; at < held; ++at) {
    const auto round = static_cast<int32_t>(last_round_ - (held - 1 - at));
    if (counters[at].overflowed != 0) {
      Fail("The gradients overflowed in round ", round + 1,
           ". Rescale the response or the weights, or lower `learning_rate` or `max_step`.");
    }
    const auto first_node = nodes.begin() + at * most_nodes_;
    const auto first_word = sets.begin() + at * most_set_words_;
    const auto first_value = vectors.begin() + at * most_nodes_ * vector_width_;
    rounds.push_back({round,
                      {first_node, first_node + counters[at].nodes},
                      {first_word, first_word + counters[at].set_words},
                      {first_value, first_value + counters[at].nodes * vector_width_}});
  }
  return rounds;
}

void GrownTrees::AppendTo(const Cuts& cuts, int32_t model, Forest* forest) const {
  if (Max(forest->feature.size() + nodes.size(), forest->sets.size() + sets.size()) > 0x7fffffff) {
    Fail("The model would have more than 2^31 nodes or stored levels. Lower `depth` or `trees`.");
  }
  std::vector<int32_t> queue;
  const auto width = static_cast<int32_t>(Max<size_t>(vectors.size() / nodes.size(), 1));
  const auto trees = static_cast<int32_t>(forest->baseline.size()) / width;
  for (int32_t tree = 0; tree < trees; ++tree) {
    const auto root = static_cast<int32_t>(forest->feature.size());
    forest->root.push_back(root);
    forest->round.push_back(round);
    forest->output.push_back(tree * width);
    queue.assign(1, model * trees + tree);
    for (size_t at = 0; at < queue.size(); ++at) {
      const GrownNode& node = nodes[queue[at]];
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
      const double* values = vectors.empty() ? &node.value : &vectors[int64_t{queue[at]} * width];
      forest->value.insert(forest->value.end(), values, values + width);
      forest->cover.push_back(node.cover);
      forest->gain.push_back(node.gain);
      if (!is_leaf) queue.insert(queue.end(), {split.left, split.left + 1});
    }
  }
}

}  // namespace hb
