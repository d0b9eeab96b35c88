#include "train/trial.h"

#include "runtime/assert.h"

namespace hb {
namespace {

std::vector<double> MeanOfDefined(const std::vector<std::vector<double>>& by_fold) {
  std::vector<double> means;
  for (size_t metric = 0; metric < by_fold[0].size(); ++metric) {
    double sum = 0;
    double defined = 0;
    for (const std::vector<double>& values : by_fold) {
      if (IsMissing(values[metric])) continue;
      sum += values[metric];
      ++defined;
    }
    means.push_back(defined > 0 ? sum / defined : kMissing);
  }
  return means;
}

}  // namespace

Booster& Trial::Add(const BinnedData& data, const TargetArrays& arrays, const BoostSettings& settings,
                    const std::optional<EvalSet>& eval_set, const std::vector<double>& baseline, Boosted* model) {
  HB_ASSERT(!eval_set || !eval_set->metrics.empty());
  if (boosters_.empty()) {
    HB_ASSERT(model != nullptr);
    first_round_ = model->rounds;
    first_metric_ = eval_set ? eval_set->metrics.data() : nullptr;
  }
  Booster& booster = boosters_.emplace_back(data, arrays, settings, eval_set, baseline);
  members_.push_back({&booster, model});
  return booster;
}

bool Trial::WeighsStart() const {
  return first_metric_ != nullptr && (settings_.resumes || (first_round_ > 0 && settings_.patience > 0));
}

std::vector<double> Trial::Weigh(int32_t rounds, const Values& values) {
  std::vector<double> means = MeanOfDefined(values);
  if (first_metric_ != nullptr && stopping_.Record(first_round_, rounds, *first_metric_, means[0]) &&
      mean_history_ != nullptr) {
    for (Booster& booster : boosters_) booster.Monitor()->Keep();
    kept_values_ = values;
  }
  return means;
}

void Trial::RecordStart(const Values& values) { members_[0].model->start_values = Weigh(0, values); }

std::vector<double> Trial::Record(int32_t rounds, const Values& values) {
  std::vector<double> means = Weigh(rounds, values);
  if (mean_history_ != nullptr) mean_history_->insert(mean_history_->end(), means.begin(), means.end());
  for (size_t k = 0; k < members_.size(); ++k) {
    Boosted* model = members_[k].model;
    if (model == nullptr) continue;
    model->history.insert(model->history.end(), values[k].begin(), values[k].end());
    model->best_rounds = first_round_ + stopping_.RoundsToKeep(rounds);
  }
  return means;
}

void Trial::Finish(int32_t rounds) {
  const bool timed_out = members_[0].model->timed_out = !stopping_.IsComplete(rounds);
  if (first_metric_ != nullptr && !timed_out) stopping_.RequireValue(*first_metric_);
  for (const Member& member : members_) {
    if (member.model != nullptr) member.model->Keep(first_round_ + stopping_.RoundsToKeep(rounds));
  }
}

}  // namespace hb
