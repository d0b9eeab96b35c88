// Fits a forest's values again on other rows, round by round, and keeps its splits. It runs on the host.
#pragma once

#include "train/booster.h"

namespace hb {

// The fraction `keep` of each old value stays, and so does that of the objective's `parameters`, which are those of the
// start and of each round. Both are changed in place.
void RenewLeaves(const Context& host, const Source& source, const TargetArrays& arrays, const BoostSettings& settings,
                 double keep, Forest* forest, std::vector<double>* parameters);

}  // namespace hb
