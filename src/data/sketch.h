// The first pass over rows that come in parts: the batches of a file, or the shares of several processes.
#pragma once

#include "data/column_summary.h"
#include "data/cuts.h"

namespace hb {

class TableSketch {
 public:
  TableSketch(const Context& context, int32_t columns, int32_t bins);

  // The parts may come in any order. `first_row` is the global number of this one's first row.
  void Add(const Source& part, int64_t first_row);

  // Those that MakeCuts() gives for all the processes' parts at once. `levels` is as in a Source. It empties the
  // sketch.
  Cuts TakeCuts(const std::vector<int32_t>& levels);

 private:
  void MergeAcrossProcesses(int64_t first_column, int64_t end_column);

  Context context_;
  int32_t bins_;
  std::vector<ColumnSketch> columns_;
};

}  // namespace hb
