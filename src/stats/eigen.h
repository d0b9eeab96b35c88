// The eigenvectors of a small symmetric matrix. LAPACK's would differ from one machine to another.
#pragma once

#include <cstdint>
#include <vector>

namespace hb {

struct Eigensystem {
  std::vector<double> values;   // Falling.
  std::vector<double> vectors;  // One after another, each of length 1.
};

// By Jacobi's method. `matrix` has n rows and n columns.
Eigensystem Decompose(std::vector<double> matrix, int64_t n);

}  // namespace hb
