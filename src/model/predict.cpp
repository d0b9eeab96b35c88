#include "model/predict.h"

#include "data/csr.h"
#include "objective/link.h"
#include "runtime/error.h"
#include "runtime/team.h"

namespace hb {
namespace {

// All that a walk needs of a node, in one load.
struct alignas(16) Step {
  static constexpr uint32_t kMissingLeft = 1U << 31;
  static constexpr uint32_t kFactor = 1U << 30;
  static constexpr uint32_t kBitmap = 1U << 29;
  static constexpr uint32_t kFeatureMask = kBitmap - 1;

  double number;     // A threshold, a leaf's value, or the bits of a set's size and start.
  uint32_t feature;  // With the flags above.
  int32_t left;      // 0 in a leaf.
};

HB_INLINE Step MakeStep(const ForestView& forest, int64_t node) {
  const int32_t feature = forest.feature[node];
  if (feature == kLeaf) return {forest.value[node], 0, 0};
  const uint32_t flagged = feature | (forest.missing_left[node] != 0 ? Step::kMissingLeft : 0);
  const int32_t levels = forest.levels[feature];
  if (levels < 0) return {forest.threshold[node], flagged, forest.left[node]};
  const uint64_t begin = node == 0 ? 0 : forest.set_end[node - 1];
  return {BitCast<double>((forest.set_end[node] - begin) << 32 | begin),
          flagged | Step::kFactor | (UsesBitmap(levels) ? Step::kBitmap : 0), forest.left[node]};
}

struct Walker {
  ForestView forest;
  const Step* steps;  // Null when so few rows are asked for that packing the nodes would cost more than it saves.

  HB_INLINE Step At(int32_t node) const { return steps != nullptr ? steps[node] : MakeStep(forest, node); }

  HB_INLINE bool GoesLeft(const Step& step, double value) const {
    if (IsMissing(value)) return (step.feature & Step::kMissingLeft) != 0;
    if ((step.feature & Step::kFactor) == 0) return value < step.number;
    const auto set = BitCast<uint64_t>(step.number);
    return SetContains(forest.sets.data + (set & 0xffffffff), static_cast<int32_t>(set >> 32),
                       (step.feature & Step::kBitmap) != 0, static_cast<int32_t>(value));
  }

  HB_INLINE int32_t Leaf(int64_t tree, const CsrView& block, int64_t row, double* value) const {
    int32_t node = forest.root[tree];
    Step step = At(node);
    while (step.left != 0) {
      const double x = block.At(row, static_cast<int32_t>(step.feature & Step::kFeatureMask));
      node = step.left + static_cast<int32_t>(!GoesLeft(step, x));
      step = At(node);
    }
    *value = step.number;
    return node;
  }
};

Buffer<Step> PackSteps(const Context& context, const ForestView& forest) {
  Buffer<Step> steps(context, forest.feature.size);
  Step* to = steps.data();
  ForEach(context, steps.size(), [=] HB_HOST_DEVICE(int64_t i) { to[i] = MakeStep(forest, i); });
  return steps;
}

// A checked forest, where the device can walk it.
class DeviceForest {
 public:
  DeviceForest(const Context& context, const ForestView& forest, const Source& source) : walker_{forest, nullptr} {
    CheckForest(forest);
    if (source.Columns() != forest.levels.size || forest.levels.size > Step::kFeatureMask) {
      Fail("The model has ", forest.levels.size, " features, but the data have ", source.Columns(), " columns.");
    }
    for (int32_t j = 0; j < source.Columns(); ++j) {
      if (source.Levels(j) != forest.levels[j]) Fail("The model is damaged: its trees and columns disagree on levels.");
    }
    walker_.forest.cover = walker_.forest.gain = {};
    ForEachArray(
        [&](const char* /*name*/, auto& array) {
          const auto bytes = static_cast<int64_t>(array.size * sizeof(*array.data));
          mirrors_.emplace_back(context, reinterpret_cast<const uint8_t*>(array.data), bytes);
          array.data = reinterpret_cast<decltype(array.data)>(mirrors_.back().data());
        },
        walker_.forest);
    if (source.rows * forest.root.size < forest.feature.size) return;
    steps_ = PackSteps(context, walker_.forest);
    walker_.steps = steps_.data();
  }

  const Walker& View() const { return walker_; }

 private:
  Walker walker_;
  std::vector<Mirror<uint8_t>> mirrors_;
  Buffer<Step> steps_;
};

// A team takes a tile of rows through one tree after another, which keeps both in the cache.
void AddTrees(const Context& context, const Walker& walker, int64_t trees, const CsrBlock& block, int64_t all_rows,
              const double* offsets, double* margins) {
  const int64_t tile = context.OnGpu() ? kTeamBlockThreads : 128;
  const int64_t outputs = walker.forest.baseline.size;
  const CsrView rows = block.View();
  const int64_t first_row = block.first_row;
  const TeamOptions options{tile * static_cast<int64_t>(sizeof(double))};
  ForEachTeam<Block>(context, DivideUp(rows.rows, tile) * outputs, options,
                     [=] HB_HOST_DEVICE(const Block& team, int64_t item) {
                       const int64_t output = item % outputs;
                       const int64_t first = item / outputs * tile;
                       const int64_t count = Min(tile, rows.rows - first);
                       const int64_t at = output * all_rows + first_row + first;
                       auto* sums = team.Scratch<double>();
                       for (int64_t i = team.Rank(); i < count; i += team.Size()) {
                         sums[i] = walker.forest.baseline[output] + (offsets == nullptr ? 0 : offsets[at + i]);
                       }
                       for (int64_t tree = 0; tree < trees; ++tree) {
                         if (walker.forest.output[tree] != output) continue;
                         for (int64_t i = team.Rank(); i < count; i += team.Size()) {
                           double value = 0;
                           walker.Leaf(tree, rows, first + i, &value);
                           sums[i] += value;
                         }
                       }
                       for (int64_t i = team.Rank(); i < count; i += team.Size()) margins[at + i] = sums[i];
                     });
}

void FindLeaves(const Context& context, const Walker& walker, int64_t trees, const CsrBlock& block, int64_t all_rows,
                int32_t* leaves) {
  const CsrView rows = block.View();
  int32_t* to = leaves + block.first_row;
  ForEach(context, rows.rows * trees, [=] HB_HOST_DEVICE(int64_t item) {
    const int64_t tree = item / rows.rows;
    const int64_t row = item % rows.rows;
    double value = 0;
    to[tree * all_rows + row] = walker.Leaf(tree, rows, row, &value) - walker.forest.root[tree] + 1;
  });
}

}  // namespace

int64_t TreesInRounds(const ForestView& forest, int32_t rounds) {
  return std::lower_bound(forest.round.data, forest.round.data + forest.round.size, rounds) - forest.round.data;
}

void Predict(const Context& context, const ForestView& forest, const Source& source, const PredictOptions& options,
             double* out) {
  const DeviceForest on_device(context, forest, source);
  const int64_t trees = TreesInRounds(forest, options.rounds);
  const Buffer<double> margins(context, source.rows * forest.baseline.size);
  const Mirror<double> offsets(context, options.offsets, margins.size());
  ForEachBlock(context, source, 0, source.rows, options.block_entries, [&](const CsrBlock& block) {
    AddTrees(context, on_device.View(), trees, block, source.rows, offsets.data(), margins.data());
  });
  InvertLink(context, options.link, margins.data(), source.rows, static_cast<int>(forest.baseline.size));
  margins.DownloadTo(out);
}

void PredictLeaves(const Context& context, const ForestView& forest, const Source& source,
                   const PredictOptions& options, int32_t* out) {
  const DeviceForest on_device(context, forest, source);
  const int64_t trees = TreesInRounds(forest, options.rounds);
  const Buffer<int32_t> leaves(context, source.rows * trees);
  ForEachBlock(context, source, 0, source.rows, options.block_entries, [&](const CsrBlock& block) {
    FindLeaves(context, on_device.View(), trees, block, source.rows, leaves.data());
  });
  leaves.DownloadTo(out);
}

}  // namespace hb
