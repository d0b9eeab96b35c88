#include "model/mask_tile.h"

#include "model/add_trees.h"
#include "runtime/vectorised.h"

namespace hb {
namespace {

// Rows [first, first + count) of a block, and one thread's masks for them.
struct Tile {
  const MaskPlan& plan;
  const CsrView& block;
  int64_t first;
  int64_t count;
  RowMask* conditions;
  RowMask* from;  // For each leaf of the current tree, the rows that reach it or a later one.

  void FindConditions() const {
    if (!block.IsFull()) MarkStoredEntries();
    for (size_t j = 0; j < plan.columns.size(); ++j) {
      const MaskPlan::Column& column = plan.columns[j];
      if (column.feature.bins == 0) continue;
      if (block.IsFull()) {
        MarkValues(column, block.values + j * block.rows + first);
      } else {
        MarkAbsentEntries(column);
      }
      if (!column.feature.categorical) AccumulateBins(column);
    }
    for (const MaskPlan::LevelSet& set : plan.level_sets) {
      RowMask rows{};
      for (int64_t k = set.begin; k < set.end; ++k) rows.words |= conditions[plan.members[k]].words;
      conditions[set.mask].words = rows.words ^ (set.is_complement ? ~uint64_t{0} : 0);
    }
  }

  void MarkValues(const MaskPlan::Column& column, const double* values) const {
    RowMask* bins = conditions + column.first_mask;
    for (int32_t bin = 0; bin <= column.feature.bins; ++bin) bins[bin] = RowMask{};
    uint32_t symbols[kMaskRows];
    column.index.FindSymbols(values, count, column.feature, plan.lower_bounds.data(), symbols);
    const auto rows = static_cast<uint32_t>(count);
    for (uint32_t row = 0; row < rows; ++row) bins[symbols[row]].AddRow(row);
  }

  void MarkStoredEntries() const {
    std::fill_n(conditions, plan.masks, RowMask{});
    for (uint32_t row = 0; row < count; ++row) {
      for (int64_t entry = block.offsets[first + row]; entry < block.offsets[first + row + 1]; ++entry) {
        const MaskPlan::Column& column = plan.columns[block.indices[entry]];
        if (column.feature.bins > 0) MaskOf(column, block.values[entry]).AddRow(row);
      }
    }
  }

  void MarkAbsentEntries(const MaskPlan::Column& column) const {
    RowMask stored{};
    for (int32_t bin = 0; bin <= column.feature.bins; ++bin) stored.words |= conditions[column.first_mask + bin].words;
    MaskOf(column, block.absent).words |= ~stored.words;
  }

  RowMask& MaskOf(const MaskPlan::Column& column, double value) const {
    return conditions[column.first_mask + column.index.FindSymbol(value, column.feature, plan.lower_bounds.data())];
  }

  // Turns the rows in each bin into the rows that the bin's lower bound sends right.
  void AccumulateBins(const MaskPlan::Column& column) const {
    RowMask* bins = conditions + column.first_mask;
    const uint8_t* missing_right = plan.missing_right.data() + column.feature.first_bin;
    const RowMask missing = bins[column.feature.bins];
    RowMask above{};
    for (int32_t bin = column.feature.bins - 1; bin > 0; --bin) {
      above.words |= bins[bin].words;
      bins[bin].words = above.words | (missing.words & -uint64_t{missing_right[bin]});
    }
  }

  void AddTree(const MaskPlan::Tree& tree, double* sums) const {
    const int32_t leaves = tree.leaves;
    RowMask* const masks = from;
    const RowMask* const sent_right = conditions;
    masks[0].words = ~RowMask{}.words;
    masks[leaves] = RowMask{};
    const MaskPlan::Split* splits = plan.splits.data() + tree.first_split;
    for (int32_t k = 0; k < leaves - 1; ++k) {
      const MaskPlan::Split split = splits[k];
      masks[split.middle].words =
          masks[split.end].words | (masks[split.first].words & sent_right[split.condition].words);
    }

    const double* values = plan.values.data() + tree.first_value;
    const int64_t rows = count;
    RowMask codes[16];
    const auto* bytes = reinterpret_cast<const uint8_t*>(codes);
    FindCodeBytes(leaves, 0, codes);
    if (leaves <= 256) {
      for (int64_t i = 0; i < rows; ++i) sums[i] += values[bytes[i]];
    } else {
      FindCodeBytes(leaves, 8, codes + 8);
      for (int64_t i = 0; i < rows; ++i) sums[i] += values[bytes[i] | bytes[kMaskRows + i] << 8];
    }
  }

  // Eight bits of each row's Gray code. Bit b changes at the leaves that are odd multiples of 2^b.
  void FindCodeBytes(int32_t leaves, int first_bit, RowMask* bytes) const {
    for (int b = 0; b < 8; ++b) {
      const int32_t step = 1 << (first_bit + b);
      RowMask bit{};
      for (int32_t leaf = step; leaf < leaves; leaf += 2 * step) bit.words ^= from[leaf].words;
      bytes[b] = bit;
    }
    TransposeToBytes(bytes);
  }
};

}  // namespace

void AddTreesWithMasks(const PreparedForest& forest, int64_t trees, const CsrView& block, int64_t first, int64_t count,
                       RowMask* scratch, double* margins, int64_t stride) {
  const MaskPlan& plan = forest.Masks();
  const Walker walker = HostWalker(forest);
  const Tile tile{plan, block, first, count, scratch, scratch + plan.masks};
  WithWidestVectors<512>([&] { tile.FindConditions(); });
  const auto add_numbers = [&](int64_t tree, double* sums) {
    if (plan.trees[tree].leaves == 0) return walker.AddTree(tree, block, first, count, sums);
    WithWidestVectors<512>([&] { tile.AddTree(plan.trees[tree], sums); });
  };
  AddEachTree(forest, trees, count, add_numbers, margins, stride);
}

}  // namespace hb
