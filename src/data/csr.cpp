#include "data/csr.h"

#include "runtime/assert.h"
#include "runtime/for_each.h"
#include "runtime/interrupt.h"
#include "runtime/sort.h"

namespace hb {
namespace {

void FillFromHostColumns(const Context& context, const Source& source, const CsrBlock& block) {
  Produce(context, block.values.data(), block.values.size(), [&](int64_t begin, int64_t end, double* out) {
    while (begin < end) {
      const int64_t row = block.first_row + begin % block.rows;
      const int64_t length = Min(end - begin, block.rows - begin % block.rows);
      source.Read(begin / block.rows, row, row + length, out);
      begin += length;
      out += length;
    }
  });
}

void FillFromDeviceColumns(const Context& context, const Source& source, const CsrBlock& block) {
  const Buffer<ColumnView> views(context, source.dense);
  const ColumnView* columns = views.data();
  double* values = block.values.data();
  const int64_t rows = block.rows;
  const Mirror<int32_t> kept_rows(context, source.kept == nullptr ? nullptr : source.kept + block.first_row, rows);
  const int32_t* kept = kept_rows.data();
  const int64_t first_row = kept == nullptr ? block.first_row : 0;
  ForEach(context, block.values.size(), [=] HB_HOST_DEVICE(int64_t cell) {
    values[cell] = columns[cell / rows].ReadKept(kept, first_row + cell % rows);
  });
}

// The part of each sparse column that falls in a block.
struct Slices {
  std::vector<int64_t> first;    // Within the column.
  std::vector<int64_t> offsets;  // Among the block's entries, in column order.

  // Calls write(column, entry within it, position from `begin`) for entries [begin, end) of the block.
  template <class Write>
  void Visit(int64_t begin, int64_t end, Write write) const {
    int64_t column = std::upper_bound(offsets.begin(), offsets.end(), begin) - offsets.begin() - 1;
    for (int64_t entry = begin; entry < end; ++entry) {
      while (entry >= offsets[column + 1]) ++column;
      write(column, first[column] + entry - offsets[column], entry - begin);
    }
  }
};

Slices SliceColumns(const Context& context, const Source& source, int64_t begin, int64_t end) {
  const int32_t columns = source.Columns();
  Slices slices{std::vector<int64_t>(columns), std::vector<int64_t>(columns + 1)};
  RunRanges(context.threads, columns, 512, [&](int64_t from, int64_t to, int /*worker*/) {
    for (int64_t j = from; j < to; ++j) {
      const SparseColumnView& column = source.sparse[j];
      const auto before = [&](int64_t row) -> int64_t {
        if (row == 0 || row == source.rows) return row == 0 ? 0 : column.entries;
        return std::lower_bound(column.rows, column.rows + column.entries, row) - column.rows;
      };
      slices.first[j] = before(begin);
      slices.offsets[j] = before(end) - slices.first[j];
    }
  });
  ExclusiveSum(Context{}, slices.offsets.data(), columns + 1);
  return slices;
}

void AllocateEntries(const Context& context, int64_t entries, CsrBlock* block) {
  block->offsets = {context, block->rows + 1};
  block->indices = {context, entries};
  block->values = {context, entries};
}

// Fills rows [begin, end) of the block. Finding their entries in each column also tells how many come before them.
void TransposeRows(const Source& source, const Slices& slices, int64_t begin, int64_t end, const CsrBlock& block) {
  std::vector<SparseColumnView> parts(source.sparse.size());
  std::vector<int64_t> next(end - begin);
  const int64_t first_row = block.first_row + begin;
  int64_t place = 0;
  for (size_t j = 0; j < parts.size(); ++j) {
    const SparseColumnView& column = source.sparse[j];
    const int32_t* slice = column.rows + slices.first[j];
    const int32_t* slice_end = slice + (slices.offsets[j + 1] - slices.offsets[j]);
    const int32_t* first = begin == 0 ? slice : std::lower_bound(slice, slice_end, first_row);
    const int32_t* last = end == block.rows ? slice_end : std::lower_bound(first, slice_end, block.first_row + end);
    parts[j] = {first, column.values + (first - column.rows), last - first};
    place += first - slice;
    for (const int32_t* row = first; row < last; ++row) ++next[*row - first_row];
  }
  for (int64_t k = 0; k < end - begin; ++k) place += std::exchange(next[k], place);
  std::copy(next.begin(), next.end(), block.offsets.data() + begin);
  for (size_t j = 0; j < parts.size(); ++j) {
    for (int64_t k = 0; k < parts[j].entries; ++k) {
      const int64_t at = next[parts[j].rows[k] - first_row]++;
      block.indices.data()[at] = static_cast<int32_t>(j);
      block.values.data()[at] = parts[j].values[k];
    }
  }
}

// Each thread takes its own rows, few enough for its cache unless that would take too many searches of the columns.
void TransposeOnCpu(const Context& context, const Source& source, const Slices& slices, CsrBlock* block) {
  const int64_t entries = slices.offsets.back();
  AllocateEntries(context, entries, block);
  block->offsets.data()[block->rows] = entries;
  const int64_t part_entries = Max<int64_t>(1 << 15, int64_t{8} * source.Columns());
  const int64_t parts = Clamp<int64_t>(DivideUp(entries, part_entries), 1, block->rows);
  RunTasks(context.threads, parts, [&](int64_t part, int /*worker*/) {
    TransposeRows(source, slices, block->rows * part / parts, block->rows * (part + 1) / parts, *block);
  });
}

// The entries arrive in column order, so a stable sort by row leaves each row sorted by column. `cells` has each
// entry's row in its high half and its column in the low half.
void TransposeOnGpu(const Context& context, const Source& source, const Slices& slices, CsrBlock* block) {
  const int64_t entries = slices.offsets.back();
  const int64_t rows = block->rows;
  Buffer<uint64_t> cells(context, entries);
  Produce(context, cells.data(), entries, [&](int64_t begin, int64_t end, uint64_t* out) {
    slices.Visit(begin, end, [&](int64_t column, int64_t entry, int64_t at) {
      out[at] = static_cast<uint64_t>(source.sparse[column].rows[entry] - block->first_row) << 32 | column;
    });
  });
  const Buffer<double> by_column(context, entries);
  Produce(context, by_column.data(), entries, [&](int64_t begin, int64_t end, double* out) {
    slices.Visit(begin, end,
                 [&](int64_t column, int64_t entry, int64_t at) { out[at] = source.sparse[column].values[entry]; });
  });
  Buffer<uint32_t> origins(context, entries);
  uint32_t* in_order = origins.data();
  ForEach(context, entries, [=] HB_HOST_DEVICE(int64_t i) { in_order[i] = static_cast<uint32_t>(i); });
  StableSort(context, &cells, &origins, 32, 32 + BitWidth(rows - 1));

  AllocateEntries(context, entries, block);
  const uint64_t* sorted = cells.data();
  const uint32_t* origin = origins.data();
  const double* unsorted_values = by_column.data();
  int64_t* offsets = block->offsets.data();
  int32_t* indices = block->indices.data();
  double* values = block->values.data();
  ForEach(context, entries, [=] HB_HOST_DEVICE(int64_t i) {
    indices[i] = static_cast<int32_t>(sorted[i] & 0xffffffff);
    values[i] = unsorted_values[origin[i]];
  });
  ForEach(context, rows + 1, [=] HB_HOST_DEVICE(int64_t row) {
    offsets[row] = PartitionPoint(entries, [&](int64_t i) { return static_cast<int64_t>(sorted[i] >> 32) < row; });
  });
}

// The block's length was estimated from the mean row, so it is halved while it has too many entries.
void FillFromSparseColumns(const Context& context, const Source& source, int64_t block_entries, CsrBlock* block) {
  Slices slices = SliceColumns(context, source, block->first_row, block->first_row + block->rows);
  while (slices.offsets.back() > 2 * block_entries && block->rows > 1) {
    block->rows /= 2;
    slices = SliceColumns(context, source, block->first_row, block->first_row + block->rows);
  }
  (context.OnGpu() ? TransposeOnGpu : TransposeOnCpu)(context, source, slices, block);
}

CsrBlock WithoutMissing(const Context& context, const CsrBlock& full) {
  CsrBlock block{full.first_row, full.rows, full.columns, kMissing, {context, full.rows + 1}, {}, {}};
  const CsrView cells = full.View();
  const int32_t columns = full.columns;
  int64_t* offsets = block.offsets.data();
  ForEach(context, cells.rows + 1, [=] HB_HOST_DEVICE(int64_t row) {
    int64_t length = 0;
    for (int32_t j = 0; j < columns && row < cells.rows; ++j) length += IsMissing(cells.At(row, j)) ? 0 : 1;
    offsets[row] = length;
  });
  ExclusiveSum(context, offsets, cells.rows + 1);
  const int64_t entries = Download(context, offsets + cells.rows, 1)[0];
  block.indices = {context, entries};
  block.values = {context, entries};
  int32_t* indices = block.indices.data();
  double* values = block.values.data();
  ForEach(context, cells.rows, [=] HB_HOST_DEVICE(int64_t row) {
    int64_t at = offsets[row];
    for (int32_t j = 0; j < columns; ++j) {
      if (IsMissing(cells.At(row, j))) continue;
      indices[at] = j;
      values[at++] = cells.At(row, j);
    }
  });
  return block;
}

int64_t forced_block_entries = -1;

int64_t ChooseBlockEntries(const Context& context, const Source& source, int64_t entries) {
  if (forced_block_entries > 0) return forced_block_entries;
  // Each sparse block needs a binary search in every column, so it must be long enough to amortise that.
  const int64_t fastest = Max<int64_t>(context.OnGpu() ? 1 << 23 : (1 << 18) * context.threads,
                                       Min<int64_t>(64 * static_cast<int64_t>(source.sparse.size()), 1 << 24));
  // A sparse block can be twice as long as asked for, and is sorted.
  const int64_t entry_bytes = source.IsSparse() ? 96 : 16;
  return Max<int64_t>(Affordable(context, Min(fastest, 2 * entries) * entry_bytes, 0.5) / entry_bytes, 1);
}

void Append(const CsrBlock& block, HostCsr* csr) {
  const int64_t before = csr->offsets.back();
  const std::vector<int64_t> offsets = block.offsets.ToHost();
  for (int64_t row = 1; row <= block.rows; ++row) csr->offsets.push_back(before + offsets[row]);
  csr->indices.resize(csr->offsets.back());
  csr->values.resize(csr->offsets.back());
  block.indices.DownloadTo(csr->indices.data() + before);
  block.values.DownloadTo(csr->values.data() + before);
}

}  // namespace

void ForEachBlock(const Context& context, const Source& source, int64_t begin, int64_t end, int64_t block_entries,
                  const std::function<void(const CsrBlock&)>& visit) {
  HB_ASSERT(begin >= 0 && end <= source.rows);
  int64_t entries = source.rows * static_cast<int64_t>(source.dense.size());
  for (const SparseColumnView& column : source.sparse) entries += column.entries;
  if (block_entries == 0) block_entries = ChooseBlockEntries(context, source, Max(entries, source.rows));
  const int64_t row_length = Max<int64_t>(1, entries / Max<int64_t>(1, source.rows));
  // An odd length keeps the columns of a full block from competing for the same cache sets.
  const int64_t block_rows = (block_entries / row_length) | 1;
  CsrBlock block;
  block.columns = source.Columns();
  block.absent = source.IsSparse() ? source.unstored : kMissing;
  for (block.first_row = begin; block.first_row < end; block.first_row += block.rows) {
    block.rows = Min(block_rows, end - block.first_row);
    if (source.IsSparse()) {
      FillFromSparseColumns(context, source, block_entries, &block);
    } else {
      if (block.values.size() != block.rows * block.columns) block.values = {context, block.rows * block.columns};
      (source.on_device ? FillFromDeviceColumns : FillFromHostColumns)(context, source, block);
    }
    visit(block);
    PollInterrupt();
  }
}

void ForceBlockEntries(int64_t entries) { forced_block_entries = entries; }

HostCsr ToCsr(const Context& context, const Source& source, int64_t block_entries) {
  HostCsr csr;
  ForEachBlock(context, source, 0, source.rows, block_entries, [&](const CsrBlock& block) {
    if (block.View().IsFull()) {
      Append(WithoutMissing(context, block), &csr);
    } else {
      Append(block, &csr);
    }
  });
  return csr;
}

}  // namespace hb
