#include "train/cohort.h"

#include <tuple>

#include "runtime/gpu.h"

namespace hb {
namespace {

// With more trees or rows than this a launch fills the device, and a larger cohort would only wait for its deepest
// tree. Cohorts run on separate streams, where one's short kernels fill the gaps in another's.
constexpr int64_t kMostTrees = 32;
constexpr int64_t kMostRows = int64_t{1} << 23;

bool CanShare(const Booster& a, const Booster& b) {
  const auto is_plain = [](const Booster& booster) {
    return !booster.Loss().FollowsTrees() && (booster.Monitor() == nullptr || !booster.Monitor()->HasOwnData());
  };
  const auto kind = [](const BoostSettings& of) {
    return std::make_tuple(of.options.outputs, of.bags, of.vector_leaves, of.tree.leaves > 0,
                           std::cref(of.constraints.monotone), std::cref(of.constraints.interactions));
  };
  return &a.Data() == &b.Data() && is_plain(a) && is_plain(b) && kind(a.Settings()) == kind(b.Settings());
}

Grower MakeGrower(const std::vector<Member>& members) {
  const Booster& first = *members[0].booster;
  std::vector<TreeSettings> models;
  HistogramBudget budget = first.Settings().histograms;
  budget.bytes = 0;
  for (const Member& member : members) {
    models.push_back(member.booster->Settings().tree);
    budget.bytes += member.booster->Settings().histograms.bytes;
  }
  return {first.Data(), models, first.Settings().Shape(), budget, first.Settings().constraints, &first.Loss()};
}

}  // namespace

std::vector<std::vector<Member>> Cohort::Group(std::vector<Member> members, bool abreast) {
  if (abreast) {
    std::stable_sort(members.begin(), members.end(), [](const Member& a, const Member& b) {
      return a.booster->Settings().tree.depth > b.booster->Settings().tree.depth;
    });
  }
  const int64_t most_trees = abreast ? Min(kMostTrees, kMostRows / members[0].booster->Data().all_rows) : 0;
  std::vector<std::vector<Member>> groups;
  for (const Member& member : members) {
    const auto has_room = [&](const std::vector<Member>& group) {
      return static_cast<int64_t>(group.size() + 1) * member.booster->Settings().Shape().Trees() <= most_trees &&
             CanShare(*group[0].booster, *member.booster);
    };
    const auto found = std::find_if(groups.begin(), groups.end(), has_room);
    (found == groups.end() ? groups.emplace_back() : *found).push_back(member);
  }
  return groups;
}

Cohort::Cohort(std::vector<Member> members)
    : data_(members[0].booster->Data()),
      members_(std::move(members)),
      growing_(members_.size()),
      grower_(MakeGrower(members_)),
      downloader_(grower_.MakeDownloader()) {
  std::vector<double*> margins;
  for (const Member& member : members_) margins.push_back(member.booster->Margins());
  grower_.AddTo(margins);
  if (const EvalMonitor* monitor = members_[0].booster->Monitor()) monitor->Follow(&grower_);
}

void Cohort::Start(const ColumnCopy& columns) {
  grower_.RouteBy(columns);
  run_round_ = [this] {
    for (size_t k = 0; k < members_.size(); ++k) {
      const Booster& booster = *members_[k].booster;
      booster.Loss().Gradients(booster.Margins(), grower_.Gradients(static_cast<int32_t>(k)));
    }
    grower_.Grow();
  };
  // A round is dozens of short kernel launches. In a CUDA graph each costs about a quarter as much.
  if constexpr (kWithCuda) {
    if (data_.context.OnGpu() && members_[0].booster->Settings().rounds >= 8 && !grower_.Waits() && !HasArraysOnHost())
      run_round_ = gpu::Record(data_.context.device, run_round_);
  }
}

void Cohort::Grow(int32_t round) {
  if (IsRetired()) return;
  for (const Member& member : members_) member.booster->Loss().StartRound(round);
  grower_.StartRound(round);
  run_round_();
}

void Cohort::Queue(int32_t round) {
  if (!IsRetired()) downloader_.Add(round);
}

void Cohort::Download() {
  const auto wants_trees = [](const Member& member) { return member.model != nullptr; };
  if (IsFull() || std::any_of(members_.begin(), members_.end(), wants_trees)) downloaded_ = downloader_.Collect();
}

void Cohort::Store() {
  const std::vector<GrownTrees> rounds = std::exchange(downloaded_, {});
  for (size_t k = 0; k < members_.size(); ++k) {
    if (members_[k].model != nullptr) members_[k].model->Append(data_, rounds, static_cast<int32_t>(k));
  }
}

void Cohort::Retire(const Booster* booster) {
  for (size_t k = 0; k < members_.size(); ++k) {
    if (members_[k].booster != booster) continue;
    Store();
    downloader_.Collect();  // Any rounds that are left are unwanted, but this reports an overflow in them.
    members_[k].model = nullptr;
    if (--growing_ > 0) grower_.Retire(static_cast<int32_t>(k));
  }
}

}  // namespace hb
