// The CPU's loops for moving tagged rows to their children and listing them.
#include <array>

#include "runtime/vectorised.h"
#include "tree/partition.h"

namespace hb::cpu {
namespace {

void Route(Growth growth, PartitionView partition, int64_t begin, int64_t end, uint32_t* tags) {
  for (int64_t row = begin; row < end; ++row) tags[row] = partition.RouteRow(growth, tags[row], row);
}

// Numbers the children at this depth from 0. The number `count` stands for rows that are not listed.
struct Children {
  int32_t first;
  uint32_t count;

  uint32_t Of(uint32_t tag) const { return Min((RowTag::NodeOf(tag) - first) | -(tag & RowTag::kIdle), count); }
};

// Rows are processed this many at a time. All their children are found before any store, which would stall the loads.
constexpr int kAhead = 16;

void Count(Children children, const uint32_t* tags, int64_t begin, int64_t end, int64_t* counts) {
  for (; begin + kAhead <= end; begin += kAhead) {
    std::array<uint32_t, kAhead> child;
    for (int k = 0; k < kAhead; ++k) child[k] = children.Of(tags[begin + k]);
#pragma GCC unroll 16
    for (int k = 0; k < kAhead; ++k) ++counts[child[k]];
  }
  for (int64_t row = begin; row < end; ++row) ++counts[children.Of(tags[row])];
}

void List(Children children, const uint32_t* tags, int64_t begin, int64_t end, int64_t* next, uint32_t* listed) {
  uint32_t unlisted = 0;
  for (; begin + kAhead <= end; begin += kAhead) {
    std::array<uint32_t, kAhead> child;
    std::array<uint32_t*, kAhead> place;
    for (int k = 0; k < kAhead; ++k) child[k] = children.Of(tags[begin + k]);
#pragma GCC unroll 16
    for (int k = 0; k < kAhead; ++k) {
      const int64_t at = next[child[k]]++;
      place[k] = child[k] < children.count ? listed + at : &unlisted;
    }
#pragma GCC unroll 16
    for (int k = 0; k < kAhead; ++k) *place[k] = static_cast<uint32_t>(begin + k);
  }
  for (int64_t row = begin; row < end; ++row) {
    const uint32_t child = children.Of(tags[row]);
    if (child < children.count) listed[next[child]++] = static_cast<uint32_t>(row);
  }
}

}  // namespace

// Each thread counts its rows' children first, so that the lists keep row order, which is better for the cache.
void RouteAndList(const Context& context, const Growth& growth, const PartitionView& partition, int depth,
                  bool routes) {
  constexpr int64_t kTile = 2048;
  const Children children{growth.counters->depth_begin[depth + 1],
                          static_cast<uint32_t>(growth.counters->depth_size[depth + 1])};
  if (children.count == 0) return;
  const int64_t rows = partition.page.rows;
  const int64_t parts = Clamp<int64_t>(rows * growth.trees / 2048, 1, context.threads);
  const int64_t stride = children.count + 32;  // Keeps the parts' cache lines apart.
  std::vector<int64_t> cursors(parts * stride);
  const auto for_each_tile = [&](auto visit) {
    RunTasks(context.threads, parts, [&](int64_t part, int /*worker*/) {
      const int64_t end = rows * (part + 1) / parts;
      WithWidestVectors([&] {
        for (int64_t begin = rows * part / parts; begin < end; begin += kTile) {
          for (int32_t tree = 0; tree < growth.trees; ++tree) {
            visit(partition.tags + tree * rows, begin, Min(end, begin + kTile), cursors.data() + part * stride);
          }
        }
      });
    });
  };

  for_each_tile([&](uint32_t* tags, int64_t begin, int64_t end, int64_t* counts) {
    if (routes) Route(growth, partition, begin, end, tags);
    Count(children, tags, begin, end, counts);
  });
  for (int32_t child = 0; child < static_cast<int32_t>(children.count); ++child) {
    int64_t count = 0;
    for (int64_t part = 0; part < parts; ++part) count += cursors[part * stride + child];
    const int32_t node = children.first + child;
    partition.counts[node] = static_cast<uint32_t>(count);
    if (!growth.weighs_children) growth.node_rows[node] += count;
    const bool is_left = child % 2 == 0;
    int64_t next = partition.Place(growth.nodes[node].parent, is_left, is_left ? 0 : count - 1);
    for (int64_t part = 0; part < parts; ++part) next += std::exchange(cursors[part * stride + child], next);
  }
  for_each_tile([&](const uint32_t* tags, int64_t begin, int64_t end, int64_t* next) {
    List(children, tags, begin, end, next, partition.listed);
  });
}

}  // namespace hb::cpu
