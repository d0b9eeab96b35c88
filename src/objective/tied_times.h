// Ties survival times that differ only by rounding, by the rule of survival::aeqSurv().
#pragma once

#include "objective/times.h"

namespace hb {

// Consecutive distinct times are tied if their difference, alone or relative to the mean distinct time, is at most the
// square root of the machine epsilon. Each run of tied times takes its smallest value. Rows of weight 0 are ignored.
class TiedTimes {
 public:
  // The labels must outlive this. It waits for the device.
  TiedTimes(const Context& context, TargetView y);

  TargetView View() const { return view_; }

 private:
  TargetView view_;
  Buffer<double> bounds_;  // Empty if no time changed.
};

}  // namespace hb
