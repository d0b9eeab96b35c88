#include "model/shap_plan.h"

#include <cmath>
#include <map>

#include "runtime/error.h"
#include "stats/quadrature.h"

namespace hb::shap {
namespace {

constexpr int kMostDepth = 1024;

int64_t FirstNode(const ForestView& forest, int64_t tree) {
  return tree < forest.root.size ? forest.root[tree] : forest.feature.size;
}

// Where a tree's splits start in the plan. A tree of n nodes has at most (n - 1) / 2.
int64_t FirstSplit(const ForestView& forest, int64_t tree) { return (FirstNode(forest, tree) - tree) / 2; }

// Chooses each output's fixed-point unit, a power of two. One term is at most twice the largest leaf, and must stay
// below 2^51 units. A sum is at most that much per tree, and must stay below 2^63.
std::vector<double> ChooseUnits(const ForestView& forest, int64_t trees) {
  std::vector<double> units(forest.baseline.size, 0x1p-960);
  for (int64_t tree = 0; tree < trees; ++tree) {
    double largest = units[forest.output[tree]];
    for (int64_t node = forest.root[tree], end = FirstNode(forest, tree + 1); node < end; ++node) {
      largest = Max(largest, forest.feature[node] == kLeaf ? std::abs(forest.value[node]) : 0);
    }
    units[forest.output[tree]] = largest;
  }
  for (double& unit : units) unit = std::ldexp(1.0, std::ilogb(unit) - Min(48, 60 - BitWidth(trees)));
  return units;
}

struct TreeSummary {
  double mean = 0;
  int32_t splits = 0;
  int32_t depth = 0;
  int32_t distinct = 0;  // The most features on one path.
};

class TreeWriter {
 public:
  TreeWriter(const ForestView& forest, const std::vector<int32_t>& slots, const Plan& plan)
      : forest_(forest), slots_(slots), plan_(plan), latest_(plan.features.size()) {}

  TreeSummary Write(int64_t tree) {
    splits_ = plan_.splits.data() + FirstSplit(forest_, tree);
    moves_ = plan_.moves.data() + 2 * FirstSplit(forest_, tree);
    room_ = FirstSplit(forest_, tree + 1) - FirstSplit(forest_, tree);
    scale_ = 1 / plan_.unit[forest_.output[tree]];
    summary_ = {};
    const int32_t root = forest_.root[tree];
    summary_.mean = IsLeaf(root) ? forest_.value[root] : Visit(root, -1, 0, 0);
    return summary_;
  }

 private:
  // The last split on a feature along the current path, and the side that the path took.
  struct Turn {
    double path_fraction = 1;
    int16_t depth = -1;
    int8_t side = 0;
  };

  bool IsLeaf(int32_t node) const { return forest_.feature[node] == kLeaf; }

  // If neither child has any cover, each gets half.
  double CoverFraction(int32_t node, int32_t sibling) const {
    if (!std::isfinite(forest_.cover[node]) || !std::isfinite(forest_.cover[sibling])) {
      Fail("SHAP needs the cover of every node, and this model lacks some. Refit it, or import it with its covers.");
    }
    const double own = Max(forest_.cover[node], 0.0) / 2;
    const double both = own + Max(forest_.cover[sibling], 0.0) / 2;
    return both > 0 ? own / both : 0.5;
  }

  // Returns the mean of the leaves below.
  double Visit(int32_t node, int32_t parent, int16_t depth, int32_t distinct) {
    if (summary_.splits == room_) Fail("The model is damaged: two of its nodes have the same child.");
    if (depth == kMostDepth)
      Fail("SHAP needs trees of depth at most ", kMostDepth, ", and this model has a deeper one.");
    const int32_t left = forest_.left[node];
    const int8_t left_side = IsLeaf(left) && !IsLeaf(left + 1) ? -1 : 1;
    const int32_t first = left_side > 0 ? left : left + 1;
    const int32_t second = left_side > 0 ? left + 1 : left;
    const int32_t slot = slots_[forest_.feature[node]];
    const Turn earlier = latest_[slot];
    const double fraction = CoverFraction(first, second);
    PackedNode packed = PackNode(forest_, node);
    packed.feature = (packed.feature & ~PackedNode::kFeatureMask) | slot;
    const auto leaf = [&](int32_t child) { return IsLeaf(child) ? forest_.value[child] * scale_ : 0; };
    const int32_t index = summary_.splits++;
    Split& split = splits_[index];
    split.packed = packed;
    split.fraction = fraction;
    split.path_fraction = earlier.path_fraction;
    split.leaves[0] = leaf(first);
    split.leaves[1] = leaf(second);
    split.parent = parent;
    split.depth = depth;
    split.earlier = earlier.depth;
    split.earlier_side = earlier.side;
    split.left_side = left_side;
    distinct += earlier.depth < 0 ? 1 : 0;
    summary_.distinct = Max(summary_.distinct, distinct);
    summary_.depth = Max(summary_.depth, depth + 1);

    const auto mean_of = [&](int32_t child, MoveKind kind, double child_fraction, int8_t side) {
      if (IsLeaf(child)) return child_fraction * forest_.value[child];
      *moves_++ = {kind, index};
      latest_[slot] = {earlier.path_fraction * child_fraction, depth, side};
      return child_fraction * Visit(child, index, static_cast<int16_t>(depth + 1), distinct);
    };
    double mean = mean_of(first, MoveKind::kEnter, fraction, 1);
    mean += mean_of(second, MoveKind::kCross, 1 - fraction, -1);
    latest_[slot] = earlier;
    *moves_++ = {IsLeaf(first)    ? MoveKind::kVisitLeaves
                 : IsLeaf(second) ? MoveKind::kLeaveOne
                                  : MoveKind::kLeaveBoth,
                 index};
    return mean;
  }

  const ForestView& forest_;
  const std::vector<int32_t>& slots_;
  const Plan& plan_;
  std::vector<Turn> latest_;
  Split* splits_ = nullptr;
  Move* moves_ = nullptr;
  int64_t room_ = 0;
  double scale_ = 1;
  TreeSummary summary_;
};

void AddPasses(const ForestView& forest, const std::vector<TreeSummary>& summaries, Plan* plan) {
  std::map<int, std::vector<QuadraturePoint>> rules;
  for (int64_t tree = 0; tree < static_cast<int64_t>(summaries.size()); ++tree) {
    const TreeSummary& summary = summaries[tree];
    plan->baseline[forest.output[tree]] += summary.mean;
    plan->depth = Max(plan->depth, summary.depth);
    const auto points = static_cast<int>(RoundUp(DivideUp(summary.distinct, 2), kPoints));
    std::vector<QuadraturePoint>& rule = rules[points];
    if (rule.empty()) rule = GaussLegendre(points);
    for (int first = 0; first < points; first += kPoints) {
      Pass pass{{}, {}, FirstSplit(forest, tree), plan->Visits(), summary.splits, forest.output[tree]};
      for (int q = 0; q < kPoints; ++q) {
        pass.at[q] = rule[first + q].at;
        pass.weight[q] = rule[first + q].weight;
      }
      plan->passes.push_back(pass);
    }
  }
}

}  // namespace

Plan MakePlan(int threads, const ForestView& forest, int64_t trees) {
  Plan plan;
  plan.features = FeaturesSplitOn(forest, trees);
  plan.baseline.assign(forest.baseline.data, forest.baseline.data + forest.baseline.size);
  plan.unit = ChooseUnits(forest, trees);
  const int64_t splits = FirstSplit(forest, trees);
  RequireMemory({}, static_cast<double>(splits) * (sizeof(Split) + 2 * sizeof(Move)), "SHAP's copy of the trees");
  plan.splits = {Context{}, splits};
  plan.moves = {Context{}, 2 * splits};

  std::vector<int32_t> slots(forest.levels.size);
  for (size_t slot = 0; slot < plan.features.size(); ++slot) slots[plan.features[slot]] = static_cast<int32_t>(slot);
  std::vector<TreeSummary> summaries(trees);
  RunRanges(threads, trees, DivideUp(2048 * trees, splits + 1), [&](int64_t begin, int64_t end, int /*worker*/) {
    TreeWriter writer(forest, slots, plan);
    for (int64_t tree = begin; tree < end; ++tree) summaries[tree] = writer.Write(tree);
  });
  AddPasses(forest, summaries, &plan);
  return plan;
}

}  // namespace hb::shap
