// The labels of survival data, as one cause sees them.
#pragma once

#include "objective/targets.h"

namespace hb {

struct TimeView {
  // A time's bounds are equal if it was observed. The last three columns are all present or all absent. Strata and
  // causes count from 0, and a row that was at risk from the start enters at minus infinity.
  enum Column : uint8_t { kLower, kUpper, kEntry, kStratum, kCause, kColumns };

  TargetView y;
  int cause = 0;

  HB_INLINE bool IsPlain() const { return y.label_columns != kColumns; }
  HB_INLINE double Lower(int64_t row) const { return y.Label(row, kLower); }

  // An event of another cause censors the row.
  HB_INLINE double Upper(int64_t row) const {
    return IsPlain() || y.Label(row, kCause) == cause ? y.Label(row, kUpper) : double{kInfinity};
  }

  HB_INLINE double Entry(int64_t row) const { return IsPlain() ? -kInfinity : y.Label(row, kEntry); }
  HB_INLINE uint32_t Stratum(int64_t row) const {
    return IsPlain() ? 0 : static_cast<uint32_t>(y.Label(row, kStratum));
  }
};

}  // namespace hb
