// What a set of rows is fitted to, or judged against.
#pragma once

#include <memory>

#include "ranking/query_cache.h"
#include "runtime/error.h"

namespace hb {

// On the host. All but `labels` may be null.
struct TargetArrays {
  int64_t rows = 0;
  const double* labels = nullptr;   // Classes count from 0.
  const double* weights = nullptr;  // Equal within a query. A row of weight 0 has no effect.
  const double* offsets = nullptr;  // Output by output.
  const int32_t* queries = nullptr;
  const double* starts = nullptr;      // The margins of a model that is being continued, offsets included.
  const int32_t* positions = nullptr;  // Where each row was shown, counted from 0.
  const double* gains = nullptr;       // Each row's gain in NDCG and ERR. Null: 2^label - 1.
};

struct TargetView {
  int64_t rows = 0;
  const double* labels = nullptr;
  const double* weights = nullptr;
  const double* offsets = nullptr;
  const int32_t* positions = nullptr;

  HB_INLINE double Weight(int64_t row) const { return weights == nullptr ? 1 : weights[row]; }
  HB_INLINE double Offset(int64_t row, int64_t output = 0) const {
    return offsets == nullptr ? 0 : offsets[output * rows + row];
  }
};

// On the device. The arrays must outlive it.
class Targets {
 public:
  Targets(const Context& context, const TargetArrays& arrays, int outputs)
      : rows_(arrays.rows),
        labels_(context, arrays.labels, rows_),
        weights_(context, arrays.weights, rows_),
        offsets_(context, arrays.offsets, rows_ * outputs),
        positions_(context, arrays.positions, rows_),
        gains_(context, arrays.gains == arrays.labels ? nullptr : arrays.gains, rows_) {
    if (arrays.queries == nullptr) return;
    queries_ = std::make_unique<QueryCache>(
        context, arrays.queries,
        GainView{labels_.data(), arrays.gains == arrays.labels ? labels_.data() : gains_.data()}, rows_);
  }

  TargetView View() const { return {rows_, labels_.data(), weights_.data(), offsets_.data(), positions_.data()}; }

  // Null if the rows have no queries.
  QueryCache* Queries() const { return queries_.get(); }
  QueryCache& RequireQueries() const {
    if (queries_ == nullptr) Fail("Ranking needs `query`.");
    return *queries_;
  }

 private:
  int64_t rows_;
  Mirror<double> labels_;
  Mirror<double> weights_;
  Mirror<double> offsets_;
  Mirror<int32_t> positions_;
  Mirror<double> gains_;
  std::unique_ptr<QueryCache> queries_;
};

}  // namespace hb
