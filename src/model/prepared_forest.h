// A forest in the form that prediction reads. Preparing it costs about as much as scoring a few hundred rows, so a
// caller that predicts again and again keeps it.
#pragma once

#include <memory>
#include <vector>

#include "data/source.h"
#include "model/packed_node.h"

namespace hb {

struct MaskPlan;

// Throws unless the source has a forest's columns, with their numbers of `levels`.
void CheckColumns(Span<int32_t> levels, const Source& source);

class PreparedForest {
 public:
  // The forest has passed CheckForest(). Nothing of it is borrowed.
  explicit PreparedForest(const ForestView& forest);

  // Of all the bags together.
  int64_t Outputs() const { return static_cast<int64_t>(baseline.size()); }
  int64_t Trees() const { return static_cast<int64_t>(root.size()); }
  int64_t TreesInRounds(int32_t rounds) const;
  int32_t EndOfTree(int64_t tree) const;

  // Only the source's `columns`, in the order that the nodes number them. Throws unless the source suits the forest.
  Source UsedColumns(const Source& source) const;

  // It is made on first use, so only one thread may call this at a time.
  const MaskPlan& Masks() const;

  // These are as in ForestArrays.
  std::vector<double> baseline;
  std::vector<int32_t> levels;
  std::vector<int32_t> root;
  std::vector<int32_t> round;
  std::vector<int32_t> output;
  int32_t bags;
  int64_t width;

  std::vector<int32_t> columns;   // The features that are split on, rising. The first feature if there is no split.
  std::vector<PackedNode> nodes;  // A node's column is an index into `columns`.
  std::vector<int32_t> sets;
  std::vector<double> leaf_vectors;  // If `width` is above 1, a leaf's `number` is where its values start in this.
  bool has_factors = false;

 private:
  mutable std::shared_ptr<const MaskPlan> masks_;
};

}  // namespace hb
