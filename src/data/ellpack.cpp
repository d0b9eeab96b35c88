#include "data/ellpack.h"

#include <numeric>

#include "data/csr.h"
#include "data/paging.h"
#include "runtime/collective.h"
#include "runtime/error.h"
#include "runtime/team.h"

namespace hb {
namespace {

struct BinTables {
  const Feature* features;
  const Cell* cells;
  const double* lower_bounds;
  int32_t n_features;
  int32_t row_words;
};

// The features that lie in rows, grouped by the word of the row that holds them.
struct WordContents {
  Buffer<int32_t> features;
  Buffer<int32_t> offsets;
};

WordContents ListWordContents(const Context& context, const Layout& layout) {
  std::vector<int32_t> features = layout.FeaturesIn(Storage::kLowNibble, Storage::kWord);
  const auto word_of = [&](int32_t feature) { return layout.cells[feature].offset / 4; };
  std::stable_sort(features.begin(), features.end(), [&](int32_t a, int32_t b) { return word_of(a) < word_of(b); });
  std::vector<int32_t> offsets;
  for (int32_t word = 0; word <= layout.row_bytes / 4; ++word) {
    const auto first =
        std::partition_point(features.begin(), features.end(), [&](int32_t j) { return word_of(j) < word; });
    offsets.push_back(static_cast<int32_t>(first - features.begin()));
  }
  return {{context, features}, {context, offsets}};
}

// A team takes one word of a tile of rows, so it reads values in order and searches only a few features' cuts.
void BinFullBlock(const Context& context, CsrView block, BinTables tables, const WordContents& contents,
                  uint32_t* words) {
  constexpr int64_t kTile = 256;
  const int32_t* word_features = contents.features.data();
  const int32_t* word_offsets = contents.offsets.data();
  const int64_t tiles = DivideUp(block.rows, kTile);
  ForEachTeam<Block>(context, tiles * tables.row_words, {kTile * sizeof(uint32_t)},
                     [=] HB_HOST_DEVICE(const Block& team, int64_t item) {
                       const int64_t word = item / tiles;
                       const int64_t first = item % tiles * kTile;
                       const int64_t count = Min(int64_t{kTile}, block.rows - first);
                       auto* packed = team.Scratch<uint32_t>();
                       for (int64_t i = team.Rank(); i < count; i += team.Size()) packed[i] = 0;
                       for (int32_t k = word_offsets[word]; k < word_offsets[word + 1]; ++k) {
                         const int32_t j = word_features[k];
                         const Feature feature = tables.features[j];
                         const Cell cell = tables.cells[j];
                         const double* values = block.values + j * block.rows + first;
                         for (int64_t i = team.Rank(); i < count; i += team.Size()) {
                           packed[i] |= cell.Encode(SymbolOf(values[i], feature, tables.lower_bounds));
                         }
                       }
                       for (int64_t i = team.Rank(); i < count; i += team.Size())
                         words[(first + i) * tables.row_words + word] = packed[i];
                     });
}

// One warp bins each row. Every cell starts as the symbol of zero. Adding the difference to its word changes no other
// cell.
void BinSparseBlock(const Context& context, CsrView block, int64_t first_row, BinTables tables,
                    const uint32_t* zero_row, const Page& page, uint32_t* words) {
  ListRange* lists = page.lists.data();
  uint32_t* list_rows = page.list_rows.data();
  uint16_t* list_symbols = page.list_symbols.data();
  ForEachTeam<Warp>(context, block.rows, {0, nullptr, 64}, [=] HB_HOST_DEVICE(const Warp& team, int64_t row) {
    uint32_t* own = words + row * tables.row_words;
    for (int32_t word = team.Rank(); word < tables.row_words; word += team.Size()) own[word] = zero_row[word];
    team.Sync();
    for (int64_t entry = block.offsets[row] + team.Rank(); entry < block.offsets[row + 1]; entry += team.Size()) {
      const int32_t j = block.indices[entry];
      const Cell cell = tables.cells[j];
      const uint32_t symbol = SymbolOf(block.values[entry], tables.features[j], tables.lower_bounds);
      const uint32_t zero = tables.features[j].zero_bin;
      if (symbol == zero) continue;
      if (!cell.InList()) {
        team.Add(own + cell.offset / 4, cell.Encode(symbol) - cell.Encode(zero));
        continue;
      }
      const int64_t place = AtomicAdd(&lists[j].end, int64_t{1});
      list_rows[place] = static_cast<uint32_t>(first_row + row);
      list_symbols[place] = static_cast<uint16_t>(symbol);
    }
  });
}

// Reserves room in each list for all of its column's entries in the page. Entries in the zero bin will not use theirs.
void MakeEmptyLists(const Source& source, const BinnedData& data, Page* page) {
  const std::vector<int32_t> listed = data.layout.FeaturesIn(Storage::kLongList, Storage::kShortList);
  if (listed.empty()) return;
  std::vector<ListRange> lists(source.Columns());
  int64_t entries = 0;
  for (const int32_t j : listed) {
    lists[j] = {entries, entries};
    const SparseColumnView& column = source.sparse[j];
    const int32_t* last = column.rows + column.entries;
    entries += page->rows == source.rows ? column.entries
                                         : std::lower_bound(column.rows, last, page->first_row + page->rows) -
                                               std::lower_bound(column.rows, last, page->first_row);
  }
  page->lists = {data.context, lists};
  page->list_rows = {data.context, entries};
  page->list_symbols = {data.context, entries};
}

void SortShortLists(const Source& source, const BinnedData& data, const Page& page) {
  const std::vector<int32_t> short_lists = data.layout.FeaturesIn(Storage::kShortList, Storage::kShortList);
  int64_t scratch_bytes = 0;
  for (const int32_t j : short_lists) scratch_bytes = Max(scratch_bytes, source.sparse[j].entries * 8);
  const Buffer<uint8_t> overflow = OverflowScratch(data.context, scratch_bytes);
  const Buffer<int32_t> on_device(data.context, short_lists);
  const int32_t* features = on_device.data();
  const ListRange* lists = page.lists.data();
  uint32_t* rows = page.list_rows.data();
  uint16_t* symbols = page.list_symbols.data();
  ForEachTeam<Block>(data.context, on_device.size(), {scratch_bytes, &overflow, 16},
                     [=] HB_HOST_DEVICE(const Block& team, int64_t item) {
                       const ListRange list = lists[features[item]];
                       auto* entries = team.Scratch<uint64_t>();
                       for (int64_t i = list.begin + team.Rank(); i < list.end; i += team.Size()) {
                         entries[i - list.begin] = uint64_t{symbols[i]} << 32 | rows[i];
                       }
                       team.Sort(entries, static_cast<uint32_t>(list.end - list.begin));
                       for (int64_t i = list.begin + team.Rank(); i < list.end; i += team.Size()) {
                         symbols[i] = static_cast<uint16_t>(entries[i - list.begin] >> 32);
                         rows[i] = static_cast<uint32_t>(entries[i - list.begin]);
                       }
                     });
}

std::vector<uint32_t> RowOfZeros(const BinnedData& data) {
  std::vector<uint32_t> words(data.layout.row_bytes / 4);
  for (const int32_t j : data.layout.FeaturesIn(Storage::kLowNibble, Storage::kWord)) {
    const Cell cell = data.layout.cells[j];
    words[cell.offset / 4] |= cell.Encode(data.cuts->features[j].zero_bin);
  }
  return words;
}

int64_t ListBytes(const Source& source, const Layout& layout) {
  int64_t bytes = 0;
  for (const int32_t j : layout.FeaturesIn(Storage::kLongList, Storage::kShortList)) {
    bytes += source.sparse[j].entries * static_cast<int64_t>(sizeof(uint32_t) + sizeof(uint16_t));
  }
  return bytes;
}

// Every process must choose the same layout, so the entries are counted over all of them. A process with dense columns
// reports them as too full for a list.
std::vector<int64_t> AgreedEntries(const Source& source, int64_t columns, const BinnedData& data) {
  std::vector<int64_t> entries;
  entries.reserve(source.sparse.size());
  for (const SparseColumnView& column : source.sparse) entries.push_back(column.entries);
  if (data.context.distributed) {
    entries.resize(columns, data.all_rows + 1);
    SumAcrossProcesses(OnHost(data.context), entries.data(), columns);
  }
  return entries;
}

// Only the shape of the source is read.
BinnedData EmptyPages(const Context& context, const Source& source, const std::shared_ptr<const Cuts>& cuts,
                      const std::vector<Feature>& features, const BinningOptions& options) {
  BinnedData data;
  data.context = context;
  data.rows = source.rows;
  data.first_row = RowsBefore(context, source.rows);
  data.all_rows = TotalAcrossProcesses(context, source.rows);
  data.absent_is_zero = source.IsSparse();
  data.cuts = cuts;
  const std::vector<int64_t> entries = AgreedEntries(source, static_cast<int64_t>(features.size()), data);
  // Walking a short list needs all of the feature's entries in one place.
  const bool is_whole = source.rows <= options.page_rows && !context.distributed;
  data.layout = ChooseLayout(features, data.all_rows, entries, is_whole ? options.longest_short_list : -1);
  const int64_t row_bytes = data.layout.row_bytes;
  const int64_t other_bytes = ListBytes(source, data.layout) + int64_t{8} * cuts->TotalBins();
  const PagePlan plan = PlanPages(context, source.rows, data.layout, other_bytes, options);
  if (plan.resident_rows < source.rows) data.layout = ChooseLayout(features, data.all_rows, entries, -1);
  RequireMemory(context, static_cast<double>(plan.resident_rows * row_bytes + other_bytes), "binning the data");
  data.features = {context, features};
  data.cells = {context, data.layout.cells};
  data.first_slots = {context, data.layout.first_slots};
  data.byte_columns = {context, data.layout.byte_columns};
  for (int64_t begin = 0; begin < source.rows || data.pages.empty(); begin += data.pages.back().rows) {
    const bool on_host = begin >= plan.resident_rows && source.rows > 0;
    const int64_t rows = on_host ? Min(plan.streamed_page_rows, source.rows - begin)
                                 : Min(options.page_rows, plan.resident_rows - begin);
    Page& page = data.pages.emplace_back();
    page.first_row = begin;
    page.rows = rows;
    page.row_bytes = row_bytes;
    page.words = {context, rows * row_bytes / 4, on_host ? Place::kHost : Place::kDevice};
    page.on_host = on_host;
    MakeEmptyLists(source, data, &page);
  }
  for (Buffer<uint32_t>& buffer : data.stream_buffers) buffer = {context, plan.streamed_page_rows * row_bytes / 4};
  return data;
}

// Bins the source into the rows of `data` from `first_row` on.
void FillPages(const Source& source, int64_t first_row, const BinnedData& data, int64_t block_entries) {
  const Context& context = data.context;
  const Mirror<double> lower_bounds(context, data.cuts->lower_bounds.data(), data.cuts->TotalBins());
  const BinTables tables{data.features.data(), data.cells.data(), lower_bounds.data(), source.Columns(),
                         data.layout.row_bytes / 4};
  const WordContents contents = ListWordContents(context, data.layout);
  const Buffer<uint32_t> zero_row(context, RowOfZeros(data));
  for (const Page& page : data.pages) {
    const int64_t begin = page.first_row - first_row;
    const auto bin_block = [&](const CsrBlock& block) {
      const int64_t row = block.first_row - begin;
      uint32_t* in_page = page.words.data() + row * tables.row_words;
      const Buffer<uint32_t> on_device(context, page.on_host ? block.rows * tables.row_words : 0);
      uint32_t* words = page.on_host ? on_device.data() : in_page;
      if (block.View().IsFull()) {
        BinFullBlock(context, block.View(), tables, contents, words);
      } else {
        BinSparseBlock(context, block.View(), row, tables, zero_row.data(), page, words);
      }
      on_device.DownloadTo(in_page);
    };
    ForEachBlock(context, source, Max<int64_t>(begin, 0), Min(begin + page.rows, source.rows), block_entries,
                 bin_block);
  }
}

BinnedData Bin(const Context& context, const Source& source, const std::shared_ptr<const Cuts>& cuts,
               const std::vector<Feature>& features, const BinningOptions& options) {
  BinnedData data = EmptyPages(context, source, cuts, features, options);
  FillPages(source, 0, data, options.block_entries);
  SortShortLists(source, data, data.pages[0]);
  return data;
}

}  // namespace

BinnedData BinData(const Context& context, const Source& source, int32_t bins, const BinningOptions& options) {
  const auto cuts = std::make_shared<const Cuts>(MakeCuts(context, source, bins));
  return Bin(context, source, cuts, cuts->features, options);
}

BinnedData RoomForRows(const Context& context, Cuts cuts, int64_t rows, const BinningOptions& options) {
  Source shape;
  shape.rows = rows;
  const auto kept = std::make_shared<const Cuts>(std::move(cuts));
  return EmptyPages(context, shape, kept, kept->features, options);
}

void BinBatch(const Source& batch, int64_t first_row, const BinnedData& data) {
  bool fits = !batch.IsSparse() && batch.Columns() == data.features.size() && first_row + batch.rows <= data.rows;
  for (int32_t j = 0; fits && j < batch.Columns(); ++j) {
    const Feature& feature = data.cuts->features[j];
    fits = batch.Levels(j) == (feature.categorical ? feature.bins : Source::kNumeric);
  }
  if (!fits) Fail("A batch has different columns or more rows than were found in the first pass over the data.");
  FillPages(batch, first_row, data, 0);
}

BinnedData BinWider(const Source& source, int32_t bins, const BinnedData& narrow) {
  std::vector<int32_t> added(source.Columns() - narrow.cuts->features.size());
  std::iota(added.begin(), added.end(), static_cast<int32_t>(narrow.cuts->features.size()));
  const Cuts of_added = MakeCuts(narrow.context, source.Pick(added), bins);
  const auto cuts = std::make_shared<Cuts>(*narrow.cuts);
  for (Feature feature : of_added.features) {
    feature.first_bin += narrow.cuts->TotalBins();
    cuts->features.push_back(feature);
  }
  cuts->lower_bounds.insert(cuts->lower_bounds.end(), of_added.lower_bounds.begin(), of_added.lower_bounds.end());
  return Bin(narrow.context, source, cuts, cuts->features, {});
}

BinnedData BinLike(const Context& context, const Source& source, const BinnedData& training) {
  std::vector<Feature> features = training.cuts->features;
  for (Feature& feature : features) feature.has_missing = true;
  BinningOptions options;
  options.other_rows = training.rows;
  return Bin(context, source, training.cuts, features, options);
}

}  // namespace hb
