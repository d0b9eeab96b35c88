#include "train/renew_leaves.h"

#include "data/row_tag.h"
#include "model/add_trees.h"
#include "model/margins.h"
#include "objective/bags.h"
#include "runtime/interrupt.h"
#include "tree/refit.h"

namespace hb {
namespace {

double Blend(double old, double renewed, double keep) { return keep * old + (1 - keep) * renewed; }

// It leaves 31 bits for the number of rows.
Scale ScaleFor(const Gradient* gradients, int64_t rows) {
  Gradient largest{0, 0};
  for (int64_t row = 0; row < rows; ++row)
    largest = {Max(largest.first, std::fabs(gradients[row].first)), Max(largest.second, gradients[row].second)};
  const auto power = [](double value) {
    return static_cast<float>(PowerOfTwo(Clamp(30 - Exponent(value), -120, 120)));
  };
  return {power(largest.first), power(largest.second)};
}

// One round's trees. Their nodes count from the first tree's root, and have a state for each of a tree's outputs.
class Round {
 public:
  Round(const PreparedForest& splits, const BoostSettings& settings, int64_t round, int64_t rows)
      : splits_(splits),
        settings_(settings),
        width_(splits.width),
        trees_(splits.Outputs() / width_),
        first_tree_(round * trees_),
        first_node_(splits.root[first_tree_]),
        nodes_(splits.EndOfTree(first_tree_ + trees_ - 1) - first_node_),
        rows_(rows),
        tags_(trees_ * rows),
        states_(nodes_ * width_) {}

  void FindLeaves(const Context& host, const std::vector<CsrBlock>& blocks) {
    const Walker walker = HostWalker(splits_);
    for (const CsrBlock& block : blocks) {
      RunRanges(host.threads, trees_ * block.rows, 4096, [&](int64_t begin, int64_t end, int /*worker*/) {
        for (int64_t item = begin; item < end; ++item) {
          int32_t leaf = 0;
          walker.Walk<1>(first_tree_ + item / block.rows, block.View(), item % block.rows, &leaf);
          tags_[item / block.rows * rows_ + block.first_row + item % block.rows] = RowTag::Of(leaf - first_node_, 0);
        }
      });
    }
  }

  void FitLeaves(const Context& host, const Objective& loss, const Gradient* gradients, const double* margins) {
    RunTasks(host.threads, trees_ * width_, [&](int64_t column, int /*worker*/) { AddUp(column, gradients); });
    const std::unique_ptr<LeafFitter> fitter = loss.MakeLeafFitter(trees_ * width_ * rows_, nodes_ * width_);
    if (fitter != nullptr) {
      fitter->Fit({static_cast<int32_t>(trees_),
                   settings_.options.outputs,
                   static_cast<int32_t>(width_),
                   nodes_,
                   rows_,
                   {{0, rows_, tags_.data()}},
                   gradients,
                   margins,
                   states_.data()});
    }
    for (int64_t column = 0; column < trees_ * width_; ++column) Settle(column, fitter != nullptr);
  }

  void Store(double keep, Forest* forest, double* margins) const {
    for (int64_t node = 0; node < nodes_; ++node) {
      double cover = 0;
      for (int64_t k = 0; k < width_; ++k) {
        double& value = forest->value[(first_node_ + node) * width_ + k];
        value = Blend(value, states_[k * nodes_ + node].value, keep);
        cover += states_[k * nodes_ + node].cover / static_cast<double>(width_);
      }
      forest->cover[first_node_ + node] = Blend(forest->cover[first_node_ + node], cover, keep);
    }
    for (int64_t column = 0; column < trees_ * width_; ++column) {
      for (int64_t row = 0; row < rows_; ++row)
        margins[column * rows_ + row] += forest->value[(first_node_ + LeafOf(column, row)) * width_ + column % width_];
    }
  }

 private:
  int32_t LeafOf(int64_t column, int64_t row) const { return RowTag::NodeOf(tags_[column / width_ * rows_ + row]); }
  LeafState* StatesOf(int64_t column) { return &states_[column % width_ * nodes_]; }
  int32_t RootOf(int64_t column) const { return splits_.root[first_tree_ + column / width_] - first_node_; }
  int32_t EndOf(int64_t column) const { return splits_.EndOfTree(first_tree_ + column / width_) - first_node_; }
  const PackedNode& NodeAt(int32_t node) const { return splits_.nodes[first_node_ + node]; }

  void AddUp(int64_t column, const Gradient* all_gradients) {
    const Gradient* gradients = all_gradients + column * rows_;
    const Scale scale = ScaleFor(gradients, rows_);
    LeafState* states = StatesOf(column);
    for (int64_t row = 0; row < rows_; ++row) states[LeafOf(column, row)].sums += scale.Quantise(gradients[row]);
    for (int32_t node = EndOf(column) - 1; node >= RootOf(column); --node) {
      LeafState& state = states[node];
      const int32_t left = NodeAt(node).left - first_node_;
      if (!NodeAt(node).IsLeaf()) state.sums = states[left].sums + states[left + 1].sums;
      state.leaf = static_cast<int32_t>(column % width_ * nodes_ + node);
      state.output = static_cast<int32_t>(column % settings_.options.outputs);
      state.scale = scale;
      state.cover = static_cast<double>(state.sums.hessian) / scale.hessian;
      state.is_fitted = NodeAt(node).IsLeaf() && !state.sums.IsEmpty();
    }
  }

  // The values are found as in training. A node that no row reaches takes its parent's.
  void Settle(int64_t column, bool has_fitter) {
    LeafState* states = StatesOf(column);
    const int32_t root = RootOf(column);
    const TreeSettings& tree = settings_.tree;
    const SplitRule rule = SplitRule::From(tree, states[root].scale, states[root].scale.gradient);
    for (int32_t node = EndOf(column) - 1; node >= root; --node) {
      LeafState& state = states[node];
      if (!NodeAt(node).IsLeaf() && (has_fitter || width_ > 1) && !state.sums.IsEmpty()) {
        state.value = MeanOfChildren(state, states + NodeAt(node).left - first_node_);
      } else if (has_fitter) {
        state.value = Clamp(state.value, -tree.max_step, tree.max_step) * tree.learning_rate;
      } else {
        state.value = rule.LeafValue(rule.NewtonStep(state.sums, Bounds::None()));
      }
    }
    std::vector<NodeEstimate> estimates(EndOf(column) - root, {states[root].value, Bounds::None()});
    for (int32_t node = root; node < EndOf(column); ++node) {
      if (NodeAt(node).IsLeaf()) continue;
      const int32_t left = NodeAt(node).left - first_node_;
      for (LeafState* child : {states + left, states + left + 1}) {
        if (child->sums.IsEmpty()) child->value = estimates[node - root].raw;
      }
      SettleChildren(rule, DirectionOf(NodeAt(node)), states[node], estimates[node - root], states + left,
                     &estimates[left - root]);
    }
  }

  // A threshold below every number only sets the missing values apart.
  int DirectionOf(const PackedNode& node) const {
    const auto& monotone = settings_.constraints.monotone;
    if (monotone.empty() || node.IsOnFactor() || node.number == -kInfinity) return 0;
    return monotone[splits_.columns[node.Column()]];
  }

  const PreparedForest& splits_;
  const BoostSettings& settings_;
  int64_t width_;
  int64_t trees_;
  int64_t first_tree_;
  int32_t first_node_;
  int64_t nodes_;
  int64_t rows_;
  std::vector<uint32_t> tags_;
  std::vector<LeafState> states_;
};

// Every round walks the rows, so their blocks are kept.
std::vector<CsrBlock> ReadBlocks(const Context& host, const Source& source) {
  std::vector<CsrBlock> blocks;
  const auto copy = [&](const auto& buffer) {
    return std::decay_t<decltype(buffer)>(host, buffer.data(), buffer.size());
  };
  ForEachBlock(host, source, 0, source.rows, 0, [&](const CsrBlock& block) {
    blocks.push_back({block.first_row, block.rows, block.columns, block.absent, copy(block.offsets),
                      copy(block.indices), copy(block.values)});
  });
  return blocks;
}

}  // namespace

void RenewLeaves(const Context& host, const Source& source, const TargetArrays& arrays, const BoostSettings& settings,
                 double keep, Forest* forest, std::vector<double>* parameters) {
  const PreparedForest splits(ViewOf(*forest));
  for (int64_t tree = 0; tree < splits.Trees(); ++tree) {
    if (splits.output[tree] != tree * splits.width % splits.Outputs())
      Fail("The model is damaged: its trees are not in the order of their outputs.");
  }
  const std::vector<CsrBlock> blocks = ReadBlocks(host, splits.UsedColumns(source));
  const Targets targets(host, arrays, settings.options.outputs);
  const std::unique_ptr<Objective> loss =
      MakeBagged(host, settings.objective, targets, settings.options, forest->bags, arrays.units);
  BoostSettings own = settings;
  if (own.tree.max_step == kInfinity) own.tree.max_step = loss->StepLimit();

  auto parameter = parameters->begin();
  const auto record_parameters = [&] {
    for (const double renewed : loss->Parameters()) {
      if (parameter == parameters->end()) return;
      *parameter = Blend(*parameter, renewed, keep);
      ++parameter;
    }
  };
  const std::vector<double> baseline = loss->Baseline();
  for (size_t k = 0; k < baseline.size(); ++k) forest->baseline[k] = Blend(forest->baseline[k], baseline[k], keep);
  record_parameters();

  const Buffer<double> margins = BaselineMargins(host, forest->baseline, forest->bags, arrays.rows, arrays.offsets);
  std::vector<Gradient> gradients(margins.size());
  for (int32_t number = 0; number < splits.Trees() * splits.width / splits.Outputs(); ++number) {
    PollInterrupt();
    loss->BeforeRound(margins.data());
    loss->StartRound(number);
    loss->Gradients(margins.data(), gradients.data());
    Round round(splits, own, number, arrays.rows);
    round.FindLeaves(host, blocks);
    round.FitLeaves(host, *loss, gradients.data(), margins.data());
    round.Store(keep, forest, margins.data());
    if (SplitTally* tally = loss->WantedSplitTally()) tally->CountAsSignal();
    loss->AfterRound(margins.data());
    record_parameters();
  }
  CheckForest(ViewOf(*forest));
}

}  // namespace hb
