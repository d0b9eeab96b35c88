// Ranking metrics for all queries.
#include "metric/metric.h"
#include "metric/ranked_query.h"
#include "runtime/exact_sum.h"

namespace hb {
namespace {

struct RankedQueries {
  const uint32_t* ranked;
  const int64_t* offsets;
  const double* scores;
  GainView gains;
  RankingRules rules;
  int64_t cutoff;

  HB_INLINE RankedQuery operator[](int64_t q) const {
    const int64_t size = rules.retrieved != nullptr ? rules.retrieved[q] : offsets[q + 1] - offsets[q];
    return {ranked + offsets[q], size, Min(cutoff, size), scores, gains, rules.average_ties};
  }
};

// Writes value_of(query, best) for each query whose `best` is above 0, and `rules.empty` for the others.
template <class ValueOf>
void EvaluateEach(const Context& context, RankedQueries queries, const double* best, const Buffer<double>& values,
                  ValueOf value_of) {
  double* to = values.data();
  const auto evaluate = [=] HB_HOST_DEVICE(int64_t q) {
    to[q] = best[q] > 0 ? value_of(queries[q], best[q]) : queries.rules.empty;
  };
  ForEach(context, values.size(), evaluate, 64);
}

struct Ndcg {
  const double* discounts;
  HB_INLINE double operator()(const RankedQuery& query, double ideal) const { return query.Dcg(discounts) / ideal; }
};

struct AveragePrecision {
  double most_relevant;
  HB_INLINE double operator()(const RankedQuery& query, double relevant) const {
    return query.SumOfPrecisions() / Min(relevant, most_relevant);
  }
};

struct ReciprocalRank {
  HB_INLINE double operator()(const RankedQuery& query, double /*relevant*/) const {
    return query.OfFirstRelevant([](double chance, int64_t rank) { return chance / static_cast<double>(rank + 1); });
  }
};

struct Success {
  HB_INLINE double operator()(const RankedQuery& query, double /*relevant*/) const {
    return query.OfFirstRelevant([](double chance, int64_t /*rank*/) { return chance; });
  }
};

struct Dcg {
  const double* discounts;
  HB_INLINE double operator()(const RankedQuery& query, double /*best_gain*/) const { return query.Dcg(discounts); }
};

// As in trec_eval, gains above 1 are divided by the query's greatest.
struct RankBiasedPrecision {
  double persistence;
  bool scales_gains;
  HB_INLINE double operator()(const RankedQuery& query, double best_gain) const {
    const double log_persistence = Log(persistence);
    const double sum =
        query.DiscountedGain([&](int64_t rank) { return Exp(log_persistence * static_cast<double>(rank)); });
    return (1 - persistence) * sum / (scales_gains ? Max(best_gain, 1.0) : 1);
  }
};

struct Precision {
  int64_t cutoff;
  bool adds_gains;
  HB_INLINE double operator()(const RankedQuery& query, double /*relevant*/) const {
    const double hits = adds_gains ? query.DiscountedGain([](int64_t /*rank*/) { return 1.0; }) : query.Hits();
    return hits / static_cast<double>(cutoff == kNoCutoff ? Max<int64_t>(query.size, 1) : cutoff);
  }
};

struct Recall {
  HB_INLINE double operator()(const RankedQuery& query, double relevant) const { return query.Hits() / relevant; }
};

void EvaluateErr(const Context& context, RankedQueries queries, QueryCache& cache, const Buffer<double>& values) {
  const double gain_scale =
      1 + (IsMissing(queries.rules.greatest_gain) ? cache.GreatestGain() : queries.rules.greatest_gain);
  const double* best_gain = cache.IdealDcg(1);
  const Buffer<double> scratch(context, cache.Groups().rows.size());
  double* passing = scratch.data();
  double* to = values.data();
  ForEachTeam<Warp>(context, values.size(), {0, nullptr, 64}, [=] HB_HOST_DEVICE(const Warp& team, int64_t q) {
    const double value = queries[q].ExpectedReciprocalRank(team, gain_scale, passing + queries.offsets[q]);
    if (team.Rank() == 0) to[q] = best_gain[q] > 0 ? value : queries.rules.empty;
  });
}

Buffer<double> EvaluateRanked(const Context& context, const Metric& metric, QueryCache& cache, const double* scores,
                              const uint32_t* ranked, RankingRules rules) {
  Buffer<double> values(context, cache.Groups().count);
  if (rules.weighs_clicks && metric.measure != "ndcg") rules.empty = 0;
  const RankedQueries queries{ranked, cache.Groups().offsets.data(), scores, cache.Gains(), rules, metric.cutoff};
  if (metric.measure == "ndcg") {
    EvaluateEach(context, queries, cache.IdealDcg(metric.cutoff), values, Ndcg{cache.Discounts()});
  } else if (metric.measure == "map") {
    const double most_relevant = rules.retrieved != nullptr ? kInfinity : static_cast<double>(metric.cutoff);
    EvaluateEach(context, queries, cache.RelevantRows(), values, AveragePrecision{most_relevant});
  } else if (metric.measure == "mrr") {
    EvaluateEach(context, queries, cache.RelevantRows(), values, ReciprocalRank{});
  } else if (metric.measure == "precision") {
    EvaluateEach(context, queries, cache.RelevantRows(), values, Precision{metric.cutoff, rules.weighs_clicks});
  } else if (metric.measure == "dcg") {
    EvaluateEach(context, queries, cache.IdealDcg(1), values, Dcg{cache.Discounts()});
  } else if (metric.measure == "rbp") {
    EvaluateEach(context, queries, cache.IdealDcg(1), values,
                 RankBiasedPrecision{rules.persistence, !rules.weighs_clicks});
  } else if (metric.measure == "success") {
    EvaluateEach(context, queries, cache.RelevantRows(), values, Success{});
  } else if (metric.measure == "recall") {
    EvaluateEach(context, queries, cache.RelevantRows(), values, Recall{});
  } else {
    EvaluateErr(context, queries, cache, values);
  }
  return values;
}

}  // namespace

std::vector<Buffer<double>> EvaluateQueries(const Context& context, const std::vector<Metric>& metrics,
                                            const Targets& targets, const double* scores, const RankingRules& rules) {
  std::vector<Buffer<double>> values;
  if (metrics.empty()) return values;
  QueryCache& cache = targets.RequireQueries();
  const Buffer<uint32_t> ranked(context, targets.View().rows);
  SortWithinQueries(context, cache.Groups(), scores, ranked.data());
  values.reserve(metrics.size());
  for (const Metric& metric : metrics) {
    values.push_back(EvaluateRanked(context, metric, cache, scores, ranked.data(), rules));
  }
  return values;
}

std::vector<uint32_t> FirstRows(const Context& context, const QueryGroups& groups) {
  const Buffer<uint32_t> first(context, groups.count);
  uint32_t* to = first.data();
  const uint32_t* rows = groups.rows.data();
  const int64_t* offsets = groups.offsets.data();
  ForEach(context, groups.count, [=] HB_HOST_DEVICE(int64_t q) { to[q] = rows[offsets[q]]; });
  return first.ToHost();
}

double MeanOverQueries(const Context& context, const Targets& targets, const double* values) {
  const QueryGroups& groups = targets.Queries()->Groups();
  const TargetView y = targets.View();
  const int64_t* offsets = groups.offsets.data();
  const uint32_t* rows = groups.rows.data();
  const Buffer<double> of_queries(context, groups.count);
  double* weights = of_queries.data();
  ForEachTeam<Warp>(context, groups.count, {0, nullptr, 64}, [=] HB_HOST_DEVICE(const Warp& team, int64_t q) {
    const double own = y.QueryWeight(team, rows + offsets[q], offsets[q + 1] - offsets[q]);
    if (team.Rank() == 0) weights[q] = IsMissing(values[q]) ? 0 : own;
  });
  const double sum = Sum(context, groups.count,
                         [=] HB_HOST_DEVICE(int64_t q) { return weights[q] == 0 ? 0.0 : weights[q] * values[q]; });
  const double weight = Sum(context, groups.count, [=] HB_HOST_DEVICE(int64_t q) { return weights[q]; });
  return weight > 0 ? sum / weight : kMissing;
}

}  // namespace hb
