// The order in which a factor's levels are tried. The best split into two sets is a cut in it (Fisher, 1958).
#pragma once

#include "runtime/team.h"
#include "tree/growth.h"

namespace hb {

HB_INLINE int32_t SymbolOfEntry(uint64_t entry) { return static_cast<int32_t>(entry & 0xffffffff); }

// Writes an entry for each symbol that the node holds, missing included, ordered by the step that it would take
// alone and then by symbol. Returns their number. `entries` needs room for levels + 1.
template <class TeamType>
HB_INLINE int32_t OrderLevels(const TeamType& team, const SplitRule& rule, FeatureHistogram histogram, int32_t levels,
                              uint64_t* entries) {
  int32_t present = 0;
  for (int32_t first = 0; first <= levels; first += team.Size()) {
    const int32_t symbol = first + team.Rank();
    const Sums sums = symbol <= levels ? histogram[symbol] : Sums{};
    int32_t added = 0;
    const int32_t through = team.Scan(sums.IsEmpty() ? 0 : 1, &added);
    if (!sums.IsEmpty()) {
      const double step = static_cast<double>(sums.gradient) / rule.Resistance(sums);
      entries[present + through - 1] = SortKey(step) >> 32 << 32 | static_cast<uint32_t>(symbol);
    }
    present += added;
  }
  team.Sort(entries, present);
  return present;
}

}  // namespace hb
