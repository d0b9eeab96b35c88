// Cox's partial likelihood, with Efron's or Breslow's rule for ties. Rows may enter late, and lie in strata. With
// competing causes, each has its own margins, and takes the other causes' events for censoring.
#pragma once

#include <deque>

#include "model/survival.h"
#include "objective/objective.h"
#include "objective/risk_order.h"
#include "objective/tied_times.h"
#include "stats/running_sum.h"

namespace hb {

inline bool UsesEfron(const ObjectiveOptions& options) { return options.Text("ties") != "breslow"; }

// One cause's cumulative baseline hazard at one of its events.
struct HazardStep {
  int32_t stratum;
  double time;
  double cumulative;
};

struct RiskView;

// Those of one cause.
class RiskSets {
 public:
  RiskSets(const Context& context, TimeView times, const RiskOrder& order, bool efron);

  void Gradients(const double* margins, Gradient* gradients) const;
  double LogLikelihood(const double* margins) const;
  std::vector<HazardStep> HazardSteps(const double* margins) const;

  // The first steps of those.
  RiskView SumRisks(const double* margins) const;
  void SumHazards(const RiskView& view) const;

 private:
  Context context_;
  TimeView times_;
  bool efron_;
  Buffer<RiskEntry> entries_;
  Buffer<LateEntry> late_;
  Buffer<uint32_t> firsts_;
  RunningSum risks_;    // From the latest time back.
  RunningSum waiting_;  // The same from the latest entry back, if any row enters late.
  RunningSum hazards_;
  RunningSum tied_hazards_;  // The hazard increments for an event at its own time, when it is only partly at risk.
};

class PartialLikelihood {
 public:
  PartialLikelihood(const Context& context, TargetView y, int causes, bool efron);

  // It does not allocate on a GPU or wait for it.
  void Gradients(const double* margins, Gradient* gradients) const;

  double LogLikelihood(const double* margins) const;
  BaselineHazards Hazards(const double* margins) const;

 private:
  int64_t rows_;
  TiedTimes times_;
  std::deque<RiskSets> causes_;
};

}  // namespace hb
