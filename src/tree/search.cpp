#include "tree/search.h"

#include "runtime/team.h"
#include "tree/level_order.h"

namespace hb {
namespace {

// A warp's share of shared memory holds this many levels.
constexpr int32_t kMostSmallLevels = 511;

// Offers a split after each occupied bin, with the missing rows on either side, and one that parts them from the rest.
struct ScanBins {
  HB_INLINE void operator()(const Warp& team, const SplitRule& /*rule*/, FeatureHistogram histogram, int32_t bins,
                            int32_t first_position, Sums* kept, SplitJudge* judge) const {
    const Sums missing = histogram[bins];
    if (team.Rank() == 0 && kept != nullptr) kept[bins] = missing;
    if (team.Rank() == 0 && !missing.IsEmpty()) judge->Offer(missing, first_position, true);
    Sums before{};
    Sums next = team.Rank() < bins ? histogram[team.Rank()] : Sums{};
    for (int32_t first = 0; first < bins; first += team.Size()) {
      const int32_t bin = first + team.Rank();
      const Sums own = next;
      next = bin + team.Size() < bins ? histogram[bin + team.Size()] : Sums{};
      if (kept != nullptr && bin < bins) kept[bin] = own;
      if (!team.Any(!own.IsEmpty())) continue;
      Sums added;
      const Sums left = before + team.Scan(own, &added);
      before += added;
      if (own.IsEmpty()) continue;
      judge->Offer(left, first_position + bin + 1, false);
      if (!missing.IsEmpty()) judge->Offer(left + missing, first_position + bin + 1, true);
    }
  }
};

struct ScanLevels {
  template <class TeamType>
  HB_INLINE void operator()(const TeamType& team, const SplitRule& rule, FeatureHistogram histogram, int32_t levels,
                            int32_t first_position, Sums* kept, SplitJudge* judge) const {
    for (int32_t symbol = team.Rank(); kept != nullptr && symbol <= levels; symbol += team.Size()) {
      kept[symbol] = histogram[symbol];
    }
    auto* entries = team.template Scratch<uint64_t>();
    const int32_t cuts = OrderLevels(team, rule, histogram, levels, entries) - 1;
    Sums before{};
    for (int32_t first = 0; first < cuts; first += team.Size()) {
      const int32_t k = first + team.Rank();
      Sums added;
      const Sums left = before + team.Scan(k < cuts ? histogram[SymbolOfEntry(entries[k])] : Sums{}, &added);
      before += added;
      if (k < cuts) judge->Offer(left, first_position + k + 1, false);
    }
  }
};

// Runs `scan` on each node and feature. Siblings are neighbours in the loop, since both read the smaller's histogram.
template <class TeamType, class Scan>
void SearchHistograms(const Context& context, const Growth& growth, const Batch& batch, const Buffer<int32_t>& listed,
                      const TeamOptions& options, Scan scan) {
  const int32_t* features = listed.data();
  const int64_t n = listed.size();
  ForEachTeam<TeamType>(
      context, RoundUp(batch.limit, 2) * n, options, [=] HB_HOST_DEVICE(const TeamType& team, int64_t item) {
        const auto i = static_cast<int32_t>(item / 2 / n * 2 + item % 2);
        if (i >= batch.Size(growth)) return;
        const int32_t feature = features[item / 2 % n];
        Node& node = growth.nodes[batch.FirstNode(growth) + i];
        if (!growth.CanSplit(node) || !growth.IsDrawn(node.tree, feature)) return;
        const FeatureHistogram histogram = batch.HistogramOf(growth, i, feature);
        Sums* kept =
            batch.keep && histogram.less != nullptr ? batch.Histogram(i) + growth.first_slots[feature] : nullptr;
        SplitJudge judge = growth.JudgeOf(node);
        scan(team, growth.rules[node.tree], histogram, growth.features[feature].bins, growth.FirstPosition(feature),
             kept, &judge);
        const uint64_t best = team.Reduce(judge.Best(), Larger{});
        if (team.Rank() == 0) AtomicMax(&node.best, best);
      });
}

template <class Wanted>
Buffer<int32_t> HistogramFeatures(const BinnedData& data, Wanted wanted) {
  std::vector<int32_t> found;
  for (const int32_t j : data.layout.FeaturesIn(Storage::kLowNibble, Storage::kLongList)) {
    if (wanted(data.cuts->features[j])) found.push_back(j);
  }
  return {data.context, found};
}

}  // namespace

SplitSearch::SplitSearch(const BinnedData& data)
    : context_(data.context),
      numeric_(HistogramFeatures(data, [](const Feature& f) { return !f.categorical; })),
      small_factors_(
          HistogramFeatures(data, [](const Feature& f) { return f.categorical && f.bins <= kMostSmallLevels; })),
      large_factors_(
          HistogramFeatures(data, [](const Feature& f) { return f.categorical && f.bins > kMostSmallLevels; })),
      short_lists_(context_, data.layout.FeaturesIn(Storage::kShortList, Storage::kShortList)) {
  for (const Feature& feature : data.cuts->features) {
    if (feature.categorical) level_scratch_.bytes = Max(level_scratch_.bytes, (int64_t{feature.bins} + 1) * 8);
  }
  level_scratch_.overflow = OverflowScratch(context_, level_scratch_.bytes);
}

void SplitSearch::SplitNodes(const Growth& growth, const Batch& batch, const PartitionView& partition) const {
  const TeamOptions small{Min(level_scratch_.bytes, (int64_t{kMostSmallLevels} + 1) * 8), nullptr, 8};
  const TeamOptions large{level_scratch_.bytes, &level_scratch_.overflow};
  SearchHistograms<Warp>(context_, growth, batch, numeric_, {0, nullptr, 4}, ScanBins{});
  SearchHistograms<Warp>(context_, growth, batch, small_factors_, small, ScanLevels{});
  SearchHistograms<Block>(context_, growth, batch, large_factors_, large, ScanLevels{});
  SearchShortLists(context_, growth, batch, partition, short_lists_);
  CommitSplits(context_, growth, batch, partition, level_scratch_);
}

}  // namespace hb
