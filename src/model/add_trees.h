// Adds the values of a tile's leaves to its margins, on one CPU thread.
#pragma once

#include <functional>

#include "model/prepared_forest.h"
#include "model/walker.h"

namespace hb {

inline Walker HostWalker(const PreparedForest& forest) {
  return {forest.nodes.data(), forest.sets.data(), forest.root.data(), forest.has_factors};
}

// Adds the `number` of each row's leaf in a tree to its element of `sums`.
using AddLeafNumbers = std::function<void(int64_t tree, double* sums)>;

// Adds the first `trees` to the margins of so many rows, which have `stride` between outputs.
void AddEachTree(const PreparedForest& forest, int64_t trees, int64_t rows, const AddLeafNumbers& add_numbers,
                 double* margins, int64_t stride);

}  // namespace hb
