// Logistic losses on pairs of a query's rows. LambdaMART weights a pair by the change in NDCG or MAP if it swapped.
#include "objective/pair_tiles.h"
#include "runtime/long_task.h"

namespace hb {
namespace {

enum class PairWeight : uint8_t { kNdcg, kMap, kEqual };

// The relevant rows so far, and the sum of their reciprocal ranks in fixed point.
struct Hits {
  static constexpr double kUnit = 0x1p40;

  int64_t count;
  int64_t reciprocals;

  HB_INLINE Hits operator+(const Hits& other) const { return {count + other.count, reciprocals + other.reciprocals}; }
};

template <PairWeight kWeight>
struct QueryGradients : Vectorised {
  TargetView y;
  GainView gains;
  const int64_t* offsets;
  const uint32_t* by_size;
  const uint32_t* all_ranked;
  const double* discounts;
  const double* best_value;  // For each query, its ideal DCG or its number of relevant rows.
  int64_t top;
  const double* margins;
  Gradient* gradients;

  // Average precision can also be written with discounts. A row's depends on whether the swap would move it down or up.
  HB_INLINE static double MapDiscount(Hits through, int64_t rank, bool gains_a_hit) {
    return static_cast<double>(through.count + (gains_a_hit ? 1 : 0)) / static_cast<double>(rank + 1) -
           static_cast<double>(through.reciprocals) / Hits::kUnit;
  }

  // Loads the ranks from `first` on, as the upper or the lower rows of pairs. Moves `hits` past them.
  HB_INLINE void Load(const Warp& team, uint32_t q, double query_weight, int64_t first, bool as_upper, Hits* hits,
                      Tile* tile) const {
    const uint32_t* ranked = all_ranked + offsets[q];
    const double best = margins[ranked[0]];
    for (int k = team.Rank(); k < kTile; k += team.Size()) {
      const int64_t rank = first + k;
      const bool exists = rank < offsets[q + 1] - offsets[q];
      const uint32_t at = ranked[exists ? rank : 0];
      double gain = y.labels[at];
      double discount = discounts[exists ? rank : 0];
      if constexpr (kWeight == PairWeight::kNdcg) gain = gains[at] / best_value[q];
      if constexpr (kWeight == PairWeight::kMap) {
        const bool relevant = exists && gain > 0;
        Hits added{};
        const Hits own = relevant ? Hits{1, static_cast<int64_t>(Hits::kUnit) / (rank + 1)} : Hits{};
        discount = MapDiscount(*hits + team.Scan(own, &added), rank, relevant != as_upper);
        *hits = *hits + added;
        gain = relevant ? 1 / best_value[q] : 0;
      }
      const RankedRow row = exists
                                ? RankedRow{static_cast<float>(margins[at] - best), static_cast<float>(gain),
                                            static_cast<float>(discount),
                                            y.weights == nullptr ? 1 : static_cast<float>(y.weights[at] / query_weight)}
                                : RankedRow::NoLower();
      for (int place = k; place < 2 * kTile; place += kTile) {
        tile->rows.Set(place, row);
        tile->totals.first[place] = tile->totals.second[place] = 0;
      }
    }
    team.Sync();
  }

  // Adds the pairs whose upper row is among the 32 from rank `upper`, and returns the sum of their gradients' sizes.
  HB_INLINE double AddPairs(const Warp& team, uint32_t q, double query_weight, int64_t upper, Hits* hits_before) const {
    const uint32_t* ranked = all_ranked + offsets[q];
    const int64_t size = offsets[q + 1] - offsets[q];
    const bool scores_differ = margins[ranked[size - 1]] != margins[ranked[0]];
    auto* tile = team.Scratch<Tile>();
    Hits hits = *hits_before;
    Load(team, q, query_weight, upper, true, hits_before, tile);
    UpperRows rows;
    for (int i = 0; i < UpperRows::kOwn; ++i) {
      rows.rows.Set(i,
                    upper + team.Rank() + i < Min(size, top) ? tile->rows.Get(team.Rank() + i) : RankedRow::NoUpper());
    }
    for (int64_t first = upper; first < size; first += kTile) {
      if (first > upper || kWeight == PairWeight::kMap) Load(team, q, query_weight, first, false, &hits, tile);
      rows.AddTile<kWeight != PairWeight::kEqual>(team, static_cast<int>(Min<int64_t>(size - upper, kTile)),
                                                  scores_differ, tile);
      for (int k = team.Rank(); k < Min<int64_t>(kTile, size - first); k += team.Size()) {
        const Gradient before = upper == 0 ? Gradient{0, 0} : gradients[ranked[first + k]];
        gradients[ranked[first + k]] = {before.first + (tile->totals.first[k] + tile->totals.first[k + kTile]),
                                        before.second + (tile->totals.second[k] + tile->totals.second[k + kTile])};
      }
    }
    for (int i = 0; i < UpperRows::kOwn; ++i) {
      tile->magnitudes[team.Rank() + i] = rows.magnitudes[i];
      if (upper + team.Rank() + i >= size) continue;
      Gradient& gradient = gradients[ranked[upper + team.Rank() + i]];
      gradient = Gradient::From(gradient.first + rows.totals.first[i], gradient.second + rows.totals.second[i]);
    }
    team.Sync();
    double total = 0;
    for (const double magnitude : tile->magnitudes) total += 2 * magnitude;
    return total;
  }

  HB_INLINE void operator()(const Warp& team, int64_t item) const {
    const uint32_t q = by_size[item];
    const uint32_t* ranked = all_ranked + offsets[q];
    const int64_t size = offsets[q + 1] - offsets[q];
    const double weight = y.QueryWeight(team, ranked, size);
    if (!(best_value[q] > 0) || weight == 0) {
      for (int64_t rank = team.Rank(); rank < size; rank += team.Size()) gradients[ranked[rank]] = {0, 0};
      return;
    }
    Hits hits{};
    double total = 0;
    for (int64_t upper = 0; upper < Min(size, top); upper += kTile) {
      if (size > kRowsWorthPolling) PollTaskOnHost();
      total += AddPairs(team, q, weight, upper, &hits);
    }
    // Normalises by the total gradient, so that queries with many misordered pairs do not dominate.
    const double scale = weight * (total > 0 ? Log1P(total) * kLog2E / total : 1);
    for (int64_t rank = team.Rank(); rank < size; rank += team.Size()) {
      Gradient& gradient = gradients[ranked[rank]];
      gradient = Gradient::From(scale * gradient.first, scale * gradient.second);
    }
  }
};

template <PairWeight kWeight>
class PairLoss final : public Objective {
 public:
  PairLoss(const Context& context, const Targets& targets, const ObjectiveOptions& options)
      : context_(context),
        targets_(targets.View()),
        cache_(targets.RequireQueries()),
        top_(static_cast<int64_t>(Min(options.Number("top"), 0x1p31))),
        best_value_(kWeight == PairWeight::kNdcg ? cache_.IdealDcg(top_) : cache_.RelevantRows()),
        ranked_(context, targets_.rows) {}

  // A constant does not change the ranking.
  std::vector<double> Baseline() override { return {0}; }

  void Gradients(const double* margins, Gradient* gradients) const override {
    const QueryGroups& groups = cache_.Groups();
    SortWithinQueries(context_, groups, margins, ranked_.data());
    QueryGradients<kWeight> body{};
    body.y = targets_;
    body.gains = cache_.Gains();
    body.offsets = groups.offsets.data();
    body.by_size = groups.by_size.data();
    body.all_ranked = ranked_.data();
    body.discounts = cache_.Discounts();
    body.best_value = best_value_;
    body.top = top_;
    body.margins = margins;
    body.gradients = gradients;
    ForEachTeam<Warp>(context_, groups.count, {sizeof(Tile)}, body);
  }

 private:
  Context context_;
  TargetView targets_;
  QueryCache& cache_;
  int64_t top_;  // Only pairs with a row among this many top ranks count.
  const double* best_value_;
  Buffer<uint32_t> ranked_;
};

std::unique_ptr<Objective> MakeLambdaRank(const Context& context, const Targets& targets,
                                          const ObjectiveOptions& options) {
  if (options.Text("metric") == "map") return Make<PairLoss<PairWeight::kMap>>(context, targets, options);
  return Make<PairLoss<PairWeight::kNdcg>>(context, targets, options);
}

const ObjectiveRegistration kLambdaRank("lambdarank", MakeLambdaRank, Link::kIdentity, Distribution::kNormal);
const ObjectiveRegistration kPairwise("pairwise", Make<PairLoss<PairWeight::kEqual>>, Link::kIdentity,
                                      Distribution::kNormal);

}  // namespace
}  // namespace hb
