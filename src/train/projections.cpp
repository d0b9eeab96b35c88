#include "train/projections.h"

#include <numeric>

#include "data/derivation.h"

namespace hb {
namespace {

// The ridge penalty, as a share of a typical column's weighted sum of squares.
constexpr double kPenalty = 1e-4;

double Dot(const double* a, const double* b, int64_t n) { return std::inner_product(a, a + n, b, 0.0); }

void AddMultiple(double factor, const double* from, int64_t n, double* to) {
  for (int64_t k = 0; k < n; ++k) to[k] += factor * from[k];
}

// The mean of of(value) over the training rows where that is finite.
template <class Of>
double MeanOverTraining(const Residuals& residuals, const double* values, Of of) {
  double sum = 0;
  double count = 0;
  for (int64_t row = 0; row < residuals.rows; ++row) {
    if (residuals.part_of_row[row] == 0 || !std::isfinite(of(values[row]))) continue;
    sum += of(values[row]);
    ++count;
  }
  return count > 0 && std::isfinite(sum) ? sum / count : 0;
}

// `by_part` has `size` totals for each part.
std::vector<double> SeenBy(int32_t learner, const std::vector<double>& by_part, int64_t size,
                           const Residuals& residuals) {
  std::vector<double> seen(size);
  for (int32_t part = 1; part <= residuals.parts; ++part) {
    if (residuals.MayLearn(learner, part)) AddMultiple(1, &by_part[part * size], size, seen.data());
  }
  return seen;
}

std::vector<double> SolveRidge(const Eigensystem& products, const std::vector<double>& right) {
  const auto n = static_cast<int64_t>(right.size());
  const double penalty =
      kPenalty * std::accumulate(products.values.begin(), products.values.end(), 0.0) / static_cast<double>(n);
  std::vector<double> solution(n);
  for (int64_t k = 0; k < n && penalty > 0; ++k) {
    const double* vector = &products.vectors[k * n];
    AddMultiple(Dot(vector, right.data(), n) / (products.values[k] + penalty), vector, n, solution.data());
  }
  return solution;
}

}  // namespace

Projections::Projections(const Residuals& residuals, const double* values, int64_t columns)
    : residuals_(residuals), columns_(columns), standardised_(residuals.rows * columns) {
  for (int64_t j = 0; j < columns; ++j) {
    const double* column = values + j * residuals.rows;
    const double centre = MeanOverTraining(residuals, column, [](double value) { return value; });
    const double variance =
        MeanOverTraining(residuals, column, [&](double value) { return (value - centre) * (value - centre); });
    centres_.push_back(centre);
    scales_.push_back(variance > 0 ? std::sqrt(variance) : 1);
    for (int64_t row = 0; row < residuals.rows; ++row)
      standardised_[row * columns + j] = Standardised(column[row], centre, scales_.back());
  }
}

const Eigensystem& Projections::ProductsSeenBy(int32_t part) {
  if (!systems_.empty()) return systems_[part];
  const int64_t size = columns_ * columns_;
  std::vector<double> by_part((residuals_.parts + 1) * size);
  for (int64_t row = 0; row < residuals_.rows; ++row) {
    double weight = 0;
    for (int64_t k = 0; k < residuals_.Outputs(); ++k) weight += residuals_.gradients[k * residuals_.rows + row].second;
    const double* own = &standardised_[row * columns_];
    for (int64_t j = 0; j < columns_; ++j)
      AddMultiple(weight * own[j], own, columns_, &by_part[residuals_.part_of_row[row] * size + j * columns_]);
  }
  for (int32_t learner = 0; learner <= residuals_.parts; ++learner)
    systems_.push_back(Decompose(SeenBy(learner, by_part, size, residuals_), columns_));
  return systems_[part];
}

Learnt Projections::Apply(const std::vector<const double*>& coefficients_of_part) const {
  Learnt learnt{centres_, std::vector<double>(residuals_.rows)};
  learnt.constants.insert(learnt.constants.end(), scales_.begin(), scales_.end());
  learnt.constants.insert(learnt.constants.end(), coefficients_of_part[0], coefficients_of_part[0] + columns_);
  for (int64_t row = 0; row < residuals_.rows; ++row)
    learnt.values[row] =
        Dot(coefficients_of_part[residuals_.part_of_row[row]], &standardised_[row * columns_], columns_);
  return learnt;
}

Learnt Projections::WithCoefficients(const std::vector<double>& coefficients) const {
  return Apply(std::vector<const double*>(residuals_.parts + 1, coefficients.data()));
}

Learnt Projections::PrincipalComponent(int64_t number) {
  const double* vector = &ProductsSeenBy(0).vectors[number * columns_];
  return WithCoefficients({vector, vector + columns_});
}

Learnt Projections::LinearScore(int32_t output) {
  std::vector<double> by_part((residuals_.parts + 1) * columns_);
  for (int64_t row = 0; row < residuals_.rows; ++row) {
    AddMultiple(-residuals_.gradients[output * residuals_.rows + row].first, &standardised_[row * columns_], columns_,
                &by_part[residuals_.part_of_row[row] * columns_]);
  }
  std::vector<std::vector<double>> solutions(residuals_.parts + 1);
  std::vector<const double*> coefficients;
  for (int32_t part = 0; part <= residuals_.parts; ++part) {
    solutions[part] = SolveRidge(ProductsSeenBy(part), SeenBy(part, by_part, columns_, residuals_));
    coefficients.push_back(solutions[part].data());
  }
  return Apply(coefficients);
}

}  // namespace hb
