// Predicts binned rows with a finished model.
#pragma once

#include "data/ellpack.h"
#include "model/forest.h"

namespace hb {

// Adds each tree's leaf values to `margins`, in order. Throws unless every threshold lies between two of the data's
// bins, as it does if the forest was grown on them. It has no vector leaves.
void AddForest(const BinnedData& data, const ForestView& forest, double* margins);

}  // namespace hb
