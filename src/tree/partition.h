// Which node each row of a page is in.
//
// Each row has a tag with its node. Rows are routed in storage order, so the page is read sequentially, and each row
// with a non-zero gradient is then listed under its node for the histograms. The sums are integers, so the order within
// a list does not matter. Where it can, the CPU divides the lists instead and keeps no tags (divide_lists.h).
#pragma once

#include <functional>

#include "data/column_copy.h"
#include "data/row_tag.h"
#include "tree/growth.h"

namespace hb {

struct PartitionView {
  PageView page;
  const Cell* cells;  // Of this page's data set, which may be laid out unlike the training set.
  uint32_t* tags;     // Tree by tree.
  // The rest are null for rows that are only routed. A node's rows are listed[begins[node]], and on for counts[node].
  // A left child fills its parent's range from the front and a right child from the back.
  uint32_t* listed;
  int64_t* begins;
  uint32_t* counts;
  bool lists_roots;  // If false, a root counts all rows, including idle ones.
  bool defers_idle;  // Idle rows stay in the root, and are routed once the tree is complete.
  bool divides_lists;

  // Null if the node's row number k is just row k.
  HB_INLINE const uint32_t* ListOf(int depth, int32_t node) const {
    return depth == 0 && !lists_roots ? nullptr : listed + begins[node];
  }

  HB_INLINE bool IsDeferred(uint32_t tag) const { return defers_idle && (tag & RowTag::kIdle) != 0; }

  // Where a child's row number k goes in the list.
  HB_INLINE int64_t Place(int32_t parent, bool is_left, int64_t k) const {
    return begins[parent] + (is_left ? k : counts[parent] - 1 - k);
  }

  // The cells that a split reads. For a leaf or a sparse list, every row reads the same meaningless cell.
  HB_INLINE CellColumn ColumnOf(const Split& split) const {
    const Cell cell = cells[split.feature];
    if (split.left == 0 || cell.InList()) return {reinterpret_cast<const uint8_t*>(cells), 0, cell.storage};
    return page.ColumnOf(cell);
  }

  HB_INLINE static bool GoesLeft(const Split& split, const CellColumn& column, const int32_t* sets, uint32_t tag,
                                 uint32_t symbol) {
    return column.InList() ? split.zero_left != ((tag & RowTag::kFlipped) != 0) : split.GoesLeft(symbol, sets);
  }

  // The row's new tag after its node's split. It is unchanged in a leaf.
  HB_INLINE uint32_t RouteRow(const Growth& growth, uint32_t tag, int64_t row) const {
    const Split& split = growth.nodes[RowTag::NodeOf(tag)].split;
    if (split.left == 0) return tag;
    const CellColumn column = ColumnOf(split);
    const bool left = GoesLeft(split, column, growth.sets, tag, column.Read(static_cast<uint32_t>(row)));
    return RowTag::Of(split.left + static_cast<int32_t>(!left), tag & RowTag::kIdle);
  }
};

class RowPartition {
 public:
  // With `most_nodes` = 0 the rows are routed but not listed. `sampled` says that many rows will be idle.
  RowPartition(const BinnedData& data, const Page& page, int32_t trees, int64_t most_nodes, bool sampled);

  // Allocates the row lists for all pages. The host pages all use the same memory, so their lists are valid only while
  // that page is visited.
  static Buffer<uint32_t> MakeLists(const BinnedData& data, int32_t trees, std::vector<RowPartition>* partitions);
  static int64_t RowsListedAtOnce(const BinnedData& data);

  // Both visit the partitions of all pages in order. The first streams host pages to the device. So does the second,
  // unless the rows are so long that reading one cell of each from host memory is faster.
  using Visit = std::function<void(const RowPartition&)>;
  static void ForEachWithCells(const BinnedData& data, const std::vector<RowPartition>& partitions, const Visit& visit);
  static void ForEachToRoute(const BinnedData& data, const std::vector<RowPartition>& partitions, const Visit& visit);

  const PartitionView& View() const { return view_; }
  void RouteBy(const ColumnCopy& columns) { columns.AttachTo(&view_.page); }

  // Puts every row in its tree's root. Listed rows also add their gradients to totals[tree].
  void Reset(const Growth& growth, RootTotals* totals) const;

  // Moves the rows of the split nodes at `depth` to their children. There are at most `node_limit` nodes at that depth.
  void Descend(const Growth& growth, int depth, int32_t node_limit) const;

  // Rebuilds a host page's row lists when it is visited again after Descend(). It takes the same arguments.
  void RestoreLists(const Growth& growth, int depth, int32_t node_limit) const;

  // Like Descend() for the last depth, but lists no rows.
  void RouteToLeaves(const Growth& growth, int depth, int32_t node_limit) const;

  // Like RouteToLeaves(), which it may follow, but also adds each row's leaf value to its margin. `margins` is on the
  // device, and has each tree's array.
  void AddLeafValues(const Growth& growth, int depth, int32_t node_limit, double* const* margins) const;

  // The same for vector leaves, after RouteToLeaves(). A tree's outputs are `stride` apart in its margins.
  void AddLeafVectors(const Growth& growth, double* const* margins, int64_t stride) const;

  void MarkListEntries(const Growth& growth, int depth, int32_t node_limit) const;

 private:
  void RouteAndList(const Growth& growth, int depth, int32_t node_limit, bool routes) const;

  Context context_;
  bool on_host_;
  Buffer<uint32_t> tags_;
  Buffer<int64_t> begins_;
  Buffer<uint32_t> counts_;
  mutable PartitionView view_{};  // A streamed page's cells move while it is visited.
};

// If `routes` is false, the rows are already in the children and are only listed.
namespace cpu {
void RouteAndList(const Context& context, const Growth& growth, const PartitionView& partition, int depth, bool routes);
}
namespace gpu {
void RouteAndList(const Context& context, const Growth& growth, const PartitionView& partition, int depth,
                  int32_t node_limit, bool routes);
}

}  // namespace hb
