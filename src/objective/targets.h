// The labels, weights, offsets and queries of a training or evaluation set.
#pragma once

#include <memory>

#include "ranking/query_cache.h"
#include "runtime/arithmetic.h"
#include "runtime/error.h"

namespace hb {

// On the host. All but `labels` may be null.
struct TargetArrays {
  int64_t rows = 0;
  const double* labels = nullptr;   // Classes count from 0.
  const double* weights = nullptr;  // A row of weight 0 has no effect.
  const double* offsets = nullptr;  // Output by output.
  const int32_t* queries = nullptr;
  const double* starts = nullptr;      // Each bag's margins under a model that is being continued, offsets included.
  const int32_t* positions = nullptr;  // Where each row was shown, counted from 0.
  const double* gains = nullptr;       // Each row's gain in NDCG and ERR. Null: 2^label - 1.
  int32_t label_columns = 1;           // One for each output; or those of times, as in times.h.
  const int32_t* left_out = nullptr;   // Rows whose weight is 0, whatever `weights` says.
  int64_t n_left_out = 0;
  const int32_t* units = nullptr;         // A bag leaves out the rows of one unit together. Null: each row is a unit.
  const double* log_exposures = nullptr;  // With them, Gini's index is that of the rates.
};

struct TargetView {
  int64_t rows = 0;
  const double* labels = nullptr;
  const double* weights = nullptr;
  const double* offsets = nullptr;
  const int32_t* positions = nullptr;
  const double* log_exposures = nullptr;
  int32_t label_columns = 1;
  int64_t label_stride = 0;  // Between label columns. 0 if a single column serves every output.

  HB_INLINE double Label(int64_t row, int64_t column) const { return labels[column * label_stride + row]; }
  HB_INLINE double Weight(int64_t row) const { return weights == nullptr ? 1 : weights[row]; }

  // That of its heaviest row. A team shares the work.
  template <class Team>
  HB_INLINE double QueryWeight(const Team& team, const uint32_t* of_query, int64_t size) const {
    if (weights == nullptr) return 1;
    double largest = 0;
    for (int64_t i = team.Rank(); i < size; i += team.Size()) largest = Max(largest, weights[of_query[i]]);
    return team.Reduce(largest, [](double a, double b) { return Max(a, b); });
  }

  HB_INLINE double Offset(int64_t row, int64_t output = 0) const {
    return offsets == nullptr ? 0 : offsets[output * rows + row];
  }

  TargetView OfOutput(int64_t output) const {
    TargetView view;
    view.rows = rows;
    view.labels = labels + output * label_stride;
    view.weights = weights;
    view.offsets = offsets == nullptr ? nullptr : offsets + output * rows;
    return view;
  }
};

class PartialLikelihood;

// On the device. The arrays must outlive it.
class Targets {
 public:
  Targets(const Context& context, const TargetArrays& arrays, int outputs);

  TargetView View() const {
    TargetView view;
    view.rows = rows_;
    view.labels = labels_.data();
    view.weights = weights_.data();
    view.offsets = offsets_.data();
    view.positions = positions_.data();
    view.log_exposures = log_exposures_.data();
    view.label_columns = label_columns_;
    view.label_stride = label_columns_ > 1 ? rows_ : 0;
    return view;
  }

  // Over all processes. It is computed once.
  double TotalWeight(const Context& context) const;

  // Null if the rows have no queries.
  QueryCache* Queries() const { return queries_.get(); }
  QueryCache& RequireQueries() const {
    if (queries_ == nullptr) Fail("Ranking needs `query`.");
    return *queries_;
  }

  // Built when a metric first needs it.
  mutable std::shared_ptr<PartialLikelihood> partial_likelihood;

 private:
  int64_t rows_;
  int32_t label_columns_;
  mutable double total_weight_ = kMissing;
  Mirror<double> labels_;
  Mirror<double> weights_;
  Mirror<double> offsets_;
  Mirror<int32_t> positions_;
  Mirror<double> gains_;
  Mirror<double> log_exposures_;
  std::unique_ptr<QueryCache> queries_;
};

}  // namespace hb
