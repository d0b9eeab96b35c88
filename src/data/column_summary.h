// What the first pass over the data learns of a numeric column. It depends on the values and their row numbers alone:
// not on the seed, nor on whether the column is dense or sparse.
#pragma once

#include <vector>

#include "data/source.h"
#include "runtime/context.h"

namespace hb {

struct ColumnSummary {
  std::vector<double> values;   // Distinct and rising: all of them if there are at most `bins`, else a sample's.
  std::vector<double> weights;  // For a sample: how often each value occurs in it.
  bool has_missing = false;
};

class Summariser {
 public:
  Summariser(const Context& context, const Source& source, int32_t bins);

  // Threads may call it at once.
  ColumnSummary Summarise(int32_t column) const;

 private:
  bool ListDistinct(int32_t column, ColumnSummary* summary) const;
  void Sample(int32_t column, ColumnSummary* summary) const;
  int64_t UnstoredZeros(int32_t column) const;

  const Source& source_;
  int32_t bins_;
  int64_t sample_limit_;
  // The leading zero bits of each row's hash. A sample holds the rows with at least k, for the least k that fits.
  std::vector<uint8_t> rarity_;
};

}  // namespace hb
