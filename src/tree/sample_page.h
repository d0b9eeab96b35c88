// A tree's sampled rows and lanes, copied side by side, so that every pass of its growth reads less.
#pragma once

#include "tree/growth.h"

namespace hb {

class SamplePage {
 public:
  // Null where the copy would not repay its time, or its memory cannot be spared.
  static std::unique_ptr<SamplePage> Of(const BinnedData& data, const TreeSettings& settings, int32_t trees);

  SamplePage(const BinnedData& data, int64_t most_rows, int32_t most_lanes);

  // The sample as a data set. Its rows lie in no fixed order, and those that fill up its end have no gradient.
  const BinnedData& Data() const { return sample_; }

  // Copies the rows that have a gradient, and returns the view of growth on them. It neither allocates nor waits.
  Growth Gather(const Growth& growth) const;

 private:
  const BinnedData& data_;
  BinnedData sample_;
  Buffer<Gradient> gradients_;
  Buffer<int32_t> source_lanes_;  // For each byte of a row.
  Buffer<uint32_t> filled_;
};

}  // namespace hb
