// The order in which Cox's risk sets are summed: by stratum and then by time, with events first among equal times.
//
// A running sum over it has a slot for each row, and after each stratum one more for its total.
#pragma once

#include "objective/times.h"

namespace hb {

struct RiskEntry {
  uint32_t row;
  uint32_t stratum;  // Counting only the strata that have rows.
  uint32_t first_tied;
  uint32_t tied_events;
  double mean_weight;  // The mean weight of the tied events.
};

// The slots that a row needs if some rows enter late. Their risks are then also summed from the latest entry back.
struct LateEntry {
  uint32_t own;      // In that sum: the row's risk,
  uint32_t waiting;  // and the total of the rows that have not entered before its time.
  uint32_t entered;  // In the sum of hazards: the total up to its entry.
};

struct RiskOrder {
  RiskOrder(const Context& context, TimeView times);

  // Without the last stratum's total, which RunningSum adds.
  int64_t Slots() const { return Max<int64_t>(static_cast<int64_t>(entries.size() + firsts.size()) - 2, 0); }

  // The slots of all the strata's totals but the last.
  std::vector<int64_t> Ends() const;

  std::vector<RiskEntry> entries;
  std::vector<LateEntry> late;   // Beside each entry, or empty.
  std::vector<uint32_t> firsts;  // Each stratum's first entry, and then the number of entries.
};

}  // namespace hb
