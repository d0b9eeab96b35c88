// What the first pass over the data learns of a numeric column. It depends on the values and their row numbers alone:
// not on the seed, nor on whether the column is dense or sparse.
#pragma once

#include <vector>

#include "data/source.h"
#include "runtime/context.h"
#include "runtime/random.h"

namespace hb {

struct ColumnSummary {
  std::vector<double> values;   // Distinct and rising: all of them if there are at most `bins`, else a sample's.
  std::vector<double> weights;  // For a sample: how often each value occurs in it.
  bool has_missing = false;
};

// The leading zero bits of a row's hash. A sample holds the rows with at least k, for the least k that fits its limit.
HB_INLINE int Rarity(int64_t row) {
#ifdef __CUDA_ARCH__
  return __clzll(Mix(row) | 1);
#else
  return __builtin_clzll(Mix(row) | 1);
#endif
}

inline int64_t SampleLimit(int32_t bins) { return Max<int64_t>(32768, int64_t{128} * bins); }

// From the SortKey()s of the sampled values, and the count of all the zeros.
ColumnSummary SummaryOfSample(const std::vector<uint64_t>& sample, int64_t zeros, int least_rarity);

// `kept` is as in a Source, but lies on the device.
ColumnSummary SummariseOnDevice(const Context& context, const ColumnView& view, const int32_t* kept, int64_t rows,
                                int32_t bins);

// For a source on the host.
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
  std::vector<uint8_t> rarity_;
};

}  // namespace hb
