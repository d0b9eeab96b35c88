// The CPU's way to route rows when none of their features is in a sparse list: it divides each node's list of rows in
// two. All the rows of a list meet the same split, which is several times faster than looking up a split for each tag.
//
// These lists hold the idle rows too, and stay in row order. The tags are only scratch until TagWithLeaves().
#pragma once

#include "tree/partition.h"

namespace hb::cpu {

// They do what RowPartition's Descend(), RouteToLeaves() and AddLeafValues() promise.
void DivideLists(const Context& context, const Growth& growth, const PartitionView& partition, int depth);
void TagWithLeaves(const Context& context, const Growth& growth, const PartitionView& partition, int depth);
void AddLeafValues(const Context& context, const Growth& growth, const PartitionView& partition, int depth,
                   double* const* margins);

}  // namespace hb::cpu
