// Counts and mean residuals of the levels of a factor, or of a pair of factors.
#pragma once

#include "train/residuals.h"

namespace hb {

// A derived predictor as it was learnt.
struct Learnt {
  std::vector<double> constants;  // For its Derivation.
  std::vector<double> values;     // Of the rows that it was learnt from.
};

class LevelStatistics {
 public:
  // `levels` has the rows' levels, one factor after another. The residuals must outlive this.
  LevelStatistics(const Residuals& residuals, const double* levels, int32_t factors);

  // The number of other training rows that have a row's levels.
  Learnt Counts() const;

  // The Newton step of a leaf that held just those rows, shrunk towards 0.
  Learnt Means(int32_t output) const;

 private:
  const Residuals& residuals_;
  std::vector<double> keys_;    // Of the training rows, rising.
  std::vector<int64_t> rows_;   // All the rows with those keys, key by key.
  std::vector<size_t> starts_;  // Of each key among `rows_`, and of their end.
};

}  // namespace hb
