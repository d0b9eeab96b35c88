#include "data/ellpack.h"

#include "data/csr.h"
#include "runtime/sort.h"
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

// Entries on their way to the lists. A key holds the feature, then the bin if the list is sorted by it, then the
// symbol.
struct ListEntries {
  Buffer<uint64_t> keys;
  Buffer<uint32_t> rows;
  int64_t filled = 0;
};

// Entries that go to no list get a feature number past the last, which sorts them to the end.
void BinSparseBlock(const Context& context, CsrView block, int64_t first_row, BinTables tables,
                    const uint32_t* zero_row, uint32_t* words, const ListEntries& lists) {
  uint64_t* keys = lists.keys.size() == 0 ? nullptr : lists.keys.data() + lists.filled;
  uint32_t* rows = lists.rows.size() == 0 ? nullptr : lists.rows.data() + lists.filled;
  const auto bin_row = [=] HB_HOST_DEVICE(int64_t row) {
    uint32_t* own = words + row * tables.row_words;
    for (int32_t word = 0; word < tables.row_words; ++word) own[word] = zero_row[word];
    for (int64_t entry = block.offsets[row]; entry < block.offsets[row + 1]; ++entry) {
      const int32_t j = block.indices[entry];
      const Cell cell = tables.cells[j];
      const uint32_t symbol = SymbolOf(block.values[entry], tables.features[j], tables.lower_bounds);
      if (!cell.InList()) own[cell.offset / 4] = (own[cell.offset / 4] & ~cell.Mask()) | cell.Encode(symbol);
      if (keys == nullptr) continue;
      const bool listed = cell.InList() && symbol != static_cast<uint32_t>(tables.features[j].zero_bin);
      const uint32_t order = cell.storage == Storage::kShortList ? symbol : 0;
      keys[entry] = static_cast<uint64_t>(listed ? j : tables.n_features) << 32 | order << 16 | symbol;
      rows[entry] = static_cast<uint32_t>(first_row + row);
    }
  };
  ForEach(context, block.rows, bin_row, 64);
}

void FinishLists(const Context& context, int32_t n_features, ListEntries lists, Page* page) {
  StableSort(context, &lists.keys, &lists.rows, 16, 32 + BitWidth(n_features));
  page->list_offsets = {context, n_features + 1};
  const uint64_t* keys = lists.keys.data();
  const uint32_t* sorted_rows = lists.rows.data();
  const int64_t entries = lists.filled;
  int64_t* offsets = page->list_offsets.data();
  ForEach(context, n_features + 1, [=] HB_HOST_DEVICE(int64_t j) {
    offsets[j] = PartitionPoint(entries, [&](int64_t i) { return static_cast<int64_t>(keys[i] >> 32) < j; });
  });
  const int64_t listed = Download(context, offsets + n_features, 1)[0];
  page->list_rows = {context, listed};
  page->list_symbols = {context, listed};
  uint32_t* rows = page->list_rows.data();
  uint16_t* symbols = page->list_symbols.data();
  ForEach(context, listed, [=] HB_HOST_DEVICE(int64_t i) {
    rows[i] = sorted_rows[i];
    symbols[i] = static_cast<uint16_t>(keys[i]);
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

int64_t EntriesInRows(const Source& source, int64_t begin, int64_t end) {
  int64_t entries = 0;
  for (const SparseColumnView& column : source.sparse) {
    const int32_t* last = column.rows + column.entries;
    entries += std::lower_bound(column.rows, last, end) - std::lower_bound(column.rows, last, begin);
  }
  return entries;
}

Page BinPage(const Source& source, const BinnedData& data, BinTables tables, int64_t begin, int64_t end,
             int64_t block_entries) {
  const Context& context = data.context;
  Page page{begin, end - begin, data.layout.row_bytes, {context, (end - begin) * tables.row_words}, {}, {}, {}};
  const bool has_lists = !data.layout.FeaturesIn(Storage::kLongList, Storage::kShortList).empty();
  const int64_t entries = has_lists ? EntriesInRows(source, begin, end) : 0;
  ListEntries lists{{context, entries}, {context, entries}};
  const WordContents contents = ListWordContents(context, data.layout);
  const Buffer<uint32_t> zero_row(context, RowOfZeros(data));
  ForEachBlock(context, source, begin, end, block_entries, [&](const CsrBlock& block) {
    uint32_t* words = page.words.data() + (block.first_row - begin) * tables.row_words;
    if (block.View().IsFull()) return BinFullBlock(context, block.View(), tables, contents, words);
    BinSparseBlock(context, block.View(), block.first_row - begin, tables, zero_row.data(), words, lists);
    lists.filled += block.values.size();
  });
  if (has_lists) FinishLists(context, tables.n_features, std::move(lists), &page);
  return page;
}

BinnedData Bin(const Context& context, const Source& source, const std::shared_ptr<const Cuts>& cuts,
               const std::vector<Feature>& features, const BinningOptions& options) {
  BinnedData data;
  data.context = context;
  data.rows = source.rows;
  data.absent_is_zero = source.IsSparse();
  data.cuts = cuts;
  // Walking a short list needs all of the feature's entries in one place.
  data.layout = ChooseLayout(features, source, source.rows <= options.page_rows ? options.longest_short_list : -1);
  data.features = {context, features};
  data.cells = {context, data.layout.cells};
  data.first_slots = {context, data.layout.first_slots};
  data.lanes = {context, data.layout.lanes};
  const Mirror<double> lower_bounds(context, cuts->lower_bounds.data(), cuts->TotalBins());
  const BinTables tables{data.features.data(), data.cells.data(), lower_bounds.data(), source.Columns(),
                         data.layout.row_bytes / 4};
  for (int64_t begin = 0; begin < Max<int64_t>(source.rows, 1); begin += options.page_rows) {
    const int64_t end = Min(begin + options.page_rows, source.rows);
    data.pages.push_back(BinPage(source, data, tables, begin, end, options.block_entries));
  }
  return data;
}

}  // namespace

BinnedData BinData(const Context& context, const Source& source, int32_t bins, const BinningOptions& options) {
  const auto cuts = std::make_shared<const Cuts>(MakeCuts(context, source, bins));
  return Bin(context, source, cuts, cuts->features, options);
}

BinnedData BinLike(const Context& context, const Source& source, const BinnedData& training) {
  std::vector<Feature> features = training.cuts->features;
  for (Feature& feature : features) feature.has_missing = true;
  return Bin(context, source, training.cuts, features, {});
}

}  // namespace hb
