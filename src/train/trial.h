// The models of one choice of settings: a single fit, or folds that stop together by the mean of their metrics.
#pragma once

#include <deque>

#include "train/cohort.h"
#include "train/stopping.h"

namespace hb {

class Trial {
 public:
  // The arguments must outlive it, and the time limit counts from here. If `mean_history` is not null, the models are
  // folds. It receives each round's mean metrics, and each fold keeps its held-out margins from the best round.
  Trial(const Context& context, const BoostSettings& settings, std::vector<double>* mean_history = nullptr)
      : settings_(settings), mean_history_(mean_history), stopping_(context, settings) {}

  // Adds a booster whose trees go to `model`, or are discarded if that is null. The first needs a model, and the
  // evaluation sets must all have the same metrics. Booster's constructor describes the other arguments.
  Booster& Add(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
               const std::optional<EvalSet>& eval_set, const std::vector<double>& baseline, Boosted* model);

  const std::vector<Member>& Members() const { return members_; }
  bool HasFolds() const { return mean_history_ != nullptr; }
  int32_t FirstRound() const { return first_round_; }
  int32_t MostRounds() const { return settings_.rounds; }

  // Whether early stopping may keep the model that it starts from, so that this must be evaluated too.
  bool WeighsStart() const;

  // These take each member's metrics after so many added rounds. Record() returns their means.
  using Values = std::vector<std::vector<double>>;
  void RecordStart(const Values& values);
  std::vector<double> Record(int32_t rounds, const Values& values);

  // For folds: each one's metrics in the round to keep.
  const Values& KeptValues() const { return kept_values_; }

  // Until that round is recorded, it tells whether the trial could be over.
  bool IsOver(int32_t rounds) const { return stopping_.IsOver(rounds); }

  // Cuts the models down to the rounds to keep. They must hold all that were added.
  void Finish(int32_t rounds);

 private:
  std::vector<double> Weigh(int32_t rounds, const Values& values);

  const BoostSettings& settings_;
  std::vector<double>* mean_history_;
  Stopping stopping_;
  const Metric* first_metric_ = nullptr;  // Null without an evaluation set.
  int32_t first_round_ = 0;
  Values kept_values_;
  std::deque<Booster> boosters_;
  std::vector<Member> members_;
};

}  // namespace hb
