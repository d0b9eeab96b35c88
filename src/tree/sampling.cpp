#include "tree/sampling.h"

#include "runtime/tally.h"

namespace hb {
namespace {

// Absolute gradients are binned by their exponent and first two bits. An approximate threshold causes no bias, because
// each sampled row is weighted by its actual probability.
constexpr int kSizeShift = 21;
constexpr int64_t kSizeClasses = 1024;

HB_INLINE double MiddleOfClass(int64_t k) {
  return k == 0 ? 0 : BitCast<float>(static_cast<uint32_t>(2 * Min<int64_t>(k, 1019) + 1) << (kSizeShift - 1));
}

// Solves for the threshold c at which the mean of min(|gradient| / c, 1) over the rows equals `sampled_fraction`.
HB_INLINE double SamplingThreshold(const int64_t* counts, double sampled_fraction) {
  double above = 0;
  for (int64_t k = 0; k < kSizeClasses; ++k) above += static_cast<double>(counts[k]);
  const double wanted = sampled_fraction * above;
  double below = 0;
  for (int64_t k = 0; k < kSizeClasses && above > 0; ++k) {
    if (counts[k] == 0) continue;
    if (above < wanted && below <= MiddleOfClass(k) * (wanted - above)) break;
    above -= static_cast<double>(counts[k]);
    below += static_cast<double>(counts[k]) * MiddleOfClass(k);
  }
  return Max(below > 0 ? below / (wanted - above) : 0, 0x1p-160);
}

// A bound that exactly `wanted` features' draws are within. They are distinct, so bisection finds one.
template <class IsWithin>
HB_INLINE uint64_t LastDraw(const Block& team, int32_t features, int32_t wanted, IsWithin is_within) {
  uint64_t bound = uint64_t{1} << 63;
  for (uint64_t step = bound / 2; step > 0; step /= 2) {
    int32_t within = 0;
    for (int32_t j = team.Rank(); j < features; j += team.Size()) within += is_within(j, bound) ? 1 : 0;
    within = team.Reduce(within);
    if (within == wanted) break;
    bound = within < wanted ? bound + step : bound - step;
  }
  return bound;
}

}  // namespace

void DrawTreeColumns(const Context& context, const Growth& growth, const int32_t* round, uint8_t* feature_drawn) {
  if (feature_drawn == nullptr) return;
  const TeamOptions options{0, nullptr, 1 + 1024 / growth.n_features};
  ForEachTeam<Block>(context, growth.trees, options, [=] HB_HOST_DEVICE(const Block& team, int64_t tree) {
    const TreePlan& plan = growth.plans[tree];
    const RandomStream random(plan.seed, Purpose::kColumnSample, *round, plan.output);
    const auto is_within = [&](int32_t j, uint64_t bound) { return random.Bits(j) <= bound; };
    const uint64_t last = LastDraw(team, growth.n_features, plan.tree_features, is_within);
    for (int32_t j = team.Rank(); j < growth.n_features; j += team.Size())
      feature_drawn[tree * growth.n_features + j] = is_within(j, last) ? 1 : 0;
  });
}

void DrawNodeColumns(const Context& context, const Growth& growth, const Batch& batch) {
  if (!growth.samples_in_nodes) return;
  const TeamOptions options{0, nullptr, 1 + 1024 / growth.n_features};
  ForEachTeam<Block>(context, batch.limit, options, [=] HB_HOST_DEVICE(const Block& team, int64_t i) {
    if (i >= batch.Size(growth)) return;
    Node& node = growth.nodes[batch.FirstNode(growth) + i];
    const TreePlan& plan = growth.plans[node.tree];
    if (!node.can_split || plan.node_features == plan.tree_features) return;
    const uint64_t last = LastDraw(team, growth.n_features, plan.node_features, [&](int32_t j, uint64_t bound) {
      return growth.IsDrawn(node.tree, j) && node.DrawOf(j) <= bound;
    });
    if (team.Rank() == 0) node.last_draw = last;
  });
}

RowSampler::RowSampler(const Context& context, const std::vector<TreePlan>& plans) : context_(context) {
  std::vector<RowProbabilities> uniform;
  for (const TreePlan& plan : plans) {
    if (plan.SamplesByGradient()) trees_by_gradient_.push_back(static_cast<int32_t>(uniform.size()));
    uniform.push_back({plan.row_sample, 0});
  }
  probabilities_ = {context, uniform};
  if (!trees_by_gradient_.empty()) size_counts_ = {context, probabilities_.size() * kSizeClasses};
}

const RowProbabilities* RowSampler::ProbabilitiesFor(const Growth& growth) const {
  RowProbabilities* probabilities = probabilities_.data();
  if (trees_by_gradient_.empty()) return probabilities;
  int64_t* counts = size_counts_.data();
  size_counts_.Zero();
  for (const int64_t tree : trees_by_gradient_) {
    const Gradient* gradients = growth.gradients + tree * growth.rows;
    AddTallies(context_, growth.rows, counts + tree * kSizeClasses, kSizeClasses,
               [=] HB_HOST_DEVICE(int64_t row, const Tally& tally) {
                 if (!gradients[row].IsZero())
                   tally.Add(BitCast<uint32_t>(gradients[row].first) << 1 >> (kSizeShift + 1), 1);
               });
  }
  SumAcrossProcesses(context_, counts, size_counts_.size());
  ForEach(context_, growth.trees, [=] HB_HOST_DEVICE(int64_t tree) {
    if (!growth.plans[tree].SamplesByGradient()) return;
    const double fraction = probabilities[tree].fraction;
    const double least = RowProbabilities::kUniformFraction * fraction;
    probabilities[tree].threshold = SamplingThreshold(counts + tree * kSizeClasses, (fraction - least) / (1 - least));
  });
  return probabilities;
}

}  // namespace hb
