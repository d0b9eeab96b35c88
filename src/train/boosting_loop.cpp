#include "train/boosting_loop.h"

#include <map>

#include "runtime/gpu.h"
#include "runtime/interrupt.h"

namespace hb {
namespace {

std::vector<Member> MembersOf(const std::vector<Trial*>& trials) {
  std::vector<Member> members;
  for (const Trial* trial : trials) members.insert(members.end(), trial->Members().begin(), trial->Members().end());
  return members;
}

// Empty if the trials have no evaluation sets.
std::vector<EvalMonitor*> MonitorsOf(const std::vector<Trial*>& trials) {
  std::vector<EvalMonitor*> monitors;
  for (const Member& member : MembersOf(trials)) {
    if (member.booster->Monitor() != nullptr) monitors.push_back(member.booster->Monitor());
  }
  return monitors;
}

void Snapshot(const std::vector<Trial*>& trials) {
  const std::vector<EvalMonitor*> monitors = MonitorsOf(trials);
  if (monitors.empty()) return;
  for (const Member& member : MembersOf(trials)) member.booster->Monitor()->SetParameters(member.booster->Parameters());
  EvalMonitor::Snapshot(monitors);
}

// Each trial's metrics for the last snapshot.
std::vector<Trial::Values> ComputeMetrics(const std::vector<Trial*>& trials) {
  const std::vector<EvalMonitor*> monitors = MonitorsOf(trials);
  const Trial::Values all =
      monitors.empty() ? Trial::Values(MembersOf(trials).size()) : EvalMonitor::ComputeMetrics(monitors);
  std::vector<Trial::Values> by_trial;
  auto next = all.begin();
  for (const Trial* trial : trials) {
    const auto first = std::exchange(next, next + static_cast<int64_t>(trial->Members().size()));
    by_trial.emplace_back(first, next);
  }
  return by_trial;
}

std::deque<Cohort> MakeCohorts(const BinnedData& data, const std::vector<Member>& members, bool abreast) {
  // The objectives' temporary buffers are gone by now, so under a cap the growers' arrays are placed afresh.
  MemoryNeed need;
  for (const Member& member : members) need = need + member.booster->Need();
  if (IsCapped(data.context)) RequireMemory(data.context, need.trees, "boosting", need.workspace);
  std::deque<Cohort> cohorts;
  for (const std::vector<Member>& group : Cohort::Group(members, abreast)) cohorts.emplace_back(group);
  return cohorts;
}

class BoostingLoop {
 public:
  BoostingLoop(const BinnedData& data, const std::vector<Trial*>& trials, Schedule schedule,
               const RoundObserver& observer)
      : data_(data),
        schedule_(schedule),
        observer_(observer),
        first_round_(trials[0]->FirstRound()),
        growing_(trials),
        cohorts_(MakeCohorts(data, MembersOf(trials), schedule.grows_at_once && data.context.OnGpu())) {
    for (Cohort& cohort : cohorts_) cohort.Start(columns_.try_emplace(&cohort.Data(), cohort.Data()).first->second);
  }

  void Run() {
    WeighStarts();
    try {
      EndTrials([](const Trial* trial) { return trial->MostRounds() == 0; });
      const bool evaluates = !MonitorsOf(growing_).empty();
      const bool overlaps =
          schedule_.grows_at_once && schedule_.overlaps &&
          std::all_of(cohorts_.begin(), cohorts_.end(), std::mem_fn(&Cohort::MayGrowWhileDownloading));
      const auto is_over = [&](const Trial* trial) { return trial->IsOver(rounds_added_); };
      while (!growing_.empty()) {
        GrowRound();
        // With nothing to evaluate, a GPU runs a batch of short rounds before the host waits for it.
        if (!evaluates && rounds_added_ < growing_[0]->MostRounds() && !cohorts_[0].IsFull()) continue;
        is_round_open_ = true;
        if (overlaps && std::none_of(growing_.begin(), growing_.end(), is_over)) continue;
        CloseRound();
        EndTrials(is_over);
      }
    } catch (...) {
      StoreTrees();
      throw;
    }
  }

 private:
  void WeighStarts() {
    std::vector<Trial*> weighed;
    for (Trial* trial : growing_) {
      for (const Member& member : trial->Members()) {
        if (member.model != nullptr) member.model->Start(*member.booster);
      }
      if (trial->WeighsStart()) weighed.push_back(trial);
    }
    Snapshot(weighed);
    const std::vector<Trial::Values> values = ComputeMetrics(weighed);
    for (size_t k = 0; k < weighed.size(); ++k) weighed[k]->RecordStart(values[k]);
  }

  void GrowRound() {
    const std::vector<Member> members = MembersOf(growing_);
    for (const Member& member : members) member.booster->BeforeRound();
    GrowTrees();
    for (Cohort& cohort : cohorts_) cohort.Queue(first_round_ + rounds_added_);
    ++rounds_added_;
    for (const Member& member : members) {
      member.booster->AfterRound();
      if (member.model != nullptr) member.model->RecordParameters(*member.booster);
    }
    Snapshot(growing_);
  }

  // Meanwhile a GPU closes the round before, if that is still open.
  void GrowTrees() {
    const auto count = static_cast<int64_t>(cohorts_.size());
    const auto grow = [&](int64_t k) { cohorts_[k].Grow(first_round_ + rounds_added_); };
    if constexpr (kWithCuda) {
      if (schedule_.grows_at_once && data_.context.OnGpu())
        return gpu::RunTogether(data_.context.device, count, grow, [&] { CloseRound(); });
    }
    if (schedule_.grows_at_once) return RunSideBySide(data_.context.threads, count, grow);
    for (int64_t k = 0; k < count; ++k) grow(k);
  }

  void StoreTrees() {
    for (Cohort& cohort : cohorts_) cohort.Store();
  }

  // Evaluates and reports the open round, if there is one.
  void CloseRound() {
    if (!std::exchange(is_round_open_, false)) return;
    // The earlier rounds' trees are stored first, while a GPU is still working on the latest.
    StoreTrees();
    for (Cohort& cohort : cohorts_) cohort.Download();
    // Folds are usually closed while the next round grows. A single fit is not, and would keep a GPU waiting here.
    if (growing_[0]->HasFolds()) StoreTrees();
    const std::vector<Trial::Values> values = ComputeMetrics(growing_);
    const std::vector<double> first_means = growing_[0]->Record(rounds_added_, values[0]);
    for (size_t k = 1; k < growing_.size(); ++k) growing_[k]->Record(rounds_added_, values[k]);
    if (observer_) observer_(rounds_added_, first_means);
    PollInterrupt();
  }

  template <class Ends>
  void EndTrials(Ends ends) {
    for (Trial* trial : std::exchange(growing_, {})) {
      if (!ends(trial)) {
        growing_.push_back(trial);
        continue;
      }
      for (Cohort& cohort : cohorts_) {
        for (const Member& member : trial->Members()) cohort.Retire(member.booster);
      }
      trial->Finish(rounds_added_);
    }
  }

  const BinnedData& data_;
  Schedule schedule_;
  const RoundObserver& observer_;
  int32_t first_round_;
  std::vector<Trial*> growing_;
  std::deque<Cohort> cohorts_;
  std::map<const BinnedData*, ColumnCopy> columns_;  // They come last, so that they take only memory that is spare.
  int32_t rounds_added_ = 0;
  bool is_round_open_ = false;  // CloseRound() has yet to download and report the last round.
};

}  // namespace

void RunTrials(const BinnedData& data, const std::vector<Trial*>& trials, Schedule schedule,
               const RoundObserver& observer) {
  BoostingLoop(data, trials, schedule, observer).Run();
}

}  // namespace hb
