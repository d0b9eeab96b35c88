// The rows of each query. The data stay in their order; a position is a place in the list of rows grouped by query.
#pragma once

#include <array>

#include "runtime/buffer.h"

namespace hb {

struct QueryGroups {
  int64_t count = 0;
  int64_t largest = 0;
  Buffer<int64_t> offsets;  // Query q has positions [offsets[q], offsets[q + 1]). Queries are ordered by id.
  Buffer<uint32_t> rows;    // The row at each position, rising within a query.
  Buffer<uint32_t>
      by_size;  // The queries, longest first, so that a GPU starts the slowest early and beside their like.
  std::array<int64_t, 2> longer_than_team{};  // How many are too long to sort in shared memory, and by a warp.
  Buffer<uint8_t> sort_overflow;              // Scratch for sorting queries too long for shared memory.
};

// `ids` lie on the host, in any order.
QueryGroups GroupQueries(const Context& context, const int32_t* ids, int64_t n);

// Writes the row at each position when each query is ordered by falling score, and equal scores by row.
// No score may be NaN. It neither allocates on a GPU nor waits for it.
void SortWithinQueries(const Context& context, const QueryGroups& groups, const double* scores, uint32_t* ranked);

}  // namespace hb
