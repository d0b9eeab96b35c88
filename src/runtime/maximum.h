// The collective for a maximum across rows.
#pragma once

#include "runtime/context.h"

namespace hb {

// As SumAcrossProcesses(), for the greatest of each value.
inline void MaxAcrossProcesses(const Context& /*context*/, uint64_t* /*values*/, int64_t /*count*/) {}

}  // namespace hb
