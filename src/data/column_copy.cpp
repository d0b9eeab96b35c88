#include "data/column_copy.h"

#include "runtime/team.h"

namespace hb {
namespace {

// Shorter rows waste little, and with longer ones routing is a small part of a round.
constexpr int64_t kShortestRow = 16;
constexpr int64_t kLongestRow = 256;

struct CopyTile {
  static constexpr int64_t kRows = 512;

  PageView page;
  const Cell* cells;
  int64_t features;
  uint8_t* to;
  int64_t column_bytes;

  template <class Word>
  HB_INLINE void Copy(const Block& team, int64_t first, Cell cell) const {
    const int64_t end = Min(page.rows, first + kRows);
    const int64_t row_bytes = page.row_bytes;
    const uint8_t* from = page.cells + cell.offset;
    uint8_t* column = to + cell.offset * column_bytes;
    for (int64_t row = first + team.Rank(); row < end; row += team.Size())
      memcpy(column + row * sizeof(Word), from + row * row_bytes, sizeof(Word));
  }

  HB_INLINE void operator()(const Block& team, int64_t tile) const {
    for (int64_t j = 0; j < features; ++j) {
      const Cell cell = cells[j];
      if (cell.storage == Storage::kHighNibble) continue;  // It goes with the low one.
      if (cell.Bytes() == 1) Copy<uint8_t>(team, tile * kRows, cell);
      if (cell.Bytes() == 2) Copy<uint16_t>(team, tile * kRows, cell);
      if (cell.Bytes() == 4) Copy<uint32_t>(team, tile * kRows, cell);
    }
  }
};

}  // namespace

// An odd number of cache lines keeps the columns from competing for the same cache sets.
ColumnCopy::ColumnCopy(const BinnedData& data) : column_bytes_((DivideUp(data.rows, 64) | 1) * 64) {
  const Page& page = data.pages[0];
  const int64_t bytes = column_bytes_ * page.row_bytes;
  if (data.pages.size() > 1 || page.on_host || page.lists.size() > 0) return;
  if (page.row_bytes < kShortestRow || page.row_bytes > kLongestRow) return;
  if (HasArraysOnHost() || Affordable(data.context, bytes, 0.25) < bytes) return;
  bytes_ = {data.context, bytes};
  ForEachTeam<Block>(data.context, DivideUp(page.rows, CopyTile::kRows), {0, nullptr, 8},
                     CopyTile{page.View(), data.cells.data(), data.cells.size(), bytes_.data(), column_bytes_});
}

void ColumnCopy::AttachTo(PageView* page) const {
  page->columns = bytes_.data();
  page->column_bytes = column_bytes_;
}

}  // namespace hb
