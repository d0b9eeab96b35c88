// Deals rows to the two ends of an array, with no branch that depends on a row.
#pragma once

#include <cstdint>

namespace hb::cpu {

// The part of the array that is still free.
struct Gap {
  uint32_t* begin;
  uint32_t* end;
};

// Rows whose side is 0 go to the front, in order, and those whose side is 1 go to the back, in reverse order. There
// must be room for them all. Returns what is left.
Gap FillFromBothEnds(Gap gap, const uint32_t* rows, const uint8_t* sides, int count);

}  // namespace hb::cpu
