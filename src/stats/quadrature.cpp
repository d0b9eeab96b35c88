#include "stats/quadrature.h"

namespace hb {
namespace {

// By Taylor's series, for an angle from 0 to pi.
double Cosine(double angle) {
  double sum = 1;
  for (int k = 24; k > 0; k -= 2) sum = 1 - sum * angle * angle / (k * (k - 1));
  return sum;
}

struct Tangent {
  double value;
  double slope;
};

Tangent Legendre(int degree, double x) {
  double value = 1;
  double before = 0;
  for (int k = 1; k <= degree; ++k) {
    const double next = ((2 * k - 1) * x * value - (k - 1) * before) / k;
    before = value;
    value = next;
  }
  return {value, degree * (before - x * value) / ((1 - x) * (1 + x))};
}

}  // namespace

std::vector<QuadraturePoint> GaussLegendre(int n) {
  constexpr double kPi = 3.141592653589793;
  constexpr int kNewtonSteps = 6;  // The first guess is right to two digits, and each step doubles them.
  std::vector<QuadraturePoint> points(n);
  for (int i = 0; i < n; ++i) {
    double root = Cosine(kPi * (i + 0.75) / (n + 0.5));
    for (int step = 0; step < kNewtonSteps; ++step) {
      const Tangent tangent = Legendre(n, root);
      root -= tangent.value / tangent.slope;
    }
    const double slope = Legendre(n, root).slope;
    points[i] = {(1 - root) / 2, 1 / ((1 - root) * (1 + root) * slope * slope)};
  }
  return points;
}

}  // namespace hb
