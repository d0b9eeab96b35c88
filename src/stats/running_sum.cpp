#include "stats/running_sum.h"

#include "runtime/for_each.h"

namespace hb {
namespace {

constexpr int64_t kChunk = 32;

}  // namespace

RunningSum::RunningSum(const Context& context, int64_t n, std::vector<int64_t> ends) : context_(context) {
  for (int64_t size = n + 1;; size = DivideUp(size, kChunk)) {
    tiers_.emplace_back(context, size);
    tiers_.back().Zero();
    if (size == 1) return;
    std::vector<uint32_t> bits(ends.empty() ? 0 : DivideUp(size, kChunk));
    for (int64_t& end : ends) {
      bits[end / kChunk] |= uint32_t{1} << (end % kChunk);
      end /= kChunk;
    }
    ends_.emplace_back(context, bits);
  }
}

void RunningSum::Run() const {
  const auto top = static_cast<int>(tiers_.size()) - 1;
  for (int tier = 0; tier < top; ++tier) {
    double* values = tiers_[tier].data();
    double* totals = tiers_[tier + 1].data();
    const int64_t size = tiers_[tier].size();
    const uint32_t* ends = ends_[tier].data();
    const auto within_chunk = [=] HB_HOST_DEVICE(int64_t chunk) {
      double sum = 0;
      for (int64_t i = chunk * kChunk; i < Min(size, (chunk + 1) * kChunk); ++i) {
        const double value = values[i];
        values[i] = sum;
        const bool is_end = ends != nullptr && (ends[chunk] >> (i % kChunk) & 1) != 0;
        sum = !is_end ? sum + value : tier == 0 ? 0 : value;
      }
      totals[chunk] = sum;
    };
    ForEach(context_, tiers_[tier + 1].size(), within_chunk, 512);
  }
  for (int tier = top - 2; tier >= 0; --tier) {
    double* values = tiers_[tier].data();
    const double* before = tiers_[tier + 1].data();
    const uint32_t* ends = ends_[tier].data();
    ForEach(context_, tiers_[tier].size(), [=] HB_HOST_DEVICE(int64_t i) {
      const uint32_t earlier = (uint32_t{1} << (i % kChunk)) - 1;
      if (ends == nullptr || (ends[i / kChunk] & earlier) == 0) values[i] += before[i / kChunk];
    });
  }
}

}  // namespace hb
