// Logarithms of probabilities, without cancellation.
#pragma once

#include "runtime/arithmetic.h"

namespace hb {

// ln(1 + e^x).
HB_INLINE double Softplus(double x) { return Max(x, 0.0) + Log1P(Exp(-std::fabs(x))); }

// 1 - e^x, and its logarithm, for x <= 0.
HB_INLINE double OneMinusExp(double x) { return x > -kLn2 / 2 ? -ExpM1NearZero(x) : 1 - Exp(x); }
HB_INLINE double Log1MExp(double x) { return Log(OneMinusExp(x)); }

}  // namespace hb
