// Interventional TreeSHAP (Lundberg et al., 2020): a feature that is left out takes its value from a background row.
#pragma once

#include "data/csr.h"
#include "model/prepared_forest.h"

namespace hb {

// Both sets of rows are full blocks on the host, of the forest's `columns`. The forest has one value in a leaf and one
// bag. Fills an array of rows x those columns x outputs, with the mean over the background rows.
void BackgroundShap(const Context& context, const PreparedForest& forest, int64_t trees, const CsrView& rows,
                    const CsrView& background, double* out);

}  // namespace hb
