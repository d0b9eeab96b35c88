#include "data/layout.h"

namespace hb {
namespace {

int64_t Symbols(const Feature& feature) { return int64_t{feature.bins} + (feature.has_missing ? 1 : 0); }

Storage RowStorage(const Feature& feature) {
  const int64_t symbols = Symbols(feature);
  if (symbols <= 16) return Storage::kLowNibble;
  if (symbols <= 256) return Storage::kByte;
  if (symbols <= kMostByteSymbols) return Storage::kTwoBytes;
  return symbols <= 65536 ? Storage::kShort : Storage::kWord;
}

void PlaceByteColumns(const std::vector<Feature>& features, Layout* layout) {
  std::vector<ByteColumn>& byte_columns = layout->byte_columns;
  const auto add_byte = [&](int32_t j) {
    layout->cells[j].offset = static_cast<int32_t>(byte_columns.size());
    ByteColumn& column = byte_columns.emplace_back();
    column.slot = layout->first_slots[j];
    column.end = static_cast<int16_t>(Min<int64_t>(Symbols(features[j]), 256));
    column.feature = column.high_feature = j;
  };
  for (const int32_t j : layout->FeaturesIn(Storage::kTwoBytes, Storage::kTwoBytes)) {
    add_byte(j);
    byte_columns.back().end = 255;
    ByteColumn second = byte_columns.back();
    second.slot += 254;
    second.begin = 1;
    second.end = static_cast<int16_t>(Symbols(features[j]) - 254);
    byte_columns.push_back(second);
  }
  for (const int32_t j : layout->FeaturesIn(Storage::kByte, Storage::kByte)) add_byte(j);
  bool half_free = false;
  for (const int32_t j : layout->FeaturesIn(Storage::kLowNibble, Storage::kLowNibble)) {
    if (half_free) {
      layout->cells[j] = {static_cast<int32_t>(byte_columns.size()) - 1, Storage::kHighNibble};
      byte_columns.back().high_feature = j;
      byte_columns.back().high_slot = layout->first_slots[j];
      byte_columns.back().high_end = static_cast<int16_t>(Symbols(features[j]));
    } else {
      add_byte(j);
    }
    half_free = !half_free;
  }
}

}  // namespace

std::vector<int32_t> Layout::FeaturesIn(Storage first, Storage last) const {
  std::vector<int32_t> found;
  for (size_t j = 0; j < cells.size(); ++j) {
    if (cells[j].storage >= first && cells[j].storage <= last) found.push_back(static_cast<int32_t>(j));
  }
  return found;
}

Layout ChooseLayout(const std::vector<Feature>& features, int64_t rows, const std::vector<int64_t>& entries,
                    int64_t longest_short_list) {
  Layout layout;
  for (size_t j = 0; j < features.size(); ++j) {
    Storage storage = RowStorage(features[j]);
    if (!entries.empty() && entries[j] * 8 <= rows) {
      const bool is_short = entries[j] <= longest_short_list && !features[j].has_missing;
      storage = is_short ? Storage::kShortList : Storage::kLongList;
    }
    layout.cells.push_back({0, storage});
    layout.first_slots.push_back(layout.slots);
    if (storage != Storage::kShortList) layout.slots += features[j].bins + 1;
  }
  PlaceByteColumns(features, &layout);
  auto bytes = static_cast<int64_t>(layout.byte_columns.size());
  for (const Storage storage : {Storage::kShort, Storage::kWord}) {
    const int width = storage == Storage::kShort ? 2 : 4;
    for (const int32_t j : layout.FeaturesIn(storage, storage)) {
      layout.cells[j].offset = static_cast<int32_t>(RoundUp(bytes, width));
      bytes = layout.cells[j].offset + width;
    }
  }
  // A GPU reads memory in sectors of 32 bytes, so rows start on one where that wastes little.
  layout.row_bytes = static_cast<int32_t>(RoundUp(bytes, 4 * RoundUp(bytes, 32) <= 5 * bytes ? 32
                                                         : bytes <= 4                        ? 4
                                                                                             : 8));
  return layout;
}

}  // namespace hb
