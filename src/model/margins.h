// Margins are predictions on the link scale. An array of them holds all rows of the first output, then all rows of the
// second, and so on; and with bags, all outputs of the first bag, then those of the second.
#pragma once

#include <vector>

#include "runtime/buffer.h"

namespace hb {

// Each output's baseline plus its offsets. `offsets` is on the host and may be null. It serves each of the `bags`.
Buffer<double> BaselineMargins(const Context& context, const std::vector<double>& baseline, int32_t bags, int64_t rows,
                               const double* offsets);

// Of one row and output, whose margins are `stride` apart.
HB_INLINE double MeanOfBags(const double* margins, int32_t bags, int64_t stride) {
  double sum = margins[0];
  for (int32_t bag = 1; bag < bags; ++bag) sum += margins[bag * stride];
  return sum / bags;
}

// Writes the mean of the bags' margins, of which each has `size`. `mean` may be the first bag's own array.
void AverageBags(const Context& context, const double* margins, int32_t bags, int64_t size, double* mean);

}  // namespace hb
