#include "tree/roots.h"

#include <numeric>

#include "runtime/collective.h"
#include "runtime/random.h"
#include "runtime/tally.h"

namespace hb {
namespace {

// A float's exponent field has this many values. The last marks infinity and NaN, and a value is below 2^(field - 126).
constexpr int kExponents = 256;
constexpr int kCounters = 2 * kExponents;

HB_INLINE int ExponentField(float value) { return static_cast<int>((BitCast<uint32_t>(value) >> 23) & 0xff); }

// One launch, where clearing each array would take three.
void ClearForRound(const Context& context, const Growth& growth, int64_t* exponent_counts, RootTotals* totals) {
  static_assert(kCounters > kMaxDepth);
  ForEach(context, int64_t{growth.trees} * kCounters, [=] HB_HOST_DEVICE(int64_t i) {
    exponent_counts[i] = 0;
    if (i < growth.trees) totals[i] = {};
    TreeCounters& counters = *growth.counters;
    if (i <= kMaxDepth) counters.depth_begin[i] = counters.depth_size[i] = 0;
    if (i == 0) counters.nodes = counters.set_words = counters.overflowed = 0;
  });
}

// Compiled separately for fits that do not sample, because the draws need 50% more registers.
template <bool kSamples>
struct SampleAndCountExponents {
  static constexpr int kAhead = 8;  // Rows that a thread loads before it counts any.
  // Most rows have one of a few exponents, and additions to one counter take turns. One more counter takes the zeros.
  static constexpr int kCopies = 4;
  static constexpr int kOwnCounters = (kCounters + 1) * kCopies;

  Growth growth;
  const RowProbabilities* probabilities;
  const int32_t* round;
  int64_t* exponent_counts;
  int64_t tile;

  HB_INLINE static Gradient Sampled(Gradient gradient, RowProbabilities probabilities, double draw) {
    const double probability = probabilities.Of(gradient);
    if (draw >= probability) return {0, 0};
    if (probabilities.threshold == 0) return gradient;
    return Gradient::From(gradient.first / probability, gradient.second / probability);
  }

  HB_INLINE void operator()(const Block& team, int64_t item) const {
    const int64_t tiles = DivideUp(growth.rows, tile);
    const int64_t tree = item / tiles;
    const int64_t begin = item % tiles * tile;
    const auto rows = static_cast<int>(Min(growth.rows - begin, tile));
    auto* counts = team.Scratch<uint32_t>();
    for (int i = team.Rank(); i < kOwnCounters; i += team.Size()) counts[i] = 0;
    team.Sync();
    const RandomStream random(growth.plans[tree].seed, Purpose::kRowSample, *round, growth.plans[tree].output);
    const RowProbabilities of_tree = probabilities[tree];
    Gradient* gradients = growth.gradients + tree * growth.rows + begin;
    for (int first = team.Rank(); first < rows; first += kAhead * team.Size()) {
      Gradient loaded[kAhead];
      for (int k = 0; k < kAhead; ++k)
        loaded[k] = first + k * team.Size() < rows ? gradients[first + k * team.Size()] : Gradient{};
      for (int k = 0; k < kAhead; ++k) {
        const int row = first + k * team.Size();
        Gradient gradient = loaded[k];
        if (kSamples && of_tree.fraction < 1 && row < rows)
          gradients[row] = gradient = Sampled(gradient, of_tree, random.Uniform(growth.first_row + begin + row));
        uint32_t* copy = counts + (team.Rank() + k) % kCopies;
        team.Add(copy + kCopies * (gradient.first != 0 ? ExponentField(gradient.first) : kCounters), 1U);
        team.Add(copy + kCopies * (gradient.second != 0 ? kExponents + ExponentField(gradient.second) : kCounters), 1U);
        // An infinite or NaN gradient will end the fit with an error. Until then, keep it out of the sums.
        if (Max(ExponentField(gradient.first), ExponentField(gradient.second)) == kExponents - 1)
          gradients[row] = {0, 0};
      }
    }
    team.Sync();
    for (int i = team.Rank(); i < kCounters; i += team.Size()) {
      int64_t count = 0;
      for (int copy = 0; copy < kCopies; ++copy) count += counts[i * kCopies + copy];
      if (count != 0) AtomicAdd(exponent_counts + tree * kCounters + i, count);
    }
  }
};

template <bool kSamples>
void SampleAndCount(const Context& context, const Growth& growth, const RowProbabilities* probabilities,
                    const int32_t* round, int64_t* exponent_counts) {
  const int64_t tile = growth.rows * growth.trees < (1 << 22) && context.OnGpu() ? 2048 : 8192;
  using Count = SampleAndCountExponents<kSamples>;
  ForEachTeam<Block>(context, DivideUp(growth.rows, tile) * growth.trees, {Count::kOwnCounters * sizeof(uint32_t)},
                     Count{growth, probabilities, round, exponent_counts, tile});
}

struct ScaleChoice {
  float scale;
  int sum_bits;
};

// The scale under which 999 in 1,000 of the values that are not 0 fit `bits` bits, and their sum fits 62. Scaling by
// the largest instead would let one outlier round all the others to nothing.
HB_INLINE ScaleChoice ChooseScale(const Block& team, const int64_t* counts, int bits) {
  int64_t values = 0;
  int top = 0;
  for (int field = team.Rank(); field < kExponents; field += team.Size()) {
    values += counts[field];
    top = counts[field] > 0 ? field : top;
  }
  values = team.Reduce(values);
  top = team.Reduce(top, Larger{});
  if (values == 0) return {1, 0};

  int64_t sum_bound = 0;  // In units of the largest values' bound.
  int64_t above = 0;
  int widest_narrow = 0;
  for (int field = kExponents - 1 - team.Rank(); field >= 0; field -= team.Size()) {
    if (counts[field] > 0) sum_bound += (counts[field] >> Min(top - field, 62)) + 1;
    int64_t added = 0;
    if (above + team.Scan(counts[field], &added) > values / 1000) widest_narrow = Max(widest_narrow, field);
    above += added;
  }
  const int narrow_exponent = bits - (team.Reduce(widest_narrow, Larger{}) - 126);
  const int sum_exponent = 61 - BitWidth(team.Reduce(sum_bound)) - (top - 126);
  const int exponent = Clamp(Min(narrow_exponent, sum_exponent), -126, 126);
  return {static_cast<float>(PowerOfTwo(exponent)), 62 + exponent - sum_exponent};
}

void ChooseRules(const Context& context, const Growth& growth, const int64_t* exponent_counts) {
  static_assert(kExponents % Block::kWidth == 0);
  ForEachTeam<Block>(context, growth.trees, {0, nullptr, 64}, [=] HB_HOST_DEVICE(const Block& team, int64_t tree) {
    const int64_t* counts = exponent_counts + tree * kCounters;
    const TreeSettings& settings = growth.plans[tree];
    const int more_bits = settings.wide_sums ? 42 : 0;
    const ScaleChoice narrow = ChooseScale(team, counts, kGradientBits);
    const ScaleChoice gradient = more_bits == 0 ? narrow : ChooseScale(team, counts, kGradientBits + more_bits);
    const ScaleChoice hessian = ChooseScale(team, counts + kExponents, kHessianBits + more_bits);
    if (team.Rank() != 0) return;
    growth.rules[tree] = SplitRule::From(settings, {gradient.scale, hessian.scale}, narrow.scale);
    growth.rules[tree].sum_bits = Max(gradient.sum_bits, hessian.sum_bits);
    if (counts[kExponents - 1] + counts[kCounters - 1] == 0) return;
    growth.rules[tree].min_hessian = int64_t{1} << 62;
    RelaxedStore(&growth.counters->overflowed, 1);
  });
}

}  // namespace

bool NeedsWideSums(const Context& context, const double* weights, int64_t rows) {
  if (weights == nullptr) return false;
  const Buffer<int64_t> counts(context, 2048);
  counts.Zero();
  AddTallies(context, rows, counts.data(), counts.size(), [=] HB_HOST_DEVICE(int64_t row, const Tally& tally) {
    if (weights[row] > 0) tally.Add(Exponent(weights[row]) + 1023, 1);
  });
  SumAcrossProcesses(context, counts.data(), counts.size());
  std::vector<int64_t> through = counts.ToHost();
  std::partial_sum(through.begin(), through.end(), through.begin());
  const auto exponent_at = [&](int64_t per_mille) {
    return std::upper_bound(through.begin(), through.end(), through.back() * per_mille / 1000);
  };
  return exponent_at(999) - exponent_at(100) > 14 || exponent_at(999) - exponent_at(1) > 22;
}

RootBuilder::RootBuilder(const Context& context, const std::vector<TreePlan>& plans)
    : context_(context),
      exponent_counts_(context, static_cast<int64_t>(plans.size()) * kCounters),
      totals_(context, static_cast<int64_t>(plans.size())),
      sampler_(context, plans) {}

void RootBuilder::Build(const Growth& growth, const int32_t* round, const std::vector<RowPartition>& partitions) const {
  ClearForRound(context_, growth, exponent_counts_.data(), totals_.data());
  const auto count = growth.samples_rows ? SampleAndCount<true> : SampleAndCount<false>;
  count(context_, growth, sampler_.ProbabilitiesFor(growth), round, exponent_counts_.data());
  SumAcrossProcesses(context_, exponent_counts_.data(), exponent_counts_.size());
  ChooseRules(context_, growth, exponent_counts_.data());
  RootTotals* totals = totals_.data();
  for (const RowPartition& partition : partitions) partition.Reset(growth, totals);
  SumAcrossProcesses(context_, &totals->sums.gradient, 4 * totals_.size());
  ForEach(context_, growth.trees, [=] HB_HOST_DEVICE(int64_t item) {
    const auto tree = static_cast<int32_t>(item);
    growth.rules[tree].SetDispersion(totals[tree]);
    const uint64_t key =
        RandomStream(growth.plans[tree].seed, Purpose::kNode, *round, growth.plans[tree].output).Bits(0);
    growth.PlaceLeaf(tree, tree, 0, -1, totals[tree].sums, Bounds::None(),
                     growth.rules[tree].NewtonStep(totals[tree].sums, Bounds::None()), key);
    if (tree == 0) growth.counters->depth_size[0] = growth.counters->nodes = growth.trees;
  });
}

}  // namespace hb
