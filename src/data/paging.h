// Pages for which the device has no room: which they are, and how they visit it.
#pragma once

#include <functional>

#include "data/ellpack.h"

namespace hb {

struct PagePlan {
  int64_t resident_rows = 0;       // The first so many stay on the device.
  int64_t streamed_page_rows = 0;  // The rest lie on the host, in pages of this many.
};

// `other_bytes` must lie on the device whatever the plan.
PagePlan PlanPages(const Context& context, int64_t rows, int64_t row_bytes, int64_t other_bytes,
                   const BinningOptions& options);

// Calls visit(number, cells) for each page in order, with its cells on the device. A page from the host is copied while
// the one before is worked on. A GPU is not waited for.
void ForEachPage(const BinnedData& data, const std::function<void(size_t, const uint8_t*)>& visit);

}  // namespace hb
