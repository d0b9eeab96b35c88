#include "objective/risk_sets.h"

#include <map>

#include "runtime/exact_sum.h"

namespace hb {
namespace {

// The clamp keeps sums of risks, and their inverses, finite.
HB_INLINE double LogRisk(double margin) { return Clamp(margin, -250.0, 250.0); }

}  // namespace

struct RiskView {
  TargetView y;
  bool efron;
  const RiskEntry* entries;
  const LateEntry* late;
  const uint32_t* firsts;
  const double* margins;
  double* risks;
  double* waiting;

  HB_INLINE bool IsEvent(int64_t i) const { return i < entries[i].first_tied + entries[i].tied_events; }
  HB_INLINE double Risk(int64_t i) const { return y.Weight(entries[i].row) * Exp(LogRisk(margins[entries[i].row])); }

  // In `risks`, the total of entry i's stratum from entry `from` on.
  HB_INLINE double* RisksFrom(int64_t i, int64_t from) const {
    const int64_t stratum = entries[i].stratum;
    return risks + (stratum + firsts[stratum] + firsts[stratum + 1] - from);
  }

  // The fraction of the tied events that Efron's method counts as still at risk at this event.
  HB_INLINE double Remaining(int64_t i) const {
    return efron ? 1 - static_cast<double>(i - entries[i].first_tied) / entries[i].tied_events : 1;
  }

  HB_INLINE double AtRisk(int64_t i) const {
    const double* from_here = RisksFrom(i, entries[i].first_tied);
    const double not_left = Remaining(i) * *from_here + (1 - Remaining(i)) * *(from_here - entries[i].tied_events);
    // The difference can round to nothing, but the event's own row is at risk.
    return late == nullptr ? not_left : Max(not_left - waiting[late[i].waiting], Remaining(i) * Risk(i));
  }
};

RiskSets::RiskSets(const Context& context, TimeView times, const RiskOrder& order, bool efron)
    : context_(context),
      times_(times),
      efron_(efron),
      entries_(context, order.entries),
      late_(context, order.late),
      firsts_(context, order.firsts),
      risks_(context, order.Slots(), order.Ends()),
      waiting_(context, order.late.empty() ? 0 : order.Slots(),
               order.late.empty() ? std::vector<int64_t>() : order.Ends()),
      hazards_(context, order.Slots(), order.Ends()),
      tied_hazards_(context, order.Slots(), order.Ends()) {}

RiskView RiskSets::SumRisks(const double* margins) const {
  const RiskView view{times_.y,       efron_,  entries_.data(), late_.data(),
                      firsts_.data(), margins, risks_.data(),   waiting_.data()};
  ForEach(context_, view.y.rows, [=] HB_HOST_DEVICE(int64_t i) {
    const double risk = view.Risk(i);
    *view.RisksFrom(i, i + 1) = risk;
    if (view.late != nullptr) view.waiting[view.late[i].own] = risk;
  });
  risks_.Run();
  waiting_.Run();
  return view;
}

void RiskSets::SumHazards(const RiskView& view) const {
  double* hazard = hazards_.data();
  double* tied_hazard = tied_hazards_.data();
  ForEach(context_, view.y.rows, [=] HB_HOST_DEVICE(int64_t i) {
    const int64_t slot = i + view.entries[i].stratum;
    hazard[slot] = view.IsEvent(i) ? view.entries[i].mean_weight / view.AtRisk(i) : 0;
    tied_hazard[slot] = view.IsEvent(i) ? hazard[slot] * view.Remaining(i) : 0;
  });
  hazards_.Run();
  tied_hazards_.Run();
}

// The hessian is the row's expected number of events, which bounds the true one for any set of rows.
void RiskSets::Gradients(const double* margins, Gradient* gradients) const {
  const RiskView view = SumRisks(margins);
  SumHazards(view);
  const double* hazards = hazards_.data();
  const double* tied = tied_hazards_.data();
  ForEach(context_, view.y.rows, [=] HB_HOST_DEVICE(int64_t i) {
    const RiskEntry entry = view.entries[i];
    const int64_t first = int64_t{entry.first_tied} + entry.stratum;
    const int64_t end = first + entry.tied_events;
    const bool is_event = view.IsEvent(i);
    double hazard = is_event ? hazards[first] + (tied[end] - tied[first]) : hazards[end];
    if (view.late != nullptr) hazard = Max(hazard - hazards[view.late[i].entered], 0.0);
    const double expected = view.Risk(i) * hazard;
    gradients[entry.row] = Gradient::From(expected - (is_event ? view.y.Weight(entry.row) : 0), expected);
  });
}

double RiskSets::LogLikelihood(const double* margins) const {
  const RiskView view = SumRisks(margins);
  return Sum(context_, view.y.rows, [=] HB_HOST_DEVICE(int64_t i) {
    if (!view.IsEvent(i)) return 0.0;
    const RiskEntry entry = view.entries[i];
    return view.y.Weight(entry.row) * LogRisk(margins[entry.row]) - entry.mean_weight * Log(view.AtRisk(i));
  });
}

std::vector<HazardStep> RiskSets::HazardSteps(const double* margins) const {
  SumHazards(SumRisks(margins));
  const std::vector<RiskEntry> entries = entries_.ToHost();
  const std::vector<double> hazards = Download(context_, hazards_.data(), entries_.size() + firsts_.size() - 1);
  const std::vector<double> labels = Download(context_, times_.y.labels, times_.y.rows * times_.y.label_columns);
  TimeView times = times_;
  times.y.labels = labels.data();
  std::vector<HazardStep> steps;
  for (size_t i = 0; i < entries.size(); ++i) {
    const RiskEntry& entry = entries[i];
    if (i != entry.first_tied || entry.tied_events == 0) continue;
    steps.push_back({static_cast<int32_t>(times.Stratum(entry.row)), times.Lower(entry.row),
                     hazards[i + entry.stratum + entry.tied_events]});
  }
  return steps;
}

PartialLikelihood::PartialLikelihood(const Context& context, TargetView y, int causes, bool efron)
    : rows_(y.rows), times_(context, y) {
  for (int cause = 0; cause < causes; ++cause) {
    const TimeView times{times_.View(), cause};
    causes_.emplace_back(context, times, RiskOrder(context, times), efron);
  }
}

void PartialLikelihood::Gradients(const double* margins, Gradient* gradients) const {
  for (size_t k = 0; k < causes_.size(); ++k) causes_[k].Gradients(margins + k * rows_, gradients + k * rows_);
}

double PartialLikelihood::LogLikelihood(const double* margins) const {
  double sum = 0;
  for (size_t k = 0; k < causes_.size(); ++k) sum += causes_[k].LogLikelihood(margins + k * rows_);
  return sum;
}

BaselineHazards PartialLikelihood::Hazards(const double* margins) const {
  std::map<std::pair<int32_t, double>, std::vector<double>> by_time;
  for (size_t k = 0; k < causes_.size(); ++k) {
    for (const HazardStep& step : causes_[k].HazardSteps(margins + k * rows_))
      by_time.try_emplace(by_time.end(), {step.stratum, step.time}, causes_.size())->second[k] = step.cumulative;
  }
  BaselineHazards hazards;
  hazards.cumulative.resize(by_time.size() * causes_.size());
  for (const auto& [key, by_cause] : by_time) {
    const bool goes_on = !hazards.strata.empty() && hazards.strata.back() == key.first;
    // The maximum carries a hazard over other causes' events. Rounding can also lower a running sum in its last bit.
    for (size_t k = 0, at = hazards.times.size(); k < causes_.size(); ++k, at += by_time.size())
      hazards.cumulative[at] = Max(by_cause[k], goes_on ? hazards.cumulative[at - 1] : 0);
    hazards.strata.push_back(key.first);
    hazards.times.push_back(key.second);
  }
  return hazards;
}

}  // namespace hb
