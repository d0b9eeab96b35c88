// Gauss-Legendre quadrature on [0, 1].
#pragma once

#include <vector>

namespace hb {

struct QuadraturePoint {
  double at;
  double weight;
};

// The rule of `n` points, which integrates every polynomial of degree below 2n exactly. It takes nothing from the
// platform's maths library, so its bits are the same everywhere.
std::vector<QuadraturePoint> GaussLegendre(int n);

}  // namespace hb
