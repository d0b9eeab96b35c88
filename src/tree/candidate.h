// One feature in one node, as split search sees it.
#pragma once

#include "tree/growth.h"

namespace hb {

struct Candidate {
  const Growth& growth;
  const Node& node;
  int32_t feature;
  FeatureHistogram histogram;
  Sums* kept;  // Where to write a histogram that comes from subtraction, or null.

  HB_INLINE int32_t Bins() const { return growth.features[feature].bins; }

  HB_INLINE Sums Take(int32_t symbol) const {
    const Sums sums = histogram[symbol];
    if (kept != nullptr) kept[symbol] = sums;
    return sums;
  }

  template <class TeamType>
  HB_INLINE void Keep(const TeamType& team) const {
    const int32_t bins = Bins();
    if (kept == nullptr) return;
    HB_UNROLL_4
    for (int32_t symbol = team.Rank(); symbol <= bins; symbol += team.Size()) Take(symbol);
  }
};

namespace cpu {
// Offers a split after each bin of a numeric feature, with the missing rows on either side.
void ScanBins(const Candidate& of, Sums missing, SplitEvaluator* evaluator);
}  // namespace cpu

}  // namespace hb
