// Solving a small positive definite system. LAPACK's result would differ from one machine to another.
#pragma once

#include <vector>

namespace hb {

// Only the lower triangle of `matrix`, row by row, is read. An unknown that the earlier ones determine is left at 0.
std::vector<double> SolvePositive(std::vector<double> matrix, std::vector<double> right);

}  // namespace hb
