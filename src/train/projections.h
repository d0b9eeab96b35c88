// Linear combinations of numeric columns, which let a tree split at an angle.
#pragma once

#include "stats/eigen.h"
#include "train/level_statistics.h"

namespace hb {

class Projections {
 public:
  // `values` has the rows' numbers, one column after another. The residuals must outlive this.
  Projections(const Residuals& residuals, const double* values, int64_t columns);

  // Of the standardised columns.
  Learnt WithCoefficients(const std::vector<double>& coefficients) const;

  // Counted from 0, by falling variance.
  Learnt PrincipalComponent(int64_t number);

  // The ridge regression of an output's residuals on the columns.
  Learnt LinearScore(int32_t output);

 private:
  // The weighted products of the columns over the rows that a part may learn from.
  const Eigensystem& ProductsSeenBy(int32_t part);
  Learnt Apply(const std::vector<const double*>& coefficients_of_part) const;

  const Residuals& residuals_;
  int64_t columns_;
  std::vector<double> centres_;
  std::vector<double> scales_;
  std::vector<double> standardised_;  // Row by row.
  std::vector<Eigensystem> systems_;  // For each part, once one is needed.
};

}  // namespace hb
