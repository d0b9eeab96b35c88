#include "tree/roots.h"

#include "runtime/random.h"
#include "runtime/team.h"

namespace hb {
namespace {

constexpr int64_t kCounters = int64_t{2} * kExponents;

void SampleAndCountExponents(const Context& context, const Growth& growth, const TreeSettings& settings,
                             const int32_t* round, int64_t* exponent_counts) {
  const int64_t tile = growth.rows < (1 << 20) && context.OnGpu() ? 1024 : 8192;
  const int64_t tiles = DivideUp(growth.rows, tile);
  const TeamOptions options{kCounters * sizeof(uint32_t)};
  ForEachTeam<Block>(context, tiles * growth.trees, options, [=] HB_HOST_DEVICE(const Block& team, int64_t item) {
    const int64_t tree = item / tiles;
    const int64_t first = item % tiles * tile;
    const int64_t end = Min(growth.rows, first + tile);
    auto* counts = team.Scratch<uint32_t>();
    for (int i = team.Rank(); i < kCounters; i += team.Size()) counts[i] = 0;
    team.Sync();
    const RandomStream random(settings.seed, Purpose::kRowSample, *round, tree);
    Gradient* gradients = growth.gradients + tree * growth.rows;
    for (int64_t row = first + team.Rank(); row < end; row += team.Size()) {
      if (settings.row_sample < 1 && random.Uniform(row) >= settings.row_sample) {
        gradients[row] = {0, 0};
        continue;
      }
      const Gradient gradient = gradients[row];
      if (gradient.first != 0) team.Add(counts + ExponentField(gradient.first), 1U);
      if (gradient.second != 0) team.Add(counts + kExponents + ExponentField(gradient.second), 1U);
    }
    team.Sync();
    for (int i = team.Rank(); i < kCounters; i += team.Size()) {
      if (counts[i] != 0) AtomicAdd(exponent_counts + tree * kCounters + i, int64_t{counts[i]});
    }
  });
}

void ChooseRules(const Context& context, const Growth& growth, const TreeSettings& settings,
                 const int64_t* exponent_counts) {
  const TeamOptions options{kCounters * sizeof(int64_t), nullptr, 64};
  ForEachTeam<Block>(context, growth.trees, options, [=] HB_HOST_DEVICE(const Block& team, int64_t tree) {
    auto* counts = team.Scratch<int64_t>();
    for (int i = team.Rank(); i < kCounters; i += team.Size()) counts[i] = exponent_counts[tree * kCounters + i];
    team.Sync();
    if (team.Rank() != 0) return;
    const Scale scale{ChooseScale(counts, kGradientBits), ChooseScale(counts + kExponents, kHessianBits)};
    growth.rules[tree] = SplitRule::From(settings, scale);
    if (counts[kExponents - 1] + counts[kCounters - 1] == 0) return;
    growth.rules[tree].min_hessian = int64_t{1} << 62;
    RelaxedStore(&growth.ledger->overflowed, 1);
  });
}

}  // namespace

RootPlanter::RootPlanter(const Context& context, int32_t trees)
    : context_(context), exponent_counts_(context, trees * kCounters), root_sums_(context, trees) {}

void RootPlanter::Plant(const Growth& growth, const TreeSettings& settings, const int32_t* round,
                        const std::vector<RowPartition>& partitions) const {
  ZeroBytes(context_, growth.ledger, sizeof(Ledger));
  exponent_counts_.Zero();
  root_sums_.Zero();
  SampleAndCountExponents(context_, growth, settings, round, exponent_counts_.data());
  SumAcrossProcesses(context_, exponent_counts_.data(), exponent_counts_.size());
  ChooseRules(context_, growth, settings, exponent_counts_.data());
  Sums* sums = root_sums_.data();
  for (const RowPartition& partition : partitions) partition.Reset(growth, sums);
  SumAcrossProcesses(context_, &sums->gradient, 2 * root_sums_.size());
  ForEach(context_, growth.trees, [=] HB_HOST_DEVICE(int64_t tree) {
    growth.nodes[tree] = MakeLeaf(growth.rules[tree], growth.learning_rate, sums[tree], static_cast<int32_t>(tree), -1);
    if (tree == 0) growth.ledger->level_size[0] = growth.trees;
  });
}

}  // namespace hb
