// Values that stand for binned rows whose own values are gone.
#pragma once

#include "data/ellpack.h"

namespace hb {

// Writes, column by column, a factor's level and the least number in each other cell's bin. Binning these with the same
// cuts gives the same bins. No feature may be in a list.
void Unbin(const BinnedData& data, double* out);

}  // namespace hb
