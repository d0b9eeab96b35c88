#include "stats/cholesky.h"

#include <cmath>
#include <numeric>

#include "runtime/portable.h"

namespace hb {

std::vector<double> SolvePositive(std::vector<double> matrix, std::vector<double> right) {
  const auto n = static_cast<int64_t>(right.size());
  const auto dot = [](const double* a, const double* b, int64_t size) {
    return std::inner_product(a, a + size, b, 0.0);
  };
  for (int64_t i = 0; i < n; ++i) {
    double* row = &matrix[i * n];
    for (int64_t j = 0; j < i; ++j) row[j] = (row[j] - dot(row, &matrix[j * n], j)) / matrix[j * n + j];
    const double left = row[i] - dot(row, row, i);
    row[i] = left > 1e-12 * row[i] ? std::sqrt(left) : kInfinity;
    right[i] = (right[i] - dot(row, right.data(), i)) / row[i];
  }
  for (int64_t i = n - 1; i >= 0; --i) {
    right[i] /= matrix[i * n + i];
    for (int64_t j = 0; j < i; ++j) right[j] -= matrix[i * n + j] * right[i];
  }
  return right;
}

}  // namespace hb
