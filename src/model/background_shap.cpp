#include "model/background_shap.h"

#include "runtime/error.h"
#include "runtime/for_each.h"
#include "runtime/interrupt.h"

namespace hb {
namespace {

constexpr int kMostForks = 255;

// A split at which the row and the background row part, on a feature that no earlier fork has decided. The walk follows
// first the row, and then the background row.
struct Fork {
  int32_t column;
  int32_t other_child;  // The background row's, or 0 once the walk follows it.
  double weight;        // a! b! / (a + b)!, for the a forks above that follow the row and the b that do not.
  double gained;        // The totals from the leaves below, for a feature that follows the row,
  double lost;          // and for one that follows the background row.
};

// A leaf is reached if its a features are in the coalition and its b are not. So it adds its value times
// (a - 1)! b! / (a + b)! to each of the former, and takes a! (b - 1)! / (a + b)! of it from each of the latter.
struct ExplainRow {
  const PackedNode* nodes;
  const int32_t* sets;
  int32_t root;
  CsrView rows;
  CsrView background;
  int64_t first_other;
  int64_t last_other;
  double* sums;  // Of the tree's output.

  HB_INLINE int32_t ChildOf(const PackedNode& node, const CsrView& block, int64_t row) const {
    return node.left + (node.SendsLeft<false>(block.InFull(row, node.Column()), sets) ? 0 : 1);
  }

  HB_INLINE void Compare(int64_t row, int64_t other, Fork* forks) const {
    int count = 0;
    int own = 0;  // Of the forks, those that follow the row.
    double weight = 1;
    for (int32_t at = root; true;) {
      for (PackedNode node = nodes[at]; !node.IsLeaf(); node = nodes[at]) {
        at = ChildOf(node, rows, row);
        const int32_t other_child = ChildOf(node, background, other);
        if (at == other_child) continue;
        int earlier = 0;
        while (earlier < count && forks[earlier].column != node.Column()) ++earlier;
        if (earlier < count && forks[earlier].other_child == 0) at = other_child;
        if (earlier < count) continue;
        forks[count++] = {node.Column(), other_child, weight, 0, 0};
        weight *= static_cast<double>(++own) / count;
      }
      double gained = own > 0 ? nodes[at].number * weight / own : 0;
      double lost = count > own ? nodes[at].number * weight / (count - own) : 0;
      for (; count > 0 && forks[count - 1].other_child == 0; --count) {
        const Fork& fork = forks[count - 1];
        sums[fork.column * rows.rows + row] += fork.gained - lost;
        gained += fork.gained;
        lost += fork.lost;
      }
      if (count == 0) return;
      Fork& fork = forks[count - 1];
      at = fork.other_child;
      weight = fork.weight * (count - --own) / count;
      fork = {fork.column, 0, fork.weight, gained, lost};
    }
  }

  HB_INLINE void operator()(int64_t row) const {
    Fork forks[kMostForks];
    for (int64_t other = first_other; other < last_other; ++other) Compare(row, other, forks);
  }
};

void CheckDepth(const PreparedForest& forest) {
  std::vector<int32_t> depths(forest.nodes.size());
  for (size_t node = 0; node < depths.size() && forest.columns.size() > kMostForks; ++node) {
    if (depths[node] > kMostForks) Fail("SHAP values with a background need trees of depth ", kMostForks, " or less.");
    const int32_t left = forest.nodes[node].left;
    for (int side = 0; side < 2 && left > 0; ++side) depths[left + side] = Max(depths[left + side], depths[node] + 1);
  }
}

}  // namespace

void BackgroundShap(const Context& context, const PreparedForest& forest, int64_t trees, const CsrView& rows,
                    const CsrView& background, double* out) {
  constexpr int64_t kOthersAtOnce = 64;
  CheckDepth(forest);
  const auto columns = static_cast<int64_t>(forest.columns.size());
  const Mirror<PackedNode> nodes(context, forest.nodes.data(), static_cast<int64_t>(forest.nodes.size()));
  const Mirror<int32_t> sets(context, forest.sets.data(), static_cast<int64_t>(forest.sets.size()));
  const Mirror<double> values(context, rows.values, rows.rows * columns);
  const Mirror<double> others(context, background.values, background.rows * columns);
  const Buffer<double> sums(context, rows.rows * columns * forest.Outputs());
  sums.Zero();
  for (int64_t tree = 0; tree < trees; ++tree) {
    for (int64_t first = 0; first < background.rows; first += kOthersAtOnce) {
      ForEach(context, rows.rows,
              ExplainRow{nodes.data(),
                         sets.data(),
                         forest.root[tree],
                         {rows.rows, nullptr, nullptr, values.data()},
                         {background.rows, nullptr, nullptr, others.data()},
                         first,
                         Min(first + kOthersAtOnce, background.rows),
                         sums.data() + forest.output[tree] * columns * rows.rows},
              16);
      PollInterrupt();
    }
  }
  sums.DownloadTo(out);
  for (int64_t i = 0; i < sums.size(); ++i) out[i] /= static_cast<double>(background.rows);
}

}  // namespace hb
