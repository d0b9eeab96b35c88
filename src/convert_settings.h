// Reads a fit's settings from R.
#pragma once

#include "convert.h"
#include "train/booster.h"

namespace hb::r {

// Every setting must be in the list, which must outlive the result.
BoostSettings AsSettings(const Rcpp::List& list);

// Reads `monotone` and `interactions`.
Constraints AsConstraints(const Rcpp::List& list);

}  // namespace hb::r
