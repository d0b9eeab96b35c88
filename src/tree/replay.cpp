#include "tree/replay.h"

#include "runtime/assert.h"
#include "runtime/error.h"
#include "runtime/interrupt.h"
#include "tree/partition.h"

namespace hb {
namespace {

Split SplitOnBins(const Cuts& cuts, const ForestView& forest, int32_t root, int32_t node) {
  if (forest.feature[node] == kLeaf) return {};
  const Feature& feature = cuts.features[forest.feature[node]];
  Split split{};
  split.left = forest.left[node] - root;
  split.feature = forest.feature[node];
  split.missing_symbol = feature.bins;
  split.categorical = feature.categorical;
  split.missing_left = forest.missing_left[node] != 0;
  if (feature.categorical) {
    split.bound = node == 0 ? 0 : forest.set_end[node - 1];
    split.set_size = forest.set_end[node] - split.bound;
    return split;
  }
  split.bound = static_cast<int32_t>(SymbolOf(forest.threshold[node], feature, cuts.lower_bounds.data()));
  if (cuts.lower_bounds[feature.first_bin + split.bound] != forest.threshold[node]) {
    Fail(
        "`init` splits inside a bin of these data, so it was fitted on other rows or bins. Pass the data themselves, "
        "and not the result of hb_data().");
  }
  split.zero_left = feature.zero_bin < split.bound;
  return split;
}

}  // namespace

void AddForest(const BinnedData& data, const ForestView& forest, double* margins) {
  HB_ASSERT(Width(forest) == 1);
  const Context& context = data.context;
  std::vector<RowPartition> partitions;
  for (const Page& page : data.pages) partitions.emplace_back(data, page, 1, 0, false);
  const Mirror<int32_t> sets(context, forest.sets.data, forest.sets.size);
  for (int64_t tree = 0; tree < forest.root.size; ++tree) {
    PollInterrupt();
    const int32_t root = forest.root[tree];
    const int64_t size = (tree + 1 < forest.root.size ? forest.root[tree + 1] : forest.feature.size) - root;
    std::vector<Node> nodes(size);
    std::vector<int> depths(size);
    TreeCounters counters{};
    for (int32_t i = 0; i < size; ++i) {
      nodes[i].split = SplitOnBins(*data.cuts, forest, root, root + i);
      nodes[i].value = forest.value[root + i];
      if (counters.depth_size[depths[i]]++ == 0) counters.depth_begin[depths[i]] = i;
      if (nodes[i].split.left == 0) continue;
      if (depths[i] == kMaxDepth) Fail("`init` has a tree deeper than ", kMaxDepth, ".");
      depths[nodes[i].split.left] = depths[nodes[i].split.left + 1] = depths[i] + 1;
    }
    const Buffer<Node> device_nodes(context, nodes);
    const Buffer<TreeCounters> device_counters(context, &counters, 1);
    Growth growth{};
    growth.trees = 1;
    growth.counters = device_counters.data();
    growth.nodes = device_nodes.data();
    growth.sets = const_cast<int32_t*>(sets.data());  // Routing only reads them.
    const Buffer<double*> of_tree(context, std::vector<double*>{margins + forest.output[tree] * data.rows});
    const int last = Max(depths.back() - 1, 0);
    RowPartition::ForEachWithCells(data, partitions, [&](const RowPartition& partition) {
      partition.Reset(growth, nullptr);
      for (int depth = 0; depth < last; ++depth) partition.Descend(growth, depth, counters.depth_size[depth]);
      partition.AddLeafValues(growth, last, counters.depth_size[last], of_tree.data());
    });
  }
}

}  // namespace hb
