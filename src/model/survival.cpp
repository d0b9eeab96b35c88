#include "model/survival.h"

#include <algorithm>

#include "runtime/error.h"

namespace hb {

TimeDistribution TimeDistributionNamed(const std::string& name) {
  if (name == "lognormal") return TimeDistribution::kLogNormal;
  if (name == "loglogistic") return TimeDistribution::kLogLogistic;
  if (name == "weibull") return TimeDistribution::kWeibull;
  Fail("There is no distribution of failure times named '", name, "'.");
}

void BaselineHazards::Check(int64_t causes) const {
  if (cumulative.size() != times.size() * causes || !(strata.empty() || strata.size() == times.size()) ||
      !std::is_sorted(strata.begin(), strata.end())) {
    Fail("The model is damaged: its baseline hazard must have a value for each time.");
  }
}

CoxCurves::CoxCurves(const BaselineHazards& hazards, int32_t stratum, const double* margins, int64_t causes,
                     int64_t stride)
    : hazards_(hazards),
      margins_(margins),
      causes_(causes),
      stride_(stride),
      count_(static_cast<int64_t>(hazards.times.size())) {
  if (hazards.strata.empty()) return;
  const auto [first, end] = std::equal_range(hazards.strata.begin(), hazards.strata.end(), stratum);
  first_ = first - hazards.strata.begin();
  count_ = end - first;
}

int64_t CoxCurves::EventsUntil(double time) const {
  return PartitionPoint(count_, [&](int64_t k) { return hazards_.times[first_ + k] <= time; });
}

double CoxCurves::Baseline(int64_t cause, int64_t events) const {
  return events == 0 ? 0 : hazards_.cumulative[cause * hazards_.times.size() + first_ + events - 1];
}

// Adding logarithms avoids 0 * Inf where a margin is huge and no event has happened yet.
double CoxCurves::TotalHazard(int64_t events) const {
  double total = 0;
  for (int64_t k = 0; k < causes_; ++k) total += Exp(margins_[k * stride_] + Log(Baseline(k, events)));
  return total;
}

double CoxCurves::Quantile(double prob) const {
  const double needed = Log1P(prob / (1 - prob));
  const int64_t at = PartitionPoint(count_, [&](int64_t k) { return !(TotalHazard(k + 1) >= needed); });
  return at < count_ ? hazards_.times[first_ + at] : kMissing;
}

// Each drop in survival is shared among the causes as their hazards are, so the probabilities add up to 1.
void CoxCurves::Incidence(const std::vector<double>& times, const std::vector<int64_t>& rising, double* out,
                          int64_t stride) const {
  const auto count = static_cast<int64_t>(times.size());
  const auto result = [&](int64_t cause, int64_t time) -> double& { return out[(cause * count + time) * stride]; };
  double survival = 1;
  int64_t done = 0;
  for (int64_t place = 0; place < count; ++place) {
    const int64_t at = rising[place];
    for (int64_t k = 0; k < causes_; ++k) result(k, at) = place == 0 ? 0 : result(k, rising[place - 1]);
    for (const int64_t events = EventsUntil(times[at]); done < events; ++done) {
      const auto hazard_of = [&](int64_t k) {
        const double rise = Baseline(k, done + 1) - Baseline(k, done);
        return rise == 0 ? 0 : rise * Exp(Min(margins_[k * stride_], 300.0));
      };
      double total = 0;
      for (int64_t k = 0; k < causes_; ++k) total += hazard_of(k);
      if (total == 0) continue;
      const double drop = survival * OneMinusExp(-total);
      for (int64_t k = 0; k < causes_; ++k) result(k, at) += drop * (hazard_of(k) / total);
      survival -= drop;
    }
  }
}

}  // namespace hb
