// A second copy of a data set's cells, column by column. Routing reads one cell of each row, and from the pages it
// would fetch the rest of the row with it.
#pragma once

#include "data/ellpack.h"

namespace hb {

class ColumnCopy {
 public:
  // It stays empty if it would not save time, or would take more than a quarter of the memory that is left.
  explicit ColumnCopy(const BinnedData& data);

  // Makes a view of one of the data's pages read its columns from the copy, if there is one.
  void AttachTo(PageView* page) const;

 private:
  int64_t column_bytes_;
  Buffer<uint8_t> bytes_;
};

}  // namespace hb
