// Models whose trees grow abreast: each step of a round is one launch for them all. A small fit leaves a GPU waiting on
// latency, so more models cost it little.
#pragma once

#include "train/boosted.h"

namespace hb {

struct Member {
  Booster* booster;
  Boosted* model;  // Receives its trees. Null if they are not wanted.
};

class Cohort {
 public:
  // Puts together the members that can share a grower, if `abreast`. Otherwise each is alone.
  static std::vector<std::vector<Member>> Group(std::vector<Member> members, bool abreast);

  // `members` is one of those groups. The boosters and models must outlive this.
  explicit Cohort(std::vector<Member> members);
  Cohort(const Cohort&) = delete;
  Cohort& operator=(const Cohort&) = delete;
  ~Cohort() = default;

  const BinnedData& Data() const { return data_; }

  // Call it once, before the first round. The copy must last as long as it grows.
  void Start(const ColumnCopy& columns);

  // Neither allocates on a GPU. Queue() keeps the round's trees for Download(), and needs !IsFull().
  void Grow(int32_t round);
  void Queue(int32_t round);
  bool MayGrowWhileDownloading() const { return downloader_.HoldsCopies(); }
  bool IsFull() const { return downloader_.IsFull(); }

  // Download() waits for the rounds that have grown, unless no one wants their trees and there is room for more.
  // Store() then appends them to the models.
  void Download();
  void Store();

  // The booster's model gets the trees that have grown, and no more. It does nothing if the booster is not a member.
  void Retire(const Booster* booster);
  bool IsRetired() const { return growing_ == 0; }

 private:
  const BinnedData& data_;
  std::vector<Member> members_;
  size_t growing_;
  Grower grower_;
  TreeDownloader downloader_;
  std::vector<GrownTrees> downloaded_;
  std::function<void()> run_round_;
};

}  // namespace hb
