// Decides which pages stay on the host because the device has no room, and streams them to it.
#pragma once

#include <functional>

#include "data/ellpack.h"

namespace hb {

struct PagePlan {
  int64_t resident_rows = 0;       // This many leading rows stay on the device.
  int64_t streamed_page_rows = 0;  // The rest are on the host, in pages of this many rows.
};

// `other_bytes` must be on the device whatever the plan.
PagePlan PlanPages(const Context& context, int64_t rows, const Layout& layout, int64_t other_bytes,
                   const BinningOptions& options);

// Calls visit(number, cells) for each page in order, with its cells on the device. A host page is copied while the
// previous page is processed. It does not wait for a GPU to finish.
void ForEachPage(const BinnedData& data, const std::function<void(size_t, const uint8_t*)>& visit);

}  // namespace hb
