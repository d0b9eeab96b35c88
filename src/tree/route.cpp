// The CPU's loops for moving rows to their children and listing them.
#include "tree/partition.h"

namespace hb::cpu {

// Each part of the rows counts its children first, so that the lists keep the rows' order, which the caches like.
void RouteAndList(const Context& context, const Growth& growth, const PartitionView& partition, int depth) {
  const int32_t first_child = growth.ledger->level_begin[depth + 1];
  const int32_t children = growth.ledger->level_size[depth + 1];
  if (children == 0) return;
  const int64_t rows = partition.page.rows;
  const int64_t parts = Clamp<int64_t>(rows * growth.trees / 4096, 1, context.threads);
  // One more counter takes the rows that are not listed, and padding keeps the parts' cache lines apart.
  const int64_t stride = children + 32;
  std::vector<int64_t> cursors(parts * stride);
  const auto for_each_tag = [&](auto visit) {
    RunTasks(context.threads, parts, [&](int64_t part, int /*worker*/) {
      const auto own_visit = visit;  // A copy that the stores below cannot alias.
      int64_t* own = cursors.data() + part * stride;
      const int64_t end = rows * (part + 1) / parts;
      for (int32_t tree = 0; tree < growth.trees; ++tree) {
        uint32_t* tags = partition.tags + tree * rows;
        for (int64_t row = rows * part / parts; row < end; ++row) own_visit(row, tags[row], own);
      }
    });
  };
  const auto child_of = [=](uint32_t tag) {
    const int32_t child = RowTag::NodeOf(tag) - first_child;
    return static_cast<int32_t>(Min<uint32_t>(child | -(tag & RowTag::kIdle), children));
  };

  for_each_tag([=](int64_t row, uint32_t& tag, int64_t* counts) {
    tag = partition.RouteRow(growth, tag, row);
    ++counts[child_of(tag)];
  });
  for (int32_t child = 0; child < children; ++child) {
    int64_t count = 0;
    for (int64_t part = 0; part < parts; ++part) count += cursors[part * stride + child];
    const int32_t node = first_child + child;
    partition.counts[node] = static_cast<uint32_t>(count);
    growth.node_rows[node] += count;
    const bool is_left = child % 2 == 0;
    int64_t next = partition.Place(growth.nodes[node].parent, is_left, is_left ? 0 : count - 1);
    for (int64_t part = 0; part < parts; ++part) next += std::exchange(cursors[part * stride + child], next);
  }
  for_each_tag([=](int64_t row, uint32_t tag, int64_t* next) {
    const int32_t child = child_of(tag);
    if (child < children) partition.listed[next[child]++] = static_cast<uint32_t>(row);
  });
}

}  // namespace hb::cpu
