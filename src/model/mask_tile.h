// Adds up trees for one tile of rows with row masks. mask_plan.h explains the method.
#pragma once

#include "data/csr.h"
#include "model/row_mask.h"

namespace hb {

// Adds the first `trees` to the margins of the block's rows [first, first + count), which are at most kMaskRows.
// `margins` starts at the first of them, and has `stride` between outputs. `scratch` has the plan's ScratchMasks().
void AddTreesWithMasks(const PreparedForest& forest, int64_t trees, const CsrView& block, int64_t first, int64_t count,
                       RowMask* scratch, double* margins, int64_t stride);

}  // namespace hb
