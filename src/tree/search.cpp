#include "tree/search.h"

#include <array>

#include "tree/level_order.h"
#include "tree/sampling.h"
#include "tree/scan_bins.cuh"

namespace hb {
namespace {

constexpr int32_t kMostBinsForSolo = 8;

// Offers the split of the missing rows from all the others, and returns their sums.
template <class TeamType>
HB_INLINE Sums OfferMissing(const TeamType& team, const Candidate& of, SplitEvaluator* evaluator) {
  const Sums missing = of.histogram[of.Bins()];
  if (team.Rank() == 0 && of.kept != nullptr) of.kept[of.Bins()] = missing;
  if (team.Rank() == 0 && !missing.IsEmpty()) evaluator->OfferMissing(missing, of.growth.FirstPosition(of.feature));
  return missing;
}

struct ScanBins {
  HB_INLINE void operator()(const Warp& team, const Candidate& of, SplitEvaluator* evaluator) const {
#ifdef __CUDA_ARCH__
    gpu::ScanBins(team, of, OfferMissing(team, of, evaluator), evaluator);
#else
    cpu::ScanBins(of, OfferMissing(team, of, evaluator), evaluator);
#endif
  }
};

// Offers a split after each non-empty run of bins. Without `split_points` a run is one bin.
struct ScanRuns {
  template <class TeamType>
  HB_INLINE void operator()(const TeamType& team, const Candidate& of, SplitEvaluator* evaluator) const {
    const BinRuns runs = of.growth.RunsOf(of.node, of.feature);
    const int32_t n_runs = runs.RunOf(of.Bins() - 1) + 1;
    const Sums missing = OfferMissing(team, of, evaluator);
    Sums before{};
    for (int32_t first = 0; first < n_runs; first += team.Size()) {
      const int32_t run = first + team.Rank();
      const int32_t end = Min(runs.FirstBin(run + 1), of.Bins());
      Sums own{};
      for (int32_t bin = runs.FirstBin(run); bin < end; ++bin) own += of.Take(bin);
      Sums added;
      const Sums left = before + team.Scan(own, &added);
      before += added;
      if (own.IsEmpty()) continue;
      const int32_t position = of.growth.FirstPosition(of.feature) + end;
      evaluator->Offer(left, position, false);
      if (!missing.IsEmpty()) evaluator->Offer(left + missing, position, true);
    }
  }
};

struct ScanLevels {
  template <class TeamType>
  HB_INLINE void operator()(const TeamType& team, const Candidate& of, SplitEvaluator* evaluator) const {
    of.Keep(team);
    auto* entries = team.template Scratch<uint64_t>();
    const SplitRule& rule = of.growth.rules[of.node.tree];
    const Shrinkage shrinkage = ShrinkageOf(team, of.growth, of.node, of.feature, of.histogram);
    if (shrinkage.IsTotal()) return;
    const int32_t cuts = OrderLevels(team, rule, shrinkage, of.histogram, of.Bins(), entries) - 1;
    const int32_t first_position = of.growth.FirstPosition(of.feature);
    Sums before{};
    for (int32_t first = 0; first < cuts; first += team.Size()) {
      const int32_t k = first + team.Rank();
      Sums added;
      const Sums own = k < cuts ? shrinkage.Apply(of.histogram[SymbolOfEntry(entries[k])]) : Sums{};
      const Sums left = before + team.Scan(own, &added);
      before += added;
      if (k < cuts) evaluator->Offer(left, first_position + k + 1, false);
    }
  }
};

// Returns whether the feature beat the node's best split so far.
template <bool kRestricted, class Scan, class TeamType>
HB_INLINE bool Search(const TeamType& team, const Growth& growth, Node* node, int32_t feature,
                      FeatureHistogram histogram, Sums* kept) {
  const Candidate candidate{growth, *node, feature, histogram, kept};
  if (kRestricted && !growth.MayUse(*node, feature)) {
    candidate.Keep(team);
    return false;
  }
  SplitEvaluator evaluator = growth.EvaluatorFor<kRestricted>(*node, feature);
  const uint64_t before = evaluator.Best();
  Scan{}(team, candidate, &evaluator);
  const uint64_t best = team.Reduce(evaluator.Best(), Larger{});
  if (team.Rank() == 0) AtomicMax(&node->best, best);
  return best > before;
}

// Searches one stored histogram. Siblings are adjacent among the items, since both read the smaller one's. A node's
// features are far apart, so that the later ones have a split to beat.
template <class TeamType, bool kRestricted, class Scan>
struct SearchStored {
  Growth growth;
  Batch batch;
  const int32_t* features;

  HB_INLINE void operator()(const TeamType& team, int64_t item) const {
    const auto nodes = static_cast<uint32_t>(RoundUp(batch.limit, 2));
    const auto i = static_cast<int32_t>(static_cast<uint32_t>(item) % nodes);
    const int32_t feature = features[static_cast<uint32_t>(item) / nodes];
    if (i >= batch.Size(growth) || batch.IsFused(growth, i)) return;
    Node& node = growth.nodes[batch.FirstNode(growth) + i];
    const FeatureHistogram histogram = batch.HistogramOf(growth, i, feature);
    if (!node.can_split || !growth.IsDrawn(node.tree, feature)) return;
    // Where split points differ by tree, each of the warps' two scans leaves the other's trees alone.
    if (kRestricted && std::is_same_v<TeamType, Warp> && !std::is_same_v<Scan, ScanLevels> && growth.has_split_points &&
        (growth.plans[node.tree].split_points > 0) != std::is_same_v<Scan, ScanRuns>)
      return;
    Sums* kept = batch.keep && histogram.less != nullptr ? batch.Histogram(i) + growth.first_slots[feature] : nullptr;
    Search<kRestricted, Scan>(team, growth, &node, feature, histogram, kept);
  }
};

template <class TeamType, class Scan, bool kRestricted = true>
void SearchHistograms(const Context& context, const Growth& growth, const Batch& batch, const Buffer<int32_t>& features,
                      const TeamOptions& options) {
  ForEachTeam<TeamType, std::is_same_v<Scan, ScanBins> ? 2 : 3>(
      context, RoundUp(batch.limit, 2) * features.size(), options,
      SearchStored<TeamType, kRestricted, Scan>{growth, batch, features.data()});
}

// The numeric features or the factors that have histograms, and more than `fewer` but at most `most` bins.
Buffer<int32_t> HistogramFeatures(const BinnedData& data, bool categorical, int32_t fewer = -1,
                                  int32_t most = std::numeric_limits<int32_t>::max()) {
  std::vector<int32_t> found;
  for (const int32_t j : data.layout.FeaturesIn(Storage::kLowNibble, Storage::kLongList)) {
    const Feature& feature = data.cuts->features[j];
    if (feature.categorical == categorical && feature.bins > fewer && feature.bins <= most) found.push_back(j);
  }
  return {data.context, found};
}

}  // namespace

SplitSearch::SplitSearch(const BinnedData& data, const std::vector<TreePlan>& plans)
    : context_(data.context),
      scans_all_bins_(
          std::any_of(plans.begin(), plans.end(), [](const TreePlan& plan) { return plan.split_points == 0; })),
      numeric_(HistogramFeatures(data, false)),
      with_few_bins_(HistogramFeatures(data, false, -1, kMostBinsForSolo)),
      with_many_bins_(HistogramFeatures(data, false, kMostBinsForSolo)),
      small_factors_(HistogramFeatures(data, true, -1, LevelScratch::kMostForWarp)),
      medium_factors_(HistogramFeatures(data, true, LevelScratch::kMostForWarp, LevelScratch::kMostForBlock)),
      large_factors_(HistogramFeatures(data, true, LevelScratch::kMostForBlock)),
      short_lists_(context_, data.layout.FeaturesIn(Storage::kShortList, Storage::kShortList)) {}

void SplitSearch::SearchNumeric(const Growth& growth, const Batch& batch) const {
  // If a GPU has a block for every histogram, a thread for each bin finishes soonest.
  constexpr int64_t kMostBlocksAtOnce = 400;
  if (context_.OnGpu() && batch.limit * numeric_.size() <= kMostBlocksAtOnce)
    return SearchHistograms<Block, ScanRuns>(context_, growth, batch, numeric_, {});
  // Another launch pays if it spares enough warps.
  const bool has_solos = context_.OnGpu() && batch.limit * with_few_bins_.size() > 10 * kMostBlocksAtOnce;
  if (has_solos) SearchHistograms<Solo, ScanRuns>(context_, growth, batch, with_few_bins_, {});
  const Buffer<int32_t>& features = has_solos ? with_many_bins_ : numeric_;
  if (growth.has_split_points) SearchHistograms<Warp, ScanRuns>(context_, growth, batch, features, {0, nullptr, 4});
  if (!scans_all_bins_) return;
  const auto search =
      growth.IsRestricted() ? SearchHistograms<Warp, ScanBins> : SearchHistograms<Warp, ScanBins, false>;
  search(context_, growth, batch, features, {context_.OnGpu() ? gpu::kScanScratchBytes : 0, nullptr, 8});
}

void SplitSearch::FindSplits(const Growth& growth, const Batch& batch, const PartitionView& partition,
                             const LevelScratch& scratch) const {
  DrawNodeColumns(context_, growth, batch);
  SearchNumeric(growth, batch);
  SearchHistograms<Warp, ScanLevels>(context_, growth, batch, small_factors_, scratch.For<Warp>(8));
  SearchHistograms<Block, ScanLevels>(context_, growth, batch, medium_factors_, scratch.For<Block>(2));
  SearchHistograms<LargeBlock, ScanLevels>(context_, growth, batch, large_factors_, scratch.For<LargeBlock>(1));
  SearchShortLists(context_, growth, batch, partition, short_lists_);
}

void SearchFused(const Growth& growth, const Batch& batch, int32_t i, int32_t feature, const Sums* sums) {
  Node* nodes = growth.nodes + batch.FirstNode(growth);
  if (!growth.IsDrawn(nodes[i].tree, feature)) return;
  std::array<uint64_t, kMostByteSymbols + 1> entries;
  const Warp team(entries.data());
  const auto search = growth.features[feature].categorical           ? Search<true, ScanLevels, Warp>
                      : growth.plans[nodes[i].tree].split_points > 0 ? Search<true, ScanRuns, Warp>
                                                                     : Search<true, ScanBins, Warp>;
  const int32_t slot = growth.first_slots[feature];
  // A node with few rows has transient children, so only its own commit will read its histogram.
  const auto has_heirs = [&](int32_t k) {
    return batch.keep && growth.node_rows[batch.FirstNode(growth) + k] > batch.most_transient_rows;
  };
  bool is_needed = has_heirs(i);
  if (nodes[i].can_split) is_needed |= search(team, growth, nodes + i, feature, {sums, nullptr}, nullptr);
  if (const int32_t sibling = i ^ 1; batch.IsDerived(growth, sibling) && nodes[sibling].can_split) {
    Sums* kept = has_heirs(sibling) ? batch.Histogram(sibling) + slot : nullptr;
    is_needed |=
        search(team, growth, nodes + sibling, feature, {batch.HistogramOf(growth, sibling, feature).sums, sums}, kept);
  }
  if (is_needed) std::copy_n(sums, growth.features[feature].bins + 1, batch.Histogram(i) + slot);
}

}  // namespace hb
