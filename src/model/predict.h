// Prediction from raw values. The forest and the results are on the host.
#pragma once

#include "data/source.h"
#include "model/link.h"
#include "model/prepared_forest.h"

namespace hb {

struct PredictOptions {
  int32_t rounds = std::numeric_limits<int32_t>::max();  // Use only the trees of this many rounds.
  const double* offsets = nullptr;                       // Output by output.
  ResponseScale scale;                                   // The identity link leaves margins.
  int64_t block_entries = 0;
  bool by_bag = false;  // Give each bag's predictions in turn, instead of those of their mean margin.
};

int64_t PredictedColumns(const PreparedForest& forest, const PredictOptions& options);

// Writes rows by PredictedColumns() values, column by column. It adds baseline, offset and trees in that order, as
// training does.
void Predict(const Context& context, const PreparedForest& forest, const Source& source, const PredictOptions& options,
             double* out);

// Writes each row's leaf, tree by tree. A tree's nodes count from 1.
void PredictLeaves(const Context& context, const PreparedForest& forest, const Source& source,
                   const PredictOptions& options, int32_t* out);

}  // namespace hb
