// A data set as pages of bin numbers on the device.
#pragma once

#include <array>
#include <memory>

#include "data/layout.h"
#include "runtime/buffer.h"

namespace hb {

// A feature's entries among a page's lists.
struct ListRange {
  int64_t begin;
  int64_t end;
};

// One feature's cells in a page, whether they lie in its rows or in a copy by columns.
struct alignas(16) CellColumn {
  const uint8_t* first;
  uint32_t step;  // In bytes, from row to row.
  Storage storage;

  HB_INLINE bool InList() const { return Cell{0, storage}.InList(); }

  HB_INLINE uint32_t Read(uint32_t row) const {
    const uint8_t* at = first + uint64_t{row} * step;
    const auto within_word = static_cast<int32_t>(reinterpret_cast<uintptr_t>(at) % 4);
    const Cell cell{within_word, InList() ? Storage::kByte : storage};
    return cell.Read(at - within_word);
  }
};

struct PageView {
  int64_t first_row = 0;
  int64_t rows = 0;
  const uint8_t* cells = nullptr;
  int64_t row_bytes = 0;
  const ListRange* lists = nullptr;     // For each feature; null if no feature is in a list.
  const uint32_t* list_rows = nullptr;  // Within the page.
  const uint16_t* list_symbols = nullptr;
  // If not null, a ColumnCopy of the cells. Those at offset k of the rows start at k * column_bytes.
  const uint8_t* columns = nullptr;
  int64_t column_bytes = 0;

  HB_INLINE const uint8_t* Row(int64_t row) const { return cells + row * row_bytes; }

  // Not for a cell in a list.
  HB_INLINE CellColumn ColumnOf(Cell cell) const {
    if (columns == nullptr) return {cells + cell.offset, static_cast<uint32_t>(row_bytes), cell.storage};
    return {columns + cell.offset * column_bytes, static_cast<uint32_t>(cell.Bytes()), cell.storage};
  }
};

struct Page {
  int64_t first_row = 0;
  int64_t rows = 0;
  int64_t row_bytes = 0;
  Buffer<uint32_t> words;
  Buffer<ListRange> lists;
  Buffer<uint32_t> list_rows;
  Buffer<uint16_t> list_symbols;
  bool on_host = false;  // `words` is in host memory, because the device had no room.

  PageView View() const {
    PageView view;
    view.first_row = first_row;
    view.rows = rows;
    view.cells = reinterpret_cast<const uint8_t*>(words.data());
    view.row_bytes = row_bytes;
    view.lists = lists.data();
    view.list_rows = list_rows.data();
    view.list_symbols = list_symbols.data();
    return view;
  }
};

// How the data are divided. No result depends on these.
struct BinningOptions {
  int64_t block_entries = 0;
  int64_t page_rows = int64_t{1} << 30;
  int64_t longest_short_list = 4096;
  int64_t other_rows = 0;  // Rows of another data set whose per-row state must also fit on the device.
};

struct BinnedData {
  Context context;
  int64_t rows = 0;
  // In a distributed fit, this process's first row and the total over all processes.
  int64_t first_row = 0;
  int64_t all_rows = 0;
  bool absent_is_zero = false;
  std::shared_ptr<const Cuts> cuts;
  Layout layout;
  std::vector<Page> pages;                         // At least one. Any on the host come last.
  std::array<Buffer<uint32_t>, 2> stream_buffers;  // Double buffer on the device for the host pages.
  // Device copies of the arrays in `cuts` and `layout`.
  Buffer<Feature> features;
  Buffer<Cell> cells;
  Buffer<int32_t> first_slots;
  Buffer<ByteColumn> byte_columns;

  bool IsStreamed() const { return pages.back().on_host; }
};

// Makes cuts from the source, and bins it.
BinnedData BinData(const Context& context, const Source& source, int32_t bins, const BinningOptions& options = {});

// For dense rows that come in batches: first make room for them all, and then bin each batch into its place.
BinnedData RoomForRows(const Context& context, Cuts cuts, int64_t rows, const BinningOptions& options = {});
void BinBatch(const Source& batch, int64_t first_row, const BinnedData& data);

// Bins a source whose first columns are those that were binned in `narrow`. They keep their cuts.
BinnedData BinWider(const Source& source, int32_t bins, const BinnedData& narrow);

// Bins other rows with a training set's cuts, so that its trees can route them.
BinnedData BinLike(const Context& context, const Source& source, const BinnedData& training);

}  // namespace hb
