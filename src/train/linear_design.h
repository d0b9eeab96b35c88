// The design matrix from which linear terms are learnt: their own columns, and main effects of the other columns.
//
// Those controls keep a slope from taking up what another column explains. They are then dropped, and the trees learn
// their effects.
#pragma once

#include <cstdint>
#include <vector>

namespace hb {

// On the host, column by column. The first `linear` columns get linear terms, and the rest may be controls.
struct LinearInputs {
  const double* values;
  int64_t rows;
  std::vector<int32_t> levels;  // For each column its number of levels, or -1 if it is numeric.
  int64_t linear;
};

struct LinearDesign {
  struct Entry {
    int32_t term;
    double value;
  };

  explicit LinearDesign(const LinearInputs& inputs);

  // Term 0 is the intercept, and the linear columns follow, less their centres and divided by their scales.
  int32_t terms = 1;
  std::vector<double> centres;
  std::vector<double> scales;
  std::vector<std::vector<Entry>> blocks;  // Each has an entry for every row, with later terms than the block before.
};

}  // namespace hb
