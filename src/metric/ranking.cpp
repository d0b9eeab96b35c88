// Metrics of the order within each query. Averaging over the orders of tied scores follows McSherry and Najork (2008).
#include "metric/metric.h"
#include "runtime/error.h"
#include "runtime/exact_sum.h"
#include "runtime/for_each.h"

namespace hb {
namespace {

struct RankedQuery {
  const uint32_t* rows;
  int64_t size;
  const double* scores;
  const double* relevance;
  bool average_ties;

  HB_INLINE double Relevance(int64_t rank) const { return relevance[rows[rank]]; }

  // One past the last rank whose order against `rank` is left to chance.
  HB_INLINE int64_t EndOfTie(int64_t rank) const {
    int64_t end = rank + 1;
    while (average_ties && end < size && scores[rows[end]] == scores[rows[rank]]) ++end;
    return end;
  }

  HB_INLINE double RelevantIn(int64_t begin, int64_t end) const {
    int64_t count = 0;
    for (int64_t rank = begin; rank < end; ++rank) count += Relevance(rank) > 0 ? 1 : 0;
    return static_cast<double>(count);
  }
};

// Each rank of a tie holds the tie's mean gain, on average.
HB_INLINE double Dcg(const RankedQuery& query, int64_t ranks, Gain gain, const double* discounts) {
  double dcg = 0;
  for (int64_t begin = 0, end = 0; begin < ranks; begin = end) {
    end = query.EndOfTie(begin);
    // Measured from the first gain, the mean of equal gains is exact, and a perfect order scores exactly 1.
    const double first = GainOf(query.Relevance(begin), gain);
    double excess = 0;
    for (int64_t rank = begin + 1; rank < end; ++rank) excess += GainOf(query.Relevance(rank), gain) - first;
    const double mean = first + excess / static_cast<double>(end - begin);
    for (int64_t rank = begin; rank < Min(end, ranks); ++rank) dcg += mean * discounts[rank];
  }
  return dcg;
}

// A rank in a tie of m rows, r of them relevant, is relevant with chance r / m; if it is, each other is with chance
// (r - 1) / (m - 1).
HB_INLINE double SumOfPrecisions(const RankedQuery& query, int64_t ranks) {
  double sum = 0;
  double relevant_before = 0;
  for (int64_t begin = 0, end = 0; begin < ranks; begin = end) {
    end = query.EndOfTie(begin);
    const auto tied = static_cast<double>(end - begin);
    const double relevant = query.RelevantIn(begin, end);
    const double other_is_relevant = tied > 1 ? (relevant - 1) / (tied - 1) : 0;
    for (int64_t rank = begin; relevant > 0 && rank < Min(end, ranks); ++rank) {
      const double hits = relevant_before + 1 + static_cast<double>(rank - begin) * other_is_relevant;
      sum += relevant / tied * hits / static_cast<double>(rank + 1);
    }
    relevant_before += relevant;
  }
  return sum;
}

Buffer<double> EvaluateRanked(const Context& context, const Metric& metric, const Targets& targets,
                              const double* scores, const uint32_t* ranked, RankingRules rules) {
  QueryCache& cache = *targets.Queries();
  Buffer<double> values(context, cache.Groups().count);
  const int64_t cutoff = metric.cutoff;
  const double* ideal = metric.family == "ndcg" ? cache.IdealDcg(cutoff) : nullptr;
  const int64_t* offsets = cache.Groups().offsets.data();
  const double* relevance = targets.View().labels;
  const double* discounts = cache.Discounts();
  const Gain gain = cache.GainKind();
  double* to = values.data();
  const auto evaluate = [=] HB_HOST_DEVICE(int64_t q) {
    const RankedQuery query{ranked + offsets[q], offsets[q + 1] - offsets[q], scores, relevance, rules.average_ties};
    const int64_t ranks = Min(cutoff, query.size);
    const double best = ideal != nullptr ? ideal[q] : Min(query.RelevantIn(0, query.size), static_cast<double>(ranks));
    const double reached = ideal != nullptr ? Dcg(query, ranks, gain, discounts) : SumOfPrecisions(query, ranks);
    to[q] = best > 0 ? reached / best : rules.empty;
  };
  ForEach(context, values.size(), evaluate, 64);
  return values;
}

}  // namespace

std::vector<Buffer<double>> EvaluateQueries(const Context& context, const std::vector<Metric>& metrics,
                                            const Targets& targets, const double* scores, const RankingRules& rules) {
  std::vector<Buffer<double>> values;
  if (metrics.empty()) return values;
  if (targets.Queries() == nullptr) Fail("The metric ", metrics[0].family, " needs `query`.");
  const Buffer<uint32_t> ranked(context, targets.View().rows);
  SortWithinQueries(context, targets.Queries()->Groups(), scores, ranked.data());
  values.reserve(metrics.size());
  for (const Metric& metric : metrics) {
    values.push_back(EvaluateRanked(context, metric, targets, scores, ranked.data(), rules));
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
  const double sum = Sum(context, groups.count, [=] HB_HOST_DEVICE(int64_t q) {
    return IsMissing(values[q]) ? 0.0 : y.Weight(rows[offsets[q]]) * values[q];
  });
  const double weight = Sum(context, groups.count, [=] HB_HOST_DEVICE(int64_t q) {
    return IsMissing(values[q]) ? 0.0 : y.Weight(rows[offsets[q]]);
  });
  return weight > 0 ? sum / weight : kMissing;
}

}  // namespace hb
