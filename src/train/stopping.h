// Early stopping and the time limit: when a fit ends, and how many rounds it keeps.
#pragma once

#include <chrono>

#include "runtime/collective.h"
#include "runtime/error.h"
#include "train/booster.h"

namespace hb {

class Stopping {
 public:
  Stopping(const Context& context, const BoostSettings& settings) : context_(context), settings_(settings) {}

  // Records the first metric's value after `rounds` were added to `before`. Returns whether that round is now the one
  // to keep.
  //
  // A metric may be undefined at first, as precision is until some row is predicted positive. Patience counts only from
  // its first value, and until then the latest round is kept.
  bool Record(int32_t before, int32_t rounds, const Metric& metric, double value) {
    const bool keeps_latest = settings_.patience == 0;
    if (IsMissing(value)) return keeps_latest || best_round_ < 0;
    const double loss = HigherIsBetter(metric) ? -value : value;
    if (best_round_ >= 0 && (!(loss < least_loss_ - NeededGain(before)) || HasLostPatience(rounds - 1)))
      return keeps_latest;
    least_loss_ = loss;
    best_round_ = rounds;
    return true;
  }

  int32_t RoundsToKeep(int32_t rounds) const {
    return settings_.patience > 0 && best_round_ >= 0 ? best_round_ : rounds;
  }

  // Whether the fit has done all that was asked.
  bool IsComplete(int32_t rounds) const {
    return rounds >= settings_.rounds || (rounds >= settings_.least_rounds && HasLostPatience(rounds));
  }

  bool IsOver(int32_t rounds) const { return IsComplete(rounds) || IsOutOfTime(); }

  // Fails if patience was asked for and no round gave the metric a value.
  void RequireValue(const Metric& metric) const {
    if (settings_.patience == 0 || best_round_ >= 0) return;
    Fail("The metric ", metric.custom ? "function" : metric.measure, " is undefined on the validation rows in every",
         " round, so it cannot choose the number of rounds. Use other rows or another metric.");
  }

 private:
  // A fit without patience has this many rounds at a time to gain on a rival.
  static constexpr int32_t kRoundsToGain = 20;

  int32_t Window() const { return settings_.patience > 0 ? settings_.patience : kRoundsToGain; }
  bool IsBehind() const { return least_loss_ > settings_.loss_to_beat; }

  // A fit that is behind must keep a pace at which it would draw level in three times the rounds that it has had, or at
  // first in 20 windows. This depends only on the best round so far, so a resumed fit decides the same.
  double NeededGain(int32_t before) const {
    if (!std::isfinite(least_loss_)) return 0;
    const double windows = Max(3.0 * (before + best_round_) / Window(), 20.0);
    return Max(settings_.tolerance * std::fabs(least_loss_),
               IsBehind() ? (least_loss_ - settings_.loss_to_beat) / windows : 0);
  }

  bool HasLostPatience(int32_t rounds) const {
    return best_round_ >= 0 && rounds - best_round_ >= Window() && (settings_.patience > 0 || IsBehind());
  }

  bool IsOutOfTime() const {
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start_;
    return settings_.seconds < kInfinity &&
           TotalAcrossProcesses(context_, taken.count() >= settings_.seconds ? 1 : 0) > 0;
  }

  Context context_;
  const BoostSettings& settings_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double least_loss_ = kInfinity;
  int32_t best_round_ = -1;
};

}  // namespace hb
