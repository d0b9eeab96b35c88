// Running sums of doubles whose bits depend on the values alone, because their order of addition is fixed. Unlike
// fixed point, they keep the early sums precise when later terms are far larger.
#pragma once

#include "runtime/buffer.h"

namespace hb {

class RunningSum {
 public:
  // The sum starts again after each of the places in `ends`, whose own values are ignored.
  RunningSum(const Context& context, int64_t n, std::vector<int64_t> ends = {});

  // Holds n + 1 values, of which the caller fills the first n.
  double* data() const { return tiers_[0].data(); }

  // Replaces each value by the sum of those before it. It does not allocate on a GPU or wait for it.
  void Run() const;

 private:
  Context context_;
  std::vector<Buffer<double>> tiers_;   // Each tier has the chunk totals of the previous one.
  std::vector<Buffer<uint32_t>> ends_;  // For each chunk of a tier, a bit for each place with an end; or empty.
};

}  // namespace hb
