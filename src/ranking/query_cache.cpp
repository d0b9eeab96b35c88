#include "ranking/query_cache.h"

#include "runtime/for_each.h"

namespace hb {
namespace {

Buffer<double> MakeDiscounts(const Context& context, int64_t ranks) {
  Buffer<double> discounts(context, ranks);
  double* to = discounts.data();
  ForEach(context, ranks, [=] HB_HOST_DEVICE(int64_t rank) { to[rank] = 1 / Log2(static_cast<double>(rank + 2)); });
  return discounts;
}

}  // namespace

QueryCache::QueryCache(const Context& context, const int32_t* ids, const double* relevance, int64_t rows, Gain gain)
    : context_(context),
      relevance_(relevance),
      gain_(gain),
      groups_(GroupQueries(context, ids, rows)),
      discounts_(MakeDiscounts(context, groups_.largest)) {}

const double* QueryCache::IdealDcg(int64_t cutoff) {
  cutoff = Min(cutoff, groups_.largest);
  if (const auto found = ideal_dcg_.find(cutoff); found != ideal_dcg_.end()) return found->second.data();

  const Buffer<uint32_t> best_order(context_, groups_.rows.size());
  SortWithinQueries(context_, groups_, relevance_, best_order.data());
  Buffer<double> ideal(context_, groups_.count);
  const int64_t* offsets = groups_.offsets.data();
  const uint32_t* ranked = best_order.data();
  const double* relevance = relevance_;
  const double* discounts = Discounts();
  const Gain gain = gain_;
  double* to = ideal.data();
  const auto sum_query = [=] HB_HOST_DEVICE(int64_t query) {
    const int64_t begin = offsets[query];
    const int64_t ranks = Min(cutoff, offsets[query + 1] - begin);
    double dcg = 0;
    for (int64_t rank = 0; rank < ranks; ++rank) dcg += GainOf(relevance[ranked[begin + rank]], gain) * discounts[rank];
    to[query] = dcg;
  };
  ForEach(context_, groups_.count, sum_query, 128);
  return ideal_dcg_.emplace(cutoff, std::move(ideal)).first->second.data();
}

}  // namespace hb
