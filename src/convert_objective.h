// An objective's options, as engine_options() in R gives them.
#pragma once

#include "convert.h"

namespace hb::r {

// The list must outlive the result, which may call a function in it.
ObjectiveOptions AsOptions(const Rcpp::List& list);

}  // namespace hb::r
