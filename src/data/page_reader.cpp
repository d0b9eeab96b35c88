#include "data/page_reader.h"

namespace hb {

PageReader::PageReader(const BinnedData& data, const Page& page) : rows_(page.rows) {
  const std::vector<Feature>& features = data.cuts->features;
  for (const Feature& feature : features) feature_offsets_.push_back(feature.first_bin);
  feature_offsets_.push_back(data.cuts->TotalBins());

  const std::vector<uint32_t> words = page.words.ToHost();
  const std::vector<ListRange> lists = page.lists.ToHost();
  const std::vector<uint32_t> list_rows = page.list_rows.ToHost();
  const std::vector<uint16_t> list_symbols = page.list_symbols.ToHost();
  for (size_t j = 0; j < features.size(); ++j) {
    const Feature& feature = features[j];
    const auto append = [&](int64_t row, int32_t symbol) {
      if (symbol == (data.absent_is_zero ? feature.zero_bin : feature.bins)) return;
      rows_[row].push_back(symbol == feature.bins ? NullSymbol() : feature.first_bin + symbol);
      row_stride_ = Max(row_stride_, static_cast<int64_t>(rows_[row].size()));
    };
    const Cell cell = data.layout.cells[j];
    if (cell.InList()) {
      for (int64_t i = lists[j].begin; i < lists[j].end; ++i) append(list_rows[i], list_symbols[i]);
      continue;
    }
    const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
    for (int64_t row = 0; row < page.rows; ++row)
      append(row, static_cast<int32_t>(cell.Read(bytes + row * page.row_bytes)));
  }
}

}  // namespace hb
