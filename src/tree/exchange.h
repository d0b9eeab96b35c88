// Sums histograms over the processes of a distributed fit.
#pragma once

#include "tree/growth.h"

namespace hb {

// Only the built histograms are exchanged, since the others follow by subtraction, and of those only the bins that have
// entries in some process.
void SumBuiltAcrossProcesses(const Context& context, const Growth& growth, const Batch& batch);

}  // namespace hb
