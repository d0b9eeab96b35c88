#include "stats/eigen.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hb {
namespace {

// Rotates two vectors of n elements, which lie `step` apart.
void Rotate(double* a, double* b, int64_t n, int64_t step, double cosine, double sine) {
  for (int64_t k = 0; k < n * step; k += step) {
    const double first = a[k];
    a[k] = cosine * first - sine * b[k];
    b[k] = sine * first + cosine * b[k];
  }
}

// Makes each element off the diagonal zero in turn. Returns whether any was large enough to need it.
bool Sweep(double* matrix, double* vectors, int64_t n) {
  bool has_rotated = false;
  for (int64_t p = 0; p < n; ++p) {
    for (int64_t q = p + 1; q < n; ++q) {
      const double off = matrix[p * n + q];
      if (!(std::fabs(off) > 1e-14 * (std::fabs(matrix[p * n + p]) + std::fabs(matrix[q * n + q])))) continue;
      const double ratio = (matrix[q * n + q] - matrix[p * n + p]) / (2 * off);
      const double tangent = (ratio < 0 ? -1 : 1) / (std::fabs(ratio) + std::sqrt(ratio * ratio + 1));
      const double cosine = 1 / std::sqrt(tangent * tangent + 1);
      Rotate(matrix + p * n, matrix + q * n, n, 1, cosine, tangent * cosine);
      Rotate(matrix + p, matrix + q, n, n, cosine, tangent * cosine);
      Rotate(vectors + p * n, vectors + q * n, n, 1, cosine, tangent * cosine);
      has_rotated = true;
    }
  }
  return has_rotated;
}

}  // namespace

Eigensystem Decompose(std::vector<double> matrix, int64_t n) {
  constexpr int kMostSweeps = 30;
  std::vector<double> vectors(n * n);
  for (int64_t k = 0; k < n; ++k) vectors[k * n + k] = 1;
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    if (!Sweep(matrix.data(), vectors.data(), n)) break;
  }
  std::vector<int64_t> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t a, int64_t b) { return matrix[a * n + a] > matrix[b * n + b]; });
  Eigensystem system;
  for (const int64_t k : order) {
    system.values.push_back(matrix[k * n + k]);
    system.vectors.insert(system.vectors.end(), vectors.begin() + k * n, vectors.begin() + (k + 1) * n);
  }
  return system;
}

}  // namespace hb
