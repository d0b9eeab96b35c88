#include "data/unbin.h"

#include "data/paging.h"
#include "runtime/assert.h"
#include "runtime/for_each.h"

namespace hb {
namespace {

void UnbinColumn(const BinnedData& data, const PageView& page, size_t column, const double* lower_bounds, double* out) {
  const Feature feature = data.cuts->features[column];
  const Cell cell = data.layout.cells[column];
  HB_ASSERT(!cell.InList());
  ForEach(data.context, page.rows, [=] HB_HOST_DEVICE(int64_t row) {
    const auto bin = static_cast<int32_t>(cell.Read(page.Row(row)));
    out[row] = bin == feature.bins ? kMissing : feature.categorical ? bin : lower_bounds[feature.first_bin + bin];
  });
}

}  // namespace

void Unbin(const BinnedData& data, double* out) {
  const Mirror<double> lower_bounds(data.context, data.cuts->lower_bounds.data(), data.cuts->TotalBins());
  ForEachPage(data, [&](size_t k, const uint8_t* cells) {
    PageView page = data.pages[k].View();
    page.cells = cells;
    const Buffer<double> values(data.context, page.rows);
    for (size_t j = 0; j < data.cuts->features.size(); ++j) {
      UnbinColumn(data, page, j, lower_bounds.data(), values.data());
      values.DownloadTo(out + j * data.rows + page.first_row);
    }
  });
}

}  // namespace hb
