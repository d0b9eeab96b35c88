// LambdaMART for NDCG: a logistic loss on pairs of a query's rows, weighted by the change in NDCG if they swapped.
#include "objective/objective.h"
#include "runtime/error.h"
#include "runtime/team.h"

namespace hb {
namespace {

// Only pairs with a row among this many top ranks count.
constexpr int64_t kTop = 32;

struct alignas(16) RankedRow {
  float score;  // Less the query's best, so that a large offset costs no precision.
  float gain;   // Over the query's ideal DCG.
  float discount;
};

// Sums over pairs, added in order of the partner's rank on both devices.
struct Pull {
  double first = 0;
  double second = 0;
  double magnitude = 0;  // Over the partners ranked below this row only, so that each pair counts once.
};

// What a pair adds to the gradient of its higher-ranked row. The other row gets the opposite, and the same hessian.
HB_INLINE Gradient PairGradient(const RankedRow& above, const RankedRow& below, bool scores_differ) {
  const float gap = above.score - below.score;
  const float gain_change = above.gain - below.gain;
  const float swap = std::fabs(gain_change) * (above.discount - below.discount);
  const float odds = ExpOfNegative(-gap);
  // One division serves both the sigmoid and the damping by the gap in score.
  const float damping = scores_differ ? gap + 0.01F : 1.0F;
  const float reciprocal = 1 / ((1 + odds) * damping);
  const float pull = swap * reciprocal;
  return {(gain_change > 0 ? -odds : 1.0F) * pull, 2 * Max(odds * (reciprocal * damping), 1e-16F) * pull};
}

HB_INLINE void PullOnAbove(Gradient pair, Pull* pull) {
  pull->first += pair.first;
  pull->second += pair.second;
  pull->magnitude += std::fabs(pair.first);
}

HB_INLINE void PullOnBelow(Gradient pair, Pull* pull) {
  pull->first -= pair.first;
  pull->second += pair.second;
}

struct Query {
  const RankedRow* rows;
  int32_t size;
  int32_t top;
  bool scores_differ;
};

// Each GPU thread owns a row, so a pair is computed from both sides but no sum is shared.
HB_INLINE Pull PullOnRow(const Query& query, int32_t rank) {
  Pull pull;
  const RankedRow own = query.rows[rank];
  const int32_t above = Min(rank, query.top);
  HB_UNROLL_4
  for (int32_t other = 0; other < above; ++other)
    PullOnBelow(PairGradient(query.rows[other], own, query.scores_differ), &pull);
  if (rank >= query.top) return pull;
  for (int32_t other = 1; other < query.top; ++other) {
    if (other > rank) PullOnAbove(PairGradient(own, query.rows[other], query.scores_differ), &pull);
  }
  HB_UNROLL_4
  for (int32_t other = query.top; other < query.size; ++other) {
    PullOnAbove(PairGradient(own, query.rows[other], query.scores_differ), &pull);
  }
  return pull;
}

// A CPU thread owns the query, and computes each pair once. Equal gains add nothing.
[[maybe_unused]] void PullOnAllRows(const Query& query, Pull* pulls) {
  std::fill(pulls, pulls + query.size, Pull{});
  for (int32_t above = 0; above < query.top; ++above) {
    Pull pull = pulls[above];
    for (int32_t below = above + 1; below < query.size; ++below) {
      if (query.rows[above].gain == query.rows[below].gain) continue;
      const Gradient pair = PairGradient(query.rows[above], query.rows[below], query.scores_differ);
      PullOnAbove(pair, &pull);
      PullOnBelow(pair, &pulls[below]);
    }
    pulls[above] = pull;
  }
}

// Damps queries with many strong pairs, so that they do not drown the others.
HB_INLINE double QueryScale(const Pull* top_pulls, int64_t top) {
  double total = 0;
  for (int64_t rank = 0; rank < top; ++rank) total += 2 * top_pulls[rank].magnitude;
  return total > 0 ? Log1P(total) * kLog2E / total : 1;
}

Buffer<float> NormalisedGains(const Context& context, TargetView y, QueryCache& cache) {
  Buffer<float> gains(context, y.rows);
  const int64_t* offsets = cache.Groups().offsets.data();
  const uint32_t* rows = cache.Groups().rows.data();
  const double* ideal = cache.IdealDcg(kTop);
  const Gain gain = cache.GainKind();
  float* to = gains.data();
  ForEachTeam<Warp>(context, cache.Groups().count, {}, [=] HB_HOST_DEVICE(const Warp& team, int64_t query) {
    for (int64_t i = offsets[query] + team.Rank(); i < offsets[query + 1]; i += team.Size()) {
      to[rows[i]] = ideal[query] > 0 ? static_cast<float>(GainOf(y.labels[rows[i]], gain) / ideal[query]) : 0;
    }
  });
  return gains;
}

class LambdaRank final : public Objective {
 public:
  LambdaRank(const Context& context, const Targets& targets)
      : context_(context),
        targets_(targets.View()),
        cache_(*targets.Queries()),
        gains_(NormalisedGains(context, targets_, *targets.Queries())),
        ranked_(context, targets_.rows),
        ranked_rows_(context, targets_.rows) {}

  // Adding a constant changes no order.
  std::vector<double> Baseline() const override { return {0}; }

  void Gradients(const double* margins, Gradient* gradients) const override {
    const QueryGroups& groups = cache_.Groups();
    SortWithinQueries(context_, groups, margins, ranked_.data());
    const TargetView y = targets_;
    const int64_t* offsets = groups.offsets.data();
    const uint32_t* by_size = groups.by_size.data();
    const double* discounts = cache_.Discounts();
    const float* gains = gains_.data();
    const uint32_t* all_ranked = ranked_.data();
    RankedRow* all_rows = ranked_rows_.data();
    const int64_t kept_pulls = context_.OnGpu() ? kTop : groups.largest;
    const TeamOptions options{kept_pulls * static_cast<int64_t>(sizeof(Pull))};
    ForEachTeam<Warp>(context_, groups.count, options, [=] HB_HOST_DEVICE(const Warp& team, int64_t item) {
      const uint32_t q = by_size[item];
      const uint32_t* ranked = all_ranked + offsets[q];
      RankedRow* rows = all_rows + offsets[q];
      const auto size = static_cast<int32_t>(offsets[q + 1] - offsets[q]);
      const double best = margins[ranked[0]];
      for (int32_t rank = team.Rank(); rank < size; rank += team.Size()) {
        rows[rank] = {static_cast<float>(margins[ranked[rank]] - best), gains[ranked[rank]],
                      static_cast<float>(discounts[rank])};
      }
      team.Sync();
      const Query query{rows, size, Min(int32_t{kTop}, size), rows[size - 1].score != 0};
      auto* pulls = team.Scratch<Pull>();
#ifdef __CUDA_ARCH__
      if (team.Rank() < query.top) pulls[team.Rank()] = PullOnRow(query, team.Rank());
      team.Sync();
#else
      PullOnAllRows(query, pulls);
#endif
      const double scale = y.Weight(ranked[0]) * QueryScale(pulls, query.top);
      for (int32_t rank = team.Rank(); rank < size; rank += team.Size()) {
        const Pull pull = rank < kept_pulls ? pulls[rank] : PullOnRow(query, rank);
        gradients[ranked[rank]] = Gradient::From(scale * pull.first, scale * pull.second);
      }
    });
  }

 private:
  Context context_;
  TargetView targets_;
  const QueryCache& cache_;
  Buffer<float> gains_;
  Buffer<uint32_t> ranked_;
  Buffer<RankedRow> ranked_rows_;
};

}  // namespace

std::unique_ptr<Objective> MakeLambdaRank(const Context& context, const Targets& targets, int /*outputs*/) {
  if (targets.Queries() == nullptr) Fail("The lambdarank objective needs `query`.");
  return std::make_unique<LambdaRank>(context, targets);
}

}  // namespace hb
