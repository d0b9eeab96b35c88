// One model's state on the device, from round to round. A Cohort grows its trees.
#pragma once

#include <optional>

#include "train/eval_set.h"

namespace hb {

// The defaults are in R alone.
struct BoostSettings {
  std::string objective;
  ObjectiveOptions options;
  int32_t rounds{};    // The most rounds to add.
  int32_t patience{};  // If positive, stop after this many rounds without a better first metric, and keep the best.
  double seconds{};    // No round but the first starts after this time.
  bool resumes{};      // The starting model is an interrupted fit's best so far, and each fold has its own.
  // So many rounds are evaluated even if patience runs out first. That does not change which round is the best.
  int32_t least_rounds{};
  // A round is the new best only if it lowers the loss by this fraction.
  double tolerance{};
  // The first metric of a rival, signed so that lower is better. A fit that gains on it too slowly gives up.
  double loss_to_beat = kInfinity;
  int32_t bags = 1;
  bool vector_leaves{};
  TreeSettings tree;
  Constraints constraints;
  HistogramBudget histograms;

  RoundShape Shape() const { return {options.outputs, bags, vector_leaves}; }
};

// What boosting takes of a device's memory. The figures of several models add up.
struct MemoryNeed {
  double rows = 0;   // For targets and margins.
  double trees = 0;  // For the grower, with the smallest batches.
  // These two are wanted if there is room: for histograms and metrics, and before the first round for the objective.
  double workspace = 0;
  double setup = 0;

  static MemoryNeed Of(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
                       const std::optional<EvalSet>& eval_set);

  MemoryNeed operator+(const MemoryNeed& other) const {
    return {rows + other.rows, trees + other.trees, workspace + other.workspace, setup + other.setup};
  }

  // Call it before making the boosters.
  void Require(const Context& context, const char* purpose) const {
    RequireMemory(context, rows + trees, purpose, workspace + setup);
  }
};

class Booster {
 public:
  // The data, arrays and evaluation set must outlive it. If `baseline` is empty, it is fitted.
  Booster(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
          const std::optional<EvalSet>& eval_set, std::vector<double> baseline);
  Booster(const Booster&) = delete;
  Booster& operator=(const Booster&) = delete;
  ~Booster() = default;

  const BinnedData& Data() const { return data_; }

  // As they were given, but suited to the objective and the data.
  const BoostSettings& Settings() const { return settings_; }
  const MemoryNeed& Need() const { return need_; }
  const Objective& Loss() const { return *objective_; }
  double* Margins() const { return margins_.data(); }

  void BeforeRound() { objective_->BeforeRound(margins_.data()); }
  void AfterRound() { objective_->AfterRound(margins_.data()); }

  const std::vector<double>& Baseline() const { return baseline_; }
  std::vector<double> Parameters() const { return objective_->Parameters(); }

  // Null without an evaluation set.
  EvalMonitor* Monitor() const { return monitor_.get(); }

 private:
  const BinnedData& data_;
  BoostSettings settings_;
  MemoryNeed need_;
  Targets targets_;
  std::unique_ptr<Objective> objective_;
  std::vector<double> baseline_;
  Buffer<double> margins_;
  std::unique_ptr<EvalMonitor> monitor_;
};

}  // namespace hb
