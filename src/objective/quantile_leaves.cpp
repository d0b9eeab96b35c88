#include "objective/quantile_leaves.h"

#include "runtime/collective.h"
#include "runtime/tally.h"

namespace hb {
namespace {

// Each step from the median adds the mean of the clipped residuals, which converges to Huber's estimate. Friedman
// (2001) takes one step.
constexpr int kHuberSteps = 4;

// A row of one tree. Its weight is its hessian, so a sampled tree's leaves come from its sample.
struct Residual {
  int32_t output;
  int32_t leaf;
  double value;
  float weight;
  Scale scale;

  HB_INLINE int64_t FixedWeight() const { return scale.Quantise({0, weight}).hessian; }
};

// One tree's rows in one page. The arrays of rows start at the page's first.
struct PageResiduals {
  int32_t output;
  const uint32_t* tags;
  const LeafState* nodes;
  const double* labels;
  const double* margins;
  const Gradient* gradients;
};

template <class Visit>
struct ResidualVisitor {
  PageResiduals page;
  Visit visit;

  HB_INLINE void operator()(int64_t row, const Tally& tally) const {
    const uint32_t tag = page.tags[row];
    if ((tag & RowTag::kIdle) != 0) return;
    const LeafState& node = page.nodes[RowTag::NodeOf(tag)];
    visit(
        Residual{page.output, node.leaf, page.labels[row] - page.margins[row], page.gradients[row].second, node.scale},
        tally);
  }
};

// These run for every row. They are functors because the host calls nvcc's lambdas through a function pointer.
struct TallyDigit {
  const Selection* selections;
  int shift;
  int bits;

  HB_INLINE void operator()(const Residual& row, const Tally& tally) const {
    const int digit = selections[row.leaf].DigitOf(row.value, shift, bits);
    if (digit >= 0) tally.Add((int64_t{row.leaf} << bits) + digit, row.FixedWeight());
  }
};

struct FindNext {
  const Selection* selections;
  uint64_t* next_keys;

  HB_INLINE void operator()(const Residual& row, const Tally& /*tally*/) const {
    AtomicMax(next_keys + row.leaf, selections[row.leaf].NextKeyOf(row.value));
  }
};

struct TallyClipped {
  const LeafState* nodes;
  const double* deltas;

  HB_INLINE void operator()(const Residual& row, const Tally& tally) const {
    const double delta = deltas[row.output];
    const double clipped = Clamp(row.value - nodes[row.leaf].value, -delta, delta);
    tally.Add(row.leaf, row.scale.Quantise({static_cast<float>(row.weight * clipped), row.weight}).gradient);
  }
};

// A pass over the sampled rows of every tree, which fills the first `slots` tallies.
struct Pass {
  const Context& context;
  const GrownLeaves& leaves;
  TargetView y;
  int64_t* tallies;

  // `column` counts the outputs of all the bags.
  PageResiduals ResidualsOf(const PageTags& page, int32_t column) const {
    PageResiduals residuals{};
    residuals.output = column % leaves.outputs;
    residuals.tags = page.tags + column / leaves.width * page.rows;
    residuals.nodes = leaves.nodes + column % leaves.width * leaves.most_nodes;
    residuals.labels = y.OfOutput(residuals.output).labels + page.first_row;
    residuals.margins = leaves.margins + column * leaves.rows + page.first_row;
    residuals.gradients = leaves.gradients + column * leaves.rows + page.first_row;
    return residuals;
  }

  template <class Visit>
  void Run(int64_t slots, Visit visit) const {
    if (slots > 0) ZeroBytes(context, tallies, slots * sizeof(int64_t));
    for (const PageTags& page : leaves.pages) {
      for (int32_t column = 0; column < leaves.trees * leaves.width; ++column) {
        AddTallies(context, page.rows, tallies, slots, ResidualVisitor<Visit>{ResidualsOf(page, column), visit});
      }
    }
    SumAcrossProcesses(context, tallies, slots);
  }
};

// Calls visit(id, leaf) for each leaf that has rows.
template <class Visit>
void ForEachLeaf(const Context& context, LeafState* nodes, int64_t most_nodes, Visit visit) {
  const auto if_leaf = [=] HB_HOST_DEVICE(int64_t id) {
    if (nodes[id].is_fitted) visit(id, nodes[id]);
  };
  ForEach(context, most_nodes, if_leaf, 256);
}

// Wide digits take fewer passes, but more tallies to clear and search.
int DigitBits(int64_t rows_in_all_trees, int64_t most_nodes) {
  if (most_nodes > (1 << 20)) return 1;
  return most_nodes > (1 << 14) || rows_in_all_trees < 32 * most_nodes ? 4 : 8;
}

}  // namespace

QuantileLeafFitter::QuantileLeafFitter(const Context& context, TargetView y, const double* probs, const double* deltas,
                                       int64_t rows_in_all_trees, int64_t most_nodes)
    : context_(context),
      targets_(y),
      probs_(probs),
      deltas_(deltas),
      digit_bits_(DigitBits(rows_in_all_trees, most_nodes)),
      selections_(context, most_nodes),
      tallies_(context, most_nodes << digit_bits_),
      next_keys_(context, most_nodes) {}

void QuantileLeafFitter::Fit(const GrownLeaves& leaves) const {
  const int64_t nodes = selections_.size();
  const int bits = digit_bits_;
  const double* probs = probs_;
  const double* deltas = deltas_;
  Selection* selections = selections_.data();
  int64_t* tallies = tallies_.data();
  uint64_t* next_keys = next_keys_.data();
  const Pass pass{context_, leaves, targets_, tallies};

  ForEachLeaf(context_, leaves.nodes, nodes, [=] HB_HOST_DEVICE(int64_t id, const LeafState& leaf) {
    selections[id] = Selection::Of(probs[leaf.output], leaf.sums.hessian);
  });
  for (int shift = 64 - bits; shift >= 0; shift -= bits) {
    pass.Run(tallies_.size(), TallyDigit{selections, shift, bits});
    ForEachLeaf(context_, leaves.nodes, nodes, [=] HB_HOST_DEVICE(int64_t id, const LeafState& /*leaf*/) {
      selections[id].Choose(tallies + (id << bits), bits);
    });
  }
  next_keys_.Zero();
  pass.Run(0, FindNext{selections, next_keys});
  MaxAcrossProcesses(context_, next_keys, nodes);
  ForEachLeaf(context_, leaves.nodes, nodes, [=] HB_HOST_DEVICE(int64_t id, LeafState & leaf) {
    leaf.value = selections[id].Quantile(next_keys[id]);
  });

  for (int step = 0; deltas_ != nullptr && step < kHuberSteps; ++step) {
    pass.Run(nodes, TallyClipped{leaves.nodes, deltas_});
    const bool is_last = step + 1 == kHuberSteps;
    ForEachLeaf(context_, leaves.nodes, nodes, [=] HB_HOST_DEVICE(int64_t id, LeafState & leaf) {
      leaf.value += static_cast<double>(tallies[id]) / leaf.scale.gradient / leaf.cover;
      // The steps fall a little short, so boosting would settle short of the optimum too. Once the leaf's rows are
      // near it, with a smaller gradient than the steps reached, take a gradient step from where they are.
      const auto gradient = static_cast<double>(leaf.sums.gradient);
      if (is_last && std::fabs(leaf.value) < deltas[leaf.output] &&
          std::fabs(gradient) < std::fabs(static_cast<double>(tallies[id]))) {
        leaf.value = 0 - gradient / leaf.scale.gradient / leaf.cover;
      }
    });
  }
}

}  // namespace hb
