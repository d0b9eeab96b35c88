// LambdaMART for NDCG: a logistic loss on pairs of a query's rows, weighted by the change in NDCG if they swapped.
//
// The top rows meet the query's rows in tiles of 32. At step s, top row k meets the tile's row (k + s) mod 32, so no
// two pairs of a step share a row. A step is then one instruction stream for a warp or for a CPU's vectors, each pair
// is computed once, and both devices add in the same order.
#include "objective/objective.h"
#include "runtime/error.h"
#include "runtime/team.h"

namespace hb {
namespace {

// Only pairs with a row among this many top ranks count.
constexpr int kTop = 32;
constexpr int kTile = 32;
static_assert(kTop == kTile && kTile == Warp::kWidth);

struct RankedRow {
  float score;  // Less the query's best, so that a large offset costs no precision.
  float gain;   // Over the query's ideal DCG.
  float discount;
};

// What a pair adds to the gradient of `above`. The other row gets the opposite, and the same hessian. It is zero unless
// `above` has the greater discount.
HB_INLINE Gradient PairGradient(RankedRow above, RankedRow below, float least_damping) {
  const float gap = std::fabs(above.score - below.score);
  const float gain_change = above.gain - below.gain;
  const float swap = std::fabs(gain_change) * Max(above.discount - below.discount, 0.0F);
  const float odds = ExpOfNegative(-gap);
  // One division serves both the sigmoid and the damping by the gap in score.
  const float damping = gap + least_damping;
  const float reciprocal = 1 / ((1 + odds) * damping);
  const float pull = swap * reciprocal;
  return {(gain_change > 0 ? -odds : 1.0F) * pull, 2 * Max(odds * (reciprocal * damping), 1e-16F) * pull};
}

template <int kRows>
struct RankedRows {
  float score[kRows];
  float gain[kRows];
  float discount[kRows];

  HB_INLINE RankedRow Get(int i) const { return {score[i], gain[i], discount[i]}; }
  HB_INLINE void Set(int i, RankedRow row) {
    score[i] = row.score;
    gain[i] = row.gain;
    discount[i] = row.discount;
  }
};

template <class T, int kRows>
struct Pulls {
  T first[kRows];
  T second[kRows];
};

// Each row stands twice, 32 places apart, so that k + s needs no remainder.
struct Tile {
  RankedRows<2 * kTile> rows;
  Pulls<float, 2 * kTile> pulls;
  double magnitudes[kTop];
};

// The top rows that one member of a warp holds: one on a GPU, and all on the CPU.
struct TopRows {
  static constexpr int kOwn = kTop / Warp::kMembers;
  static constexpr int kStepsAtOnce = 4;

  RankedRows<kOwn> rows;
  Pulls<double, kOwn> pulls{};
  double magnitudes[kOwn] = {};

  HB_INLINE void Meet(const Warp& team, int steps, bool scores_differ, Tile* tile) {
    const float least_damping = scores_differ ? 0.01F : 1.0F;
    Pulls<float, kOwn> sums{};
    float sizes[kOwn] = {};
    for (int step = 0; step < steps; step += kStepsAtOnce) {
      Pulls<float, kOwn> pairs[kStepsAtOnce];
      HB_UNROLL_4
      for (int u = 0; u < kStepsAtOnce; ++u) {
        for (int i = 0; i < kOwn; ++i) {
          const Gradient pair = PairGradient(rows.Get(i), tile->rows.Get(team.Rank() + i + step + u), least_damping);
          pairs[u].first[i] = pair.first;
          pairs[u].second[i] = pair.second;
        }
      }
      HB_UNROLL_4
      for (int u = 0; u < kStepsAtOnce; ++u) {
        for (int i = 0; i < kOwn; ++i) {
          sums.first[i] += pairs[u].first[i];
          sums.second[i] += pairs[u].second[i];
          sizes[i] += std::fabs(pairs[u].first[i]);
          tile->pulls.first[team.Rank() + i + step + u] -= pairs[u].first[i];
          tile->pulls.second[team.Rank() + i + step + u] += pairs[u].second[i];
        }
        team.Sync();
      }
    }
    for (int i = 0; i < kOwn; ++i) {
      pulls.first[i] += sums.first[i];
      pulls.second[i] += sums.second[i];
      magnitudes[i] += sizes[i];
    }
  }

  // Damps queries with many strong pairs, so that they do not drown the others.
  HB_INLINE double QueryScale(const Warp& team, Tile* tile) const {
    for (int i = 0; i < kOwn; ++i) tile->magnitudes[team.Rank() + i] = magnitudes[i];
    team.Sync();
    double total = 0;
    for (const double magnitude : tile->magnitudes) total += 2 * magnitude;
    return total > 0 ? Log1P(total) * kLog2E / total : 1;
  }
};

struct QueryGradients : Vectorised {
  TargetView y;
  const int64_t* offsets;
  const uint32_t* by_size;
  const uint32_t* all_ranked;
  const double* discounts;
  const double* ideal_dcg;
  Gain gain;
  const double* margins;
  Gradient* gradients;

  // Ranks past the query's end get a discount above every real one, so they join no pair.
  HB_INLINE void Load(const Warp& team, uint32_t q, int64_t first, Tile* tile) const {
    const uint32_t* ranked = all_ranked + offsets[q];
    const double best = margins[ranked[0]];
    for (int k = team.Rank(); k < kTile; k += team.Size()) {
      RankedRow row{0, 0, 2};
      if (first + k < offsets[q + 1] - offsets[q]) {
        const uint32_t at = ranked[first + k];
        row = {static_cast<float>(margins[at] - best), static_cast<float>(GainOf(y.labels[at], gain) / ideal_dcg[q]),
               static_cast<float>(discounts[first + k])};
      }
      for (int place = k; place < 2 * kTile; place += kTile) {
        tile->rows.Set(place, row);
        tile->pulls.first[place] = tile->pulls.second[place] = 0;
      }
    }
    team.Sync();
  }

  HB_INLINE void operator()(const Warp& team, int64_t item) const {
    const uint32_t q = by_size[item];
    const uint32_t* ranked = all_ranked + offsets[q];
    const int64_t size = offsets[q + 1] - offsets[q];
    if (!(ideal_dcg[q] > 0)) {
      for (int64_t rank = team.Rank(); rank < size; rank += team.Size()) gradients[ranked[rank]] = {0, 0};
      return;
    }
    const bool scores_differ = margins[ranked[size - 1]] != margins[ranked[0]];
    auto* tile = team.Scratch<Tile>();
    TopRows top;
    for (int64_t first = 0; first < size; first += kTile) {
      Load(team, q, first, tile);
      for (int i = 0; first == 0 && i < TopRows::kOwn; ++i) {
        top.rows.Set(i, team.Rank() + i < size ? tile->rows.Get(team.Rank() + i) : RankedRow{});
      }
      top.Meet(team, static_cast<int>(Min<int64_t>(size, kTile)), scores_differ, tile);
      for (int k = team.Rank(); k < Min<int64_t>(kTile, size - first); k += team.Size()) {
        gradients[ranked[first + k]] = {tile->pulls.first[k] + tile->pulls.first[k + kTile],
                                        tile->pulls.second[k] + tile->pulls.second[k + kTile]};
      }
    }
    const double scale = y.Weight(ranked[0]) * top.QueryScale(team, tile);
    for (int64_t rank = team.Rank(); rank < size; rank += team.Size()) {
      Gradient& gradient = gradients[ranked[rank]];
      const int64_t i = rank / Warp::kMembers % TopRows::kOwn;
      gradient = Gradient::From(scale * (gradient.first + (rank < kTop ? top.pulls.first[i] : 0)),
                                scale * (gradient.second + (rank < kTop ? top.pulls.second[i] : 0)));
    }
  }
};

class LambdaRank final : public Objective {
 public:
  LambdaRank(const Context& context, const Targets& targets)
      : context_(context),
        targets_(targets.View()),
        cache_(*targets.Queries()),
        ideal_dcg_(targets.Queries()->IdealDcg(kTop)),
        ranked_(context, targets_.rows) {}

  // Adding a constant changes no order.
  std::vector<double> Baseline() const override { return {0}; }

  void Gradients(const double* margins, Gradient* gradients) const override {
    const QueryGroups& groups = cache_.Groups();
    SortWithinQueries(context_, groups, margins, ranked_.data());
    ForEachTeam<Warp>(context_, groups.count, {sizeof(Tile)},
                      QueryGradients{{},
                                     targets_,
                                     groups.offsets.data(),
                                     groups.by_size.data(),
                                     ranked_.data(),
                                     cache_.Discounts(),
                                     ideal_dcg_,
                                     cache_.GainKind(),
                                     margins,
                                     gradients});
  }

 private:
  Context context_;
  TargetView targets_;
  const QueryCache& cache_;
  const double* ideal_dcg_;
  Buffer<uint32_t> ranked_;
};

}  // namespace

std::unique_ptr<Objective> MakeLambdaRank(const Context& context, const Targets& targets, int /*outputs*/) {
  if (targets.Queries() == nullptr) Fail("The lambdarank objective needs `query`.");
  return std::make_unique<LambdaRank>(context, targets);
}

}  // namespace hb
