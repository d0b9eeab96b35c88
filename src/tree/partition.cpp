#include "tree/partition.h"

#include "data/paging.h"
#include "runtime/assert.h"
#include "runtime/team.h"
#include "tree/divide_lists.h"

namespace hb {
namespace {

// Calls visit(tree, row, the row's tag) for every row in every tree.
template <class Visit>
void ForEachTag(const Context& context, int32_t trees, const PartitionView& partition, Visit visit) {
  const int64_t tile = context.OnGpu() ? 512 : 4096;
  const int64_t rows = partition.page.rows;
  uint32_t* tags = partition.tags;
  ForEachTeam<Block>(context, DivideUp(rows, tile) * trees, {}, [=] HB_HOST_DEVICE(const Block& team, int64_t item) {
    const int64_t tree = item % trees;
    const int64_t first = item / trees * tile;
    const int64_t end = Min(rows, first + tile);
    for (int64_t row = first + team.Rank(); row < end; row += team.Size()) visit(tree, row, tags[tree * rows + row]);
  });
}

// These run for every row. They are functors because the host calls nvcc's lambdas through a function pointer.
struct PlaceInRoot {
  HB_INLINE void operator()(int64_t tree, int64_t /*row*/, uint32_t& tag) const {
    tag = RowTag::Of(static_cast<int32_t>(tree), RowTag::kIdle);
  }
};

struct MoveToChild {
  Growth growth;
  PartitionView partition;

  HB_INLINE void operator()(int64_t /*tree*/, int64_t row, uint32_t& tag) const {
    tag = partition.RouteRow(growth, tag, row);
  }
};

struct MoveToLeaf {
  Growth growth;
  PartitionView partition;

  HB_INLINE void operator()(int64_t /*tree*/, int64_t row, uint32_t& tag) const {
    do {
      tag = partition.RouteRow(growth, tag, row);
    } while (partition.IsDeferred(tag) && growth.nodes[RowTag::NodeOf(tag)].split.left != 0);
  }
};

struct AddLeafValue {
  MoveToLeaf move;
  double* const* margins;

  HB_INLINE void operator()(int64_t tree, int64_t row, uint32_t tag) const {
    double* margin = margins[tree] + move.partition.page.first_row + row;
    const double before = *margin;  // Loaded first, so that it arrives while the row is routed.
    move(tree, row, tag);
    *margin = before + move.growth.nodes[RowTag::NodeOf(tag)].value;
  }
};

struct AddLeafVector {
  static constexpr int64_t kTile = 4096;

  Growth growth;
  PartitionView partition;
  double* const* margins;
  int64_t stride;

  HB_INLINE void operator()(const Block& team, int64_t item) const {
    const int64_t rows = partition.page.rows;
    const int64_t k = item % growth.width;
    const int64_t tree = item / growth.width % growth.trees;
    const int64_t first = item / growth.width / growth.trees * kTile;
    const uint32_t* tags = partition.tags + tree * rows;
    const double* values = growth.vectors + k * growth.most_nodes;
    double* to = margins[tree] + k * stride + partition.page.first_row;
    const int64_t end = Min(rows, first + kTile);
    HB_UNROLL_4
    for (int64_t row = first + team.Rank(); row < end; row += team.Size()) to[row] += values[RowTag::NodeOf(tags[row])];
  }
};

// Puts a tile of rows in a tree's root, and adds up their gradients.
struct FillRoot : Vectorised {
  static constexpr int64_t kTile = 4096;

  Growth growth;
  PartitionView partition;
  RootTotals* totals;

  HB_INLINE void operator()(const Block& team, int64_t item) const {
    const int64_t rows = partition.page.rows;
    const int64_t tiles = DivideUp(rows, kTile);
    const auto tree = static_cast<int32_t>(item / tiles);
    const int64_t first = item % tiles * kTile;
    const int64_t end = Min(rows, first + kTile);
    const Gradient* gradients = growth.gradients + tree * growth.rows + partition.page.first_row;
    uint32_t* tags = partition.tags + tree * rows;
    const Scale scale = growth.rules[tree].scale;
    Sums sums{};
    uint32_t active = 0;
    HB_UNROLL_4
    for (int64_t row = first + team.Rank(); row < end; row += team.Size()) {
      const Gradient gradient = gradients[row];
      const auto idle = static_cast<uint32_t>(gradient.IsZero());
      tags[row] = RowTag::Of(tree, idle * RowTag::kIdle);
      active += 1 - idle;
      sums += scale.Quantise(gradient);
    }
    sums = team.Reduce(sums);
    if (team.Rank() == 0) AtomicAdd(&totals[tree].sums, sums);
    if (growth.explained != nullptr) {
      const float narrow_scale = growth.rules[tree].narrow_scale;
      Sums spread{0, active};
      for (int64_t row = first + team.Rank(); row < end; row += team.Size()) {
        spread.gradient += RootTotals::Square(gradients[row].first * narrow_scale);
      }
      spread = team.Reduce(spread);
      if (team.Rank() == 0) AtomicAdd(&totals[tree].squares, spread.gradient);
      if (team.Rank() == 0) AtomicAdd(&totals[tree].rows, spread.hessian);
    }
    if (team.Rank() == 0 && first == 0) {
      partition.begins[tree] = tree * rows;
      if (!partition.lists_roots) partition.counts[tree] = static_cast<uint32_t>(rows);
    }
    if (!partition.lists_roots) return;

    uint32_t in_tile = 0;
    const uint32_t before = team.Scan(active, &in_tile) - active;
    uint32_t* next = partition.listed + tree * rows + before +
                     team.Reduce(team.Rank() == 0 ? AtomicAdd(partition.counts + tree, in_tile) : 0);
    for (int64_t row = first + team.Rank(); row < end; row += team.Size()) {
      if ((tags[row] & RowTag::kIdle) == 0) *next++ = static_cast<uint32_t>(row);
    }
  }
};

// Skipping idle rows saves nothing if rows are short, since a GPU fetches 64 bytes at a time. It is impossible with
// sparse lists, which cannot be read by row.
bool DefersIdleRows(const Context& context, const Page& page, bool all_idle) {
  return context.OnGpu() && page.lists.size() == 0 && (all_idle || page.row_bytes > 32);
}

// The last page with its own row lists: the first host page, which is the largest there, or else the last page.
const Page& LastWithOwnLists(const BinnedData& data) {
  return *std::find_if(data.pages.begin(), data.pages.end() - 1, [](const Page& page) { return page.on_host; });
}

void ClearChildCounts(const Context& context, const Growth& growth, uint32_t* counts, int depth, int32_t node_limit) {
  ForEach(context, int64_t{2} * node_limit, [=] HB_HOST_DEVICE(int64_t child) {
    if (child < growth.counters->depth_size[depth + 1]) counts[growth.counters->depth_begin[depth + 1] + child] = 0;
  });
}

}  // namespace

RowPartition::RowPartition(const BinnedData& data, const Page& page, int32_t trees, int64_t most_nodes, bool sampled)
    : context_(data.context),
      on_host_(page.on_host),
      tags_(context_, trees * page.rows, Place::kDeviceIfRoom),
      begins_(context_, most_nodes),
      counts_(context_, most_nodes) {
  view_.page = page.View();
  view_.cells = data.cells.data();
  view_.tags = tags_.data();
  view_.begins = begins_.data();
  view_.counts = counts_.data();
  view_.divides_lists = !context_.OnGpu() && most_nodes > 0 && page.lists.size() == 0 && !data.IsStreamed();
  view_.lists_roots = sampled && !on_host_ && !view_.divides_lists;
  view_.defers_idle = DefersIdleRows(context_, page, most_nodes == 0);
}

int64_t RowPartition::RowsListedAtOnce(const BinnedData& data) {
  const Page& last = LastWithOwnLists(data);
  return last.first_row + last.rows;
}

Buffer<uint32_t> RowPartition::MakeLists(const BinnedData& data, int32_t trees, std::vector<RowPartition>* partitions) {
  Buffer<uint32_t> listed(data.context, trees * RowsListedAtOnce(data), Place::kDeviceIfRoom);
  const int64_t last_start = LastWithOwnLists(data).first_row;
  for (RowPartition& partition : *partitions) {
    partition.view_.listed = listed.data() + trees * Min(partition.view_.page.first_row, last_start);
  }
  return listed;
}

void RowPartition::ForEachWithCells(const BinnedData& data, const std::vector<RowPartition>& partitions,
                                    const Visit& visit) {
  ForEachPage(data, [&](size_t k, const uint8_t* cells) {
    const uint8_t* home = std::exchange(partitions[k].view_.page.cells, cells);
    visit(partitions[k]);
    partitions[k].view_.page.cells = home;
  });
}

void RowPartition::ForEachToRoute(const BinnedData& data, const std::vector<RowPartition>& partitions,
                                  const Visit& visit) {
  if (data.layout.row_bytes < 256) return ForEachWithCells(data, partitions, visit);
  for (const RowPartition& partition : partitions) visit(partition);
}

void RowPartition::Reset(const Growth& growth, RootTotals* totals) const {
  if (view_.counts == nullptr) return ForEachTag(context_, growth.trees, view_, PlaceInRoot{});
  counts_.Zero();
  ForEachTeam<Block>(context_, DivideUp(view_.page.rows, FillRoot::kTile) * growth.trees, {},
                     FillRoot{{}, growth, view_, totals});
}

// A sparse list cannot be read by row, so each node that splits on one scans its entries and flags their rows.
void RowPartition::MarkListEntries(const Growth& growth, int depth, int32_t node_limit) const {
  const PartitionView partition = view_;
  if (partition.page.lists == nullptr) return;
  const int64_t slices = context_.OnGpu() && node_limit <= 1024 ? 32 : 1;
  ForEachTeam<Block>(context_, node_limit * slices, {}, [=] HB_HOST_DEVICE(const Block& team, int64_t item) {
    if (item / slices >= growth.counters->depth_size[depth]) return;
    const auto node = static_cast<int32_t>(growth.counters->depth_begin[depth] + item / slices);
    const Split split = growth.nodes[node].split;
    if (split.left == 0) return;
    const PageView& page = partition.page;
    uint32_t* tags = partition.tags + growth.nodes[node].tree * page.rows;
    const int64_t first = page.lists[split.feature].begin + item % slices * team.Size() + team.Rank();
    for (int64_t i = first; i < page.lists[split.feature].end; i += slices * team.Size()) {
      if (split.GoesLeft(page.list_symbols[i], growth.sets) == split.zero_left) continue;
      const uint32_t tag = RelaxedLoad(tags + page.list_rows[i]);
      if (RowTag::NodeOf(tag) == node) RelaxedStore(tags + page.list_rows[i], tag | RowTag::kFlipped);
    }
  });
}

void RowPartition::Descend(const Growth& growth, int depth, int32_t node_limit) const {
  HB_ASSERT(depth >= 0 && depth < kMaxDepth);
  if (view_.page.rows == 0 || (view_.counts == nullptr && view_.defers_idle)) return;
  if (view_.divides_lists) return cpu::DivideLists(context_, growth, view_, depth);
  MarkListEntries(growth, depth, node_limit);
  if (view_.counts == nullptr) return ForEachTag(context_, growth.trees, view_, MoveToChild{growth, view_});
  RouteAndList(growth, depth, node_limit, true);
}

void RowPartition::RestoreLists(const Growth& growth, int depth, int32_t node_limit) const {
  if (!on_host_) return;
  ClearChildCounts(context_, growth, view_.counts, depth, node_limit);
  RouteAndList(growth, depth, node_limit, false);
}

void RowPartition::RouteAndList(const Growth& growth, int depth, int32_t node_limit, bool routes) const {
  if constexpr (kWithCuda) {
    if (context_.OnGpu()) return gpu::RouteAndList(context_, growth, view_, depth, node_limit, routes);
  }
  cpu::RouteAndList(context_, growth, view_, depth, routes);
}

void RowPartition::RouteToLeaves(const Growth& growth, int depth, int32_t node_limit) const {
  if (view_.divides_lists) return cpu::TagWithLeaves(context_, growth, view_, depth);
  MarkListEntries(growth, depth, node_limit);
  ForEachTag(context_, growth.trees, view_, MoveToLeaf{growth, view_});
}

void RowPartition::AddLeafValues(const Growth& growth, int depth, int32_t node_limit, double* const* margins) const {
  if (view_.divides_lists) return cpu::AddLeafValues(context_, growth, view_, depth, margins);
  MarkListEntries(growth, depth, node_limit);
  ForEachTag(context_, growth.trees, view_, AddLeafValue{{growth, view_}, margins});
}

void RowPartition::AddLeafVectors(const Growth& growth, double* const* margins, int64_t stride) const {
  ForEachTeam<Block>(context_, DivideUp(view_.page.rows, AddLeafVector::kTile) * growth.trees * growth.width,
                     {0, nullptr, 4}, AddLeafVector{growth, view_, margins, stride});
}

}  // namespace hb
