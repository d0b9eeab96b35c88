#include "train/assign_folds.h"

#include <algorithm>
#include <numeric>

#include "runtime/assert.h"
#include "runtime/collective.h"
#include "runtime/counting_sort.h"
#include "runtime/random.h"

namespace hb {
namespace {

// A stratum is shuffled by sorting its units' random draws. The draws are uniform, so their leading bits give buckets
// of about equal size, which threads sort independently. Units are numbered over all processes, but only a
// process's own have a stratum.
class Buckets {
 public:
  Buckets(const FoldPlan& plan, int64_t first_unit)
      : strata_(plan.strata), first_unit_(first_unit), random_(plan.seed, Purpose::kHoldOut, 0, 0) {
    constexpr int64_t kUnitsInBucket = 512;
    for (const int64_t size : plan.sizes) first_.push_back(first_.back() + DivideUp(size, kUnitsInBucket));
  }

  int64_t Count() const { return first_.back(); }
  int32_t StratumOf(int64_t unit) const { return strata_ == nullptr ? 0 : strata_[unit - first_unit_] - 1; }
  uint64_t DrawOf(int64_t unit) const { return random_.Bits(unit) >> 11; }

  int64_t Of(int64_t unit) const {
    const int32_t stratum = StratumOf(unit);
    return first_[stratum] + (static_cast<int64_t>(DrawOf(unit) >> 21) * (first_[stratum + 1] - first_[stratum]) >> 32);
  }

 private:
  const int32_t* strata_;
  int64_t first_unit_;
  RandomStream random_;
  std::vector<int64_t> first_{0};
};

// The units that all the processes have in a range of buckets.
class Members {
 public:
  // `own` has this process's units in order of their buckets, and `counts` says how many are in each.
  Members(const Context& host, const int32_t* own, const std::vector<int32_t>& counts)
      : buckets_(static_cast<int64_t>(counts.size())), units_(own), before_(buckets_ + 1) {
    const std::vector<int32_t> of_all = GatherAcrossProcesses(host, counts);
    for (size_t i = 0; i < of_all.size(); ++i) {
      begins_.push_back(begins_.back() + of_all[i]);
      before_[i % buckets_ + 1] += of_all[i];
    }
    std::partial_sum(before_.begin(), before_.end(), before_.begin());
    if (!host.distributed) return;
    gathered_ = GatherAcrossProcesses(host, std::vector(own, own + std::accumulate(counts.begin(), counts.end(), 0)));
    units_ = gathered_.data();
  }

  // The units in the range's earlier buckets.
  int64_t Before(int64_t bucket) const { return before_[bucket]; }

  template <class Visit>
  void ForEachIn(int64_t bucket, Visit visit) const {
    for (size_t i = bucket; i + 1 < begins_.size(); i += buckets_)
      std::for_each(units_ + begins_[i], units_ + begins_[i + 1], visit);
  }

 private:
  int64_t buckets_;
  const int32_t* units_;
  std::vector<int32_t> gathered_;
  std::vector<int64_t> begins_{0};  // For each process, and within that for each bucket.
  std::vector<int64_t> before_;
};

}  // namespace

Buffer<int32_t> AssignFolds(const Context& host, const FoldPlan& plan, int64_t units) {
  HB_ASSERT(plan.folds >= 1 && plan.taken.size() == plan.sizes.size());
  const int64_t first_unit = RowsBefore(host, units);
  const Buckets buckets(plan, first_unit);
  std::vector<int64_t> first_not_taken(plan.sizes.size());
  for (int64_t stratum = 0, before = 0; stratum < static_cast<int64_t>(plan.sizes.size()); ++stratum) {
    first_not_taken[stratum] = before + plan.taken[stratum];
    before += plan.sizes[stratum];
  }
  CountingSort sort(host.threads, units, buckets.Count(), [&](int64_t own) { return buckets.Of(first_unit + own); });
  const Buffer<int32_t> by_bucket(host, units);
  sort.Scatter([first_unit, to = by_bucket.data()](int64_t own, int64_t /*bucket*/, int64_t position) {
    to[position] = static_cast<int32_t>(first_unit + own);
  });

  // A process sees the others' units for only so many buckets at a time.
  constexpr int64_t kBucketsAtOnce = 512;
  const int64_t at_once = host.distributed ? kBucketsAtOnce : buckets.Count();
  Buffer<int32_t> folds(host, units);
  for (int64_t first = 0, placed = 0; first < buckets.Count(); first += at_once) {
    const int64_t count = Min(at_once, buckets.Count() - first);
    std::vector<int32_t> counts(count);
    for (int64_t i = 0; i < count; ++i) counts[i] = static_cast<int32_t>(sort.Count(first + i));
    const Members members(host, by_bucket.data() + sort.Begin(first), counts);
    RunRanges(host.threads, count, 16, [&](int64_t begin, int64_t end, int /*worker*/) {
      std::vector<std::pair<uint64_t, int32_t>> drawn;
      for (int64_t bucket = begin; bucket < end; ++bucket) {
        drawn.clear();
        members.ForEachIn(bucket, [&](int32_t unit) { drawn.emplace_back(buckets.DrawOf(unit), unit); });
        std::sort(drawn.begin(), drawn.end());
        auto place = static_cast<int32_t>(placed + members.Before(bucket));
        for (const auto& [draw, unit] : drawn) {
          const int64_t own = unit - first_unit;
          if (own >= 0 && own < units)
            folds.data()[own] = place < first_not_taken[buckets.StratumOf(unit)] ? place % plan.folds + 1 : 0;
          ++place;
        }
      }
    });
    placed += members.Before(count);
  }
  return folds;
}

}  // namespace hb
