// Scoring rows with a model file, on the calling thread. It gives the same bits as prediction in R.
#pragma once

#include "data/csr.h"
#include "model/forecast.h"
#include "model/link.h"
#include "model/prepared_forest.h"
#include "model/row_mask.h"
#include "scoring/row_walker.h"
#include "scoring/steps.h"

namespace hb {

// Nothing changes it once it is made, so threads can share it.
struct LoadedModel {
  explicit LoadedModel(const Value& file);

  Steps steps;
  PreparedForest forest;
  RowWalker row_walker;
  std::vector<int32_t> features;  // The slot of each of the forest's `columns`.
  std::vector<int32_t> offsets;   // The slot of each output's offset, or none.
  double unstored;                // The value of an entry that a sparse row lacks.
  ResponseScale scale;
  std::vector<std::string> response_names;
  std::vector<std::string> link_names;
  ResponseModel distribution;
  std::vector<std::string> parameter_names;
  int32_t stratum = -1;  // Its slot, if the model has strata.

 private:
  void ReadDistribution(const Value& fields, int64_t outputs);
};

// The memory in which one thread scores tiles of rows.
class Scorer {
 public:
  // A `forecast` takes the place of the link or response.
  Scorer(const LoadedModel& model, bool gives_link, std::optional<Forecast> forecast);

  int64_t Width() const { return width_; }

  // fill(first, count, slots) writes so many rows of the used columns to their slots. `out` is row by row.
  template <class Fill>
  void Score(int64_t rows, Fill fill, double* out) {
    for (int64_t first = 0; first < rows; first += tile_rows_) {
      const int64_t count = Min(tile_rows_, rows - first);
      fill(first, count, slots_.data());
      ScoreTile(count, out + first * width_);
    }
  }

 private:
  void ScoreTile(int64_t rows, double* out);
  CsrView GatherFeatures(int64_t rows);
  void AddTrees(const CsrView& block);

  const LoadedModel& model_;
  ResponseScale scale_;
  std::optional<Forecast> forecast_;
  int64_t outputs_;  // Of one bag.
  int64_t width_;
  int64_t tile_rows_;
  std::vector<double> slots_;
  std::vector<double> features_;
  std::vector<double> margins_;
  std::vector<RowMask> masks_;
  std::vector<uint8_t> conditions_;
};

}  // namespace hb
