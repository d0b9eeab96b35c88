#include "stats/running_sum.h"

#include "runtime/for_each.h"

namespace hb {
namespace {

constexpr int64_t kChunk = 32;

}  // namespace

RunningSum::RunningSum(const Context& context, int64_t n) : context_(context) {
  for (int64_t size = n + 1;; size = DivideUp(size, kChunk)) {
    levels_.emplace_back(context, size);
    levels_.back().Zero();
    if (size == 1) return;
  }
}

void RunningSum::Run() const {
  const auto top = static_cast<int>(levels_.size()) - 1;
  for (int level = 0; level < top; ++level) {
    double* values = levels_[level].data();
    double* totals = levels_[level + 1].data();
    const int64_t size = levels_[level].size();
    const auto within_chunk = [=] HB_HOST_DEVICE(int64_t chunk) {
      double sum = 0;
      for (int64_t i = chunk * kChunk; i < Min(size, (chunk + 1) * kChunk); ++i) {
        const double value = values[i];
        values[i] = sum;
        sum += value;
      }
      totals[chunk] = sum;
    };
    ForEach(context_, levels_[level + 1].size(), within_chunk, 512);
  }
  for (int level = top - 2; level >= 0; --level) {
    double* values = levels_[level].data();
    const double* before = levels_[level + 1].data();
    ForEach(context_, levels_[level].size(), [=] HB_HOST_DEVICE(int64_t i) { values[i] += before[i / kChunk]; });
  }
}

}  // namespace hb
