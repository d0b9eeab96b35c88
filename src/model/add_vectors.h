// Prediction from trees with vector leaves.
#pragma once

#include "model/prepared_forest.h"
#include "model/walker.h"

namespace hb {

class VectorScorer {
 public:
  // It adds the first `trees`. `walker` is the forest on the device, and both must outlive this.
  VectorScorer(const Context& context, const PreparedForest& forest, const Walker& walker, int64_t trees);

  // `margins` starts at the block's first row, and has `stride` between outputs.
  void AddTrees(const CsrView& block, double* margins, int64_t stride) const;

 private:
  Context context_;
  const PreparedForest& forest_;
  Walker walker_;
  int64_t trees_;
  Mirror<double> vectors_;
  Mirror<int32_t> outputs_;
};

}  // namespace hb
