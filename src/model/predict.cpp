#include "model/predict.h"

#include <numeric>
#include <optional>

#include "model/add_trees.h"
#include "model/margins.h"
#include "model/mask_scorer.h"
#include "runtime/for_each.h"

namespace hb {
namespace {

template <class T>
Mirror<T> MirrorOf(const Context& context, const std::vector<T>& host) {
  return {context, host.data(), static_cast<int64_t>(host.size())};
}

// A forest in device memory.
struct DeviceForest {
  DeviceForest(const Context& context, const PreparedForest& forest)
      : nodes(MirrorOf(context, forest.nodes)),
        sets(MirrorOf(context, forest.sets)),
        root(MirrorOf(context, forest.root)),
        vectors(MirrorOf(context, forest.leaf_vectors)),
        walker{nodes.data(), sets.data(), root.data(), forest.has_factors} {}

  Mirror<PackedNode> nodes;
  Mirror<int32_t> sets;
  Mirror<int32_t> root;
  Mirror<double> vectors;
  Walker walker;
};

// A CPU thread takes a tile of rows through one tree after another, which keeps both in the cache.
void WalkTiles(const Context& context, const PreparedForest& forest, const Walker& walker, int64_t trees,
               const CsrView& block, double* margins, int64_t stride) {
  constexpr int64_t kTile = 256;
  const int64_t outputs = forest.width > 1 ? 1 : forest.Outputs();  // That threads can take separately.
  RunRanges(context.threads, DivideUp(block.rows, kTile) * outputs, 1, [&](int64_t begin, int64_t end, int /*worker*/) {
    for (int64_t item = begin; item < end; ++item) {
      const int64_t output = item % outputs;
      const int64_t first = item / outputs * kTile;
      const int64_t rows = Min(kTile, block.rows - first);
      const auto add_tree = [&](int64_t tree, double* sums) { walker.AddTree(tree, block, first, rows, sums); };
      if (forest.width > 1) AddEachTree(forest, trees, rows, add_tree, margins + first, stride);
      for (int64_t tree = 0; forest.width == 1 && tree < trees; ++tree) {
        if (forest.output[tree] == output) add_tree(tree, margins + output * stride + first);
      }
    }
  });
}

// The two arrays of a TreesByOutput for the first `trees`, one after the other.
std::vector<int32_t> SortByOutput(const PreparedForest& forest, int64_t trees) {
  std::vector<int32_t> sorted(forest.Outputs() + 1 + trees);
  int32_t* roots = sorted.data() + forest.Outputs() + 1;
  for (int64_t tree = 0; tree < trees; ++tree) ++sorted[forest.output[tree]];
  std::partial_sum(sorted.data(), roots, sorted.data());
  for (int64_t tree = trees - 1; tree >= 0; --tree) roots[--sorted[forest.output[tree]]] = forest.root[tree];
  return sorted;
}

void FindLeaves(const Context& context, const Walker& walker, int64_t trees, const CsrBlock& block, int64_t all_rows,
                int32_t* leaves) {
  const CsrView rows = block.View();
  int32_t* to = leaves + block.first_row;
  ForEach(context, rows.rows * trees, [=] HB_HOST_DEVICE(int64_t item) {
    const int64_t tree = item / rows.rows;
    const int64_t row = item % rows.rows;
    int32_t leaf = 0;
    walker.Walk<1>(tree, rows, row, &leaf);
    to[tree * all_rows + row] = leaf - walker.root[tree] + 1;
  });
}

}  // namespace

void Predict(const Context& context, const PreparedForest& forest, const Source& source, const PredictOptions& options,
             double* out) {
  const Source used = forest.UsedColumns(source);
  const DeviceForest on_device(context, forest);
  const int64_t trees = forest.TreesInRounds(options.rounds);
  const Buffer<int32_t> sorted(context, context.OnGpu() ? SortByOutput(forest, trees) : std::vector<int32_t>());
  RequireMemory(context, 8.0 * static_cast<double>(source.rows * forest.Outputs()), "the predictions");
  const Buffer<double> margins = BaselineMargins(context, forest.baseline, forest.bags, source.rows, options.offsets);
  std::optional<MaskScorer> masks;
  if (MaskScorer::Suits(context, forest, trees, used)) masks.emplace(context, forest, trees, source.rows);
  const int64_t block_entries =
      masks && options.block_entries == 0 ? MaskScorer::BlockEntries(context, used) : options.block_entries;

  ForEachBlock(context, used, 0, source.rows, block_entries, [&](const CsrBlock& block) {
    double* of_block = margins.data() + block.first_row;
    if constexpr (kWithCuda) {
      if (context.OnGpu()) {
        const TreesByOutput by_output{sorted.data(), sorted.data() + forest.Outputs() + 1, forest.Outputs()};
        if (forest.width == 1) return gpu::AddTrees(context, on_device.walker, by_output, block, of_block, source.rows);
        return gpu::AddVectorTrees(context, on_device.walker, by_output, on_device.vectors.data(), forest.width, block,
                                   of_block, source.rows);
      }
    }
    if (masks) return masks->AddTrees(block.View(), of_block, source.rows);
    WalkTiles(context, forest, on_device.walker, trees, block.View(), of_block, source.rows);
  });
  const auto outputs = static_cast<int>(forest.Outputs() / forest.bags);
  if (!options.by_bag) AverageBags(context, margins.data(), forest.bags, source.rows * outputs, margins.data());
  for (int64_t bag = 0; bag < (options.by_bag ? forest.bags : 1); ++bag) {
    InvertLink(context, options.scale, margins.data() + bag * source.rows * outputs, source.rows, outputs,
               out + bag * source.rows * options.scale.Columns(outputs));
  }
}

int64_t PredictedColumns(const PreparedForest& forest, const PredictOptions& options) {
  return options.scale.Columns(forest.Outputs() / forest.bags) * (options.by_bag ? forest.bags : 1);
}

void PredictLeaves(const Context& context, const PreparedForest& forest, const Source& source,
                   const PredictOptions& options, int32_t* out) {
  const Source used = forest.UsedColumns(source);
  const DeviceForest on_device(context, forest);
  const int64_t trees = forest.TreesInRounds(options.rounds);
  RequireMemory(context, 4.0 * static_cast<double>(source.rows * trees), "the leaves");
  const Buffer<int32_t> leaves(context, source.rows * trees, Place::kDeviceIfRoom);
  ForEachBlock(context, used, 0, source.rows, options.block_entries, [&](const CsrBlock& block) {
    FindLeaves(context, on_device.walker, trees, block, source.rows, leaves.data());
  });
  leaves.DownloadTo(out);
}

}  // namespace hb
