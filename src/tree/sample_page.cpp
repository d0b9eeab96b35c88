#include "tree/sample_page.h"

#include "runtime/team.h"

namespace hb {
namespace {

constexpr int64_t kTile = 1024;

// Keeps the drawn lanes in order, so the two of a wide cell stay together and aligned.
void PlaceDrawnLanes(const Context& context, const Growth& growth, const BinnedData& data, const BinnedData& sample,
                     int32_t* source_lanes) {
  const Lane* from = data.lanes.data();
  const int64_t all_lanes = data.lanes.size();
  Lane* lanes = sample.lanes.data();
  const int64_t most_lanes = sample.lanes.size();
  Cell* cells = sample.cells.data();
  const int32_t row_bytes = sample.layout.row_bytes;
  ForEachTeam<Block>(context, 1, {}, [=] HB_HOST_DEVICE(const Block& team, int64_t /*item*/) {
    int32_t placed = 0;
    for (int32_t first = 0; first < all_lanes; first += team.Size()) {
      const int32_t lane = first + team.Rank();
      const bool drawn = lane < all_lanes && growth.IsDrawn(0, from[lane]);
      int32_t added = 0;
      const int32_t place = placed + team.Scan(drawn ? 1 : 0, &added) - 1;
      placed += added;
      if (!drawn) continue;
      lanes[place] = from[lane];
      source_lanes[place] = lane;
      if (from[lane].begin == 0) cells[from[lane].feature].offset = cells[from[lane].high_feature].offset = place;
    }
    for (int32_t place = placed + team.Rank(); place < row_bytes; place += team.Size()) {
      source_lanes[place] = 0;
      if (place < most_lanes) lanes[place] = {};
    }
  });
}

struct CopyRows {
  Growth growth;
  PageView page;
  const int32_t* source_lanes;
  uint32_t* filled;
  int64_t most_rows;
  int32_t row_words;
  uint32_t* words;
  Gradient* gradients;

  HB_INLINE void operator()(const Block& team, int64_t tile) const {
    auto* rows = team.Scratch<uint32_t>();
    uint32_t count = 0;
    for (int64_t first = tile * kTile; first < (tile + 1) * kTile; first += team.Size()) {
      const int64_t row = first + team.Rank();
      const bool drawn = row < page.rows && !growth.gradients[row].IsZero();
      uint32_t added = 0;
      const uint32_t through = team.Scan(drawn ? 1U : 0U, &added);
      if (drawn) rows[count + through - 1] = static_cast<uint32_t>(row);
      count += added;
    }
    const int64_t start = team.Reduce(team.Rank() == 0 ? AtomicAdd(filled, count) : 0);
    if (start + count > most_rows) return RelaxedStore(&growth.ledger->overflowed, 1);
    for (uint32_t k = team.Rank(); k < count; k += team.Size()) gradients[start + k] = growth.gradients[rows[k]];
    HB_UNROLL_4
    for (uint32_t at = team.Rank(); at < count * row_words; at += team.Size()) {
      const uint8_t* row = page.Row(rows[at / row_words]);
      const int32_t* lanes = source_lanes + 4 * (at % row_words);
      words[start * row_words + at] =
          row[lanes[0]] | row[lanes[1]] << 8 | row[lanes[2]] << 16 | uint32_t{row[lanes[3]]} << 24;
    }
  }
};

}  // namespace

std::unique_ptr<SamplePage> SamplePage::Of(const BinnedData& data, const TreeSettings& settings, int32_t trees) {
  const Layout& layout = data.layout;
  const bool all_in_lanes = data.pages.size() == 1 && layout.FeaturesIn(Storage::kShort, Storage::kShortList).empty();
  const bool repays = settings.row_sample <= 0.7 && settings.row_sample * settings.column_sample <= 0.35 &&
                      settings.depth > 3 && layout.row_bytes > (data.context.OnGpu() ? 32 : 127);
  if (trees > 1 || !all_in_lanes || !repays) return nullptr;
  // By Hoeffding's inequality, more rows than this are drawn with a chance below e^-72.
  const auto rows = static_cast<double>(data.rows);
  const auto most_rows = static_cast<int64_t>(Min(rows, settings.row_sample * rows + 6 * std::sqrt(rows)));
  const int64_t features = settings.FeaturesDrawn(static_cast<int64_t>(layout.cells.size()));
  const auto doubled = static_cast<int64_t>(layout.FeaturesIn(Storage::kTwoBytes, Storage::kTwoBytes).size());
  const int64_t most_lanes = Min(data.lanes.size(), features + Min(features, doubled));
  const int64_t bytes = most_rows * (most_lanes + 24);
  if (Affordable(data.context, bytes, 0.25) < bytes) return nullptr;
  return std::make_unique<SamplePage>(data, most_rows, static_cast<int32_t>(most_lanes));
}

SamplePage::SamplePage(const BinnedData& data, int64_t most_rows, int32_t most_lanes)
    : data_(data), gradients_(data.context, most_rows), filled_(data.context, 1) {
  const Context& context = data.context;
  sample_.context = context;
  sample_.rows = most_rows;
  sample_.cuts = data.cuts;
  sample_.layout = data.layout;
  sample_.layout.row_bytes = static_cast<int32_t>(RoundUp(most_lanes, 8));
  sample_.pages.push_back(
      {0, most_rows, sample_.layout.row_bytes, {context, most_rows * sample_.layout.row_bytes / 4}, {}, {}, {}});
  std::vector<Cell> cells = data.layout.cells;
  for (Cell& cell : cells) cell.offset = 0;
  sample_.cells = {context, cells};
  sample_.lanes = {context, most_lanes};
  source_lanes_ = {context, sample_.layout.row_bytes};
}

Growth SamplePage::Gather(const Growth& growth) const {
  const Context& context = data_.context;
  PlaceDrawnLanes(context, growth, data_, sample_, source_lanes_.data());
  filled_.Zero();
  const CopyRows copy{growth,       data_.pages[0].View(),        source_lanes_.data(),          filled_.data(),
                      sample_.rows, sample_.layout.row_bytes / 4, sample_.pages[0].words.data(), gradients_.data()};
  ForEachTeam<Block>(context, DivideUp(data_.rows, kTile), {kTile * sizeof(uint32_t)}, copy);
  ForEachTeam<Block>(context, DivideUp(sample_.rows, kTile), {}, [=] HB_HOST_DEVICE(const Block& team, int64_t tile) {
    const int64_t end = Min(copy.most_rows, (tile + 1) * kTile);
    for (int64_t row = Max<int64_t>(*copy.filled, tile * kTile) + team.Rank(); row < end; row += team.Size()) {
      copy.gradients[row] = {0, 0};
      for (int32_t word = 0; word < copy.row_words; ++word) copy.words[row * copy.row_words + word] = 0;
    }
  });
  Growth on_sample = growth;
  on_sample.rows = sample_.rows;
  on_sample.gradients = gradients_.data();
  return on_sample;
}

}  // namespace hb
