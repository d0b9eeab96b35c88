// What ranking objectives and metrics need of a data set, and does not change with the scores.
#pragma once

#include <map>

#include "ranking/query_groups.h"
#include "runtime/arithmetic.h"

namespace hb {

enum class Gain : uint8_t { kExponential, kLinear };

constexpr int64_t kNoCutoff = std::numeric_limits<int64_t>::max();

HB_INLINE double GainOf(double relevance, Gain gain) { return gain == Gain::kLinear ? relevance : Exp2M1(relevance); }

class QueryCache {
 public:
  // `ids` lie on the host. `relevance` lies on the device, and must outlive this.
  QueryCache(const Context& context, const int32_t* ids, const double* relevance, int64_t rows, Gain gain);

  const QueryGroups& Groups() const { return groups_; }
  Gain GainKind() const { return gain_; }

  // 1 / log2(rank + 2) for ranks from 0, as many as the largest query has.
  const double* Discounts() const { return discounts_.data(); }

  // For each query, the DCG of its best order. Computed on the first call for each cut-off.
  const double* IdealDcg(int64_t cutoff);

 private:
  Context context_;
  const double* relevance_;
  Gain gain_;
  QueryGroups groups_;
  Buffer<double> discounts_;
  std::map<int64_t, Buffer<double>> ideal_dcg_;
};

}  // namespace hb
