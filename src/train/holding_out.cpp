#include "train/holding_out.h"

#include <algorithm>
#include <numeric>

#include "runtime/random.h"
#include "runtime/thread_pool.h"

namespace hb {
namespace {

// A stratum is shuffled by sorting its units' draws. These are uniform, so their leading bits part them into buckets of
// about equal size, which threads can sort alone.
class Buckets {
 public:
  explicit Buckets(const Deal& deal) : strata_(deal.strata), random_(deal.seed, Purpose::kHoldOut, 0, 0) {
    constexpr int64_t kUnitsInBucket = 512;
    for (const int64_t size : deal.sizes) first_.push_back(first_.back() + DivideUp(size, kUnitsInBucket));
  }

  int64_t Count() const { return first_.back(); }
  int32_t StratumOf(int64_t unit) const { return strata_ == nullptr ? 0 : strata_[unit] - 1; }
  uint64_t DrawOf(int64_t unit) const { return random_.Bits(unit) >> 11; }

  int64_t Of(int64_t unit) const {
    const int32_t stratum = StratumOf(unit);
    return first_[stratum] + (static_cast<int64_t>(DrawOf(unit) >> 21) * (first_[stratum + 1] - first_[stratum]) >> 32);
  }

 private:
  const int32_t* strata_;
  RandomStream random_;
  std::vector<int64_t> first_{0};
};

template <class Visit>
void ForEachUnit(int64_t units, Visit visit) {
  RunRanges(1, units, 1 << 16, [&](int64_t begin, int64_t end, int /*worker*/) {
    for (int64_t unit = begin; unit < end; ++unit) visit(unit);
  });
}

}  // namespace

std::vector<int32_t> DealUnits(const Deal& deal, int threads) {
  const Buckets buckets(deal);
  std::vector<int64_t> first_not_taken;
  int64_t units = 0;
  for (size_t stratum = 0; stratum < deal.sizes.size(); ++stratum) {
    first_not_taken.push_back(units + deal.taken[stratum]);
    units += deal.sizes[stratum];
  }
  std::vector<int64_t> begins(buckets.Count() + 1);
  ForEachUnit(units, [&](int64_t unit) { ++begins[buckets.Of(unit) + 1]; });
  std::partial_sum(begins.begin(), begins.end(), begins.begin());
  std::vector<int32_t> by_bucket(units);
  std::vector<int64_t> next = begins;
  ForEachUnit(units, [&](int64_t unit) { by_bucket[next[buckets.Of(unit)]++] = static_cast<int32_t>(unit); });

  std::vector<int32_t> folds(units);
  RunRanges(threads, buckets.Count(), 16, [&](int64_t first, int64_t end, int /*worker*/) {
    std::vector<std::pair<uint64_t, int32_t>> drawn;
    for (int64_t bucket = first; bucket < end; ++bucket) {
      drawn.clear();
      for (int64_t at = begins[bucket]; at < begins[bucket + 1]; ++at) {
        drawn.emplace_back(buckets.DrawOf(by_bucket[at]), by_bucket[at]);
      }
      std::sort(drawn.begin(), drawn.end());
      auto place = static_cast<int32_t>(begins[bucket]);
      for (const auto& [draw, unit] : drawn) {
        if (place < first_not_taken[buckets.StratumOf(unit)]) folds[unit] = place % deal.folds + 1;
        ++place;
      }
    }
  });
  return folds;
}

}  // namespace hb
