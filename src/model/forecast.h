// What a row's margins say beyond its mean: the parameters and quantiles of its distribution, and its survival curves.
// It needs no device, so R and the scoring library share it.
#pragma once

#include "model/survival.h"

namespace hb {

// The distribution of the response given the margins.
struct ResponseModel {
  enum class Kind : uint8_t { kNone, kNormal, kNegativeBinomial, kPoisson, kGamma, kFailureTime, kCox };

  Kind kind = Kind::kNone;
  int64_t outputs = 1;
  double spread = kMissing;  // The dispersion of counts or amounts, or the scale of failure times.
  TimeDistribution times = TimeDistribution::kLogNormal;
  BaselineHazards hazards;

  // `name` is "none", "normal", "negbin", "poisson", "gamma", "cox", or a distribution of failure times. It throws if
  // the other arguments do not suit that.
  static ResponseModel Named(const std::string& name, int64_t outputs, double spread, BaselineHazards hazards);
};

// In the order of the scoring library's scales.
enum class Quantity : uint8_t { kParameters, kQuantiles, kSurvival, kIncidence };

class Forecast {
 public:
  // `at` has the probabilities of quantiles, or times. It throws if the model cannot give the quantity there. The model
  // must outlive it.
  Forecast(const ResponseModel& model, Quantity quantity, std::vector<double> at);

  // For incidence, all the times of one cause come before the next cause's.
  int64_t Columns() const;

  // Writes one row's values, which are NaN if a margin is, or if `stratum` is negative. It does not allocate.
  void OfRow(const double* margins, int64_t margin_stride, int32_t stratum, double* out, int64_t out_stride) const;

 private:
  double ValueAt(int64_t column, const double* margins, int64_t stride) const;

  const ResponseModel& model_;
  Quantity quantity_;
  std::vector<double> at_;
  std::vector<double> standard_;  // The quantiles for a margin of 0 and a scale of 1, if all rows share a shape.
  std::vector<int64_t> rising_;   // The order of `at_`.
};

}  // namespace hb
