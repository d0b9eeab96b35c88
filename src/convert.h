// Converts between R's objects and the engine's. The R code has checked the user's input. Views borrow R's memory.
#pragma once

#include <Rcpp/Lighter>

#include "data/derived_columns.h"
#include "data/ellpack.h"
#include "metric/metric.h"
#include "model/forest.h"
#include "runtime/interrupt.h"

namespace hb::r {

Context AsContext(const Rcpp::List& where);
Source AsSource(const Rcpp::List& source, const Context& context);
// For a source of so many columns and rows. NULL gives none.
std::vector<DerivedColumn> AsDerivedColumns(SEXP derived, int32_t columns, int64_t rows);
// `column` is a vector, or a view's list of chunks. `recode` maps factor codes unless it is NULL.
std::vector<Chunk> AsChunks(SEXP column, SEXP recode);
std::vector<SparseColumnView> AsSparseColumns(SEXP matrix, const Rcpp::IntegerVector& picks, int threads);
// It will use so many threads from now on.
BinnedData& AsBinned(SEXP binned, int threads);
SEXP FromBinned(BinnedData data);
bool IsBinned(SEXP binned);
TargetArrays AsTargets(const Rcpp::List& targets, int outputs, int bags = 1);
std::vector<Metric> AsMetrics(const Rcpp::List& metrics);
ForestView AsForest(SEXP forest);
Rcpp::List FromForest(const Forest& forest);

template <class Vector>
Vector Uninitialised(R_xlen_t size) {
  Vector vector = Rcpp::no_init(size);
  PreferHugePages(vector.begin(), size * sizeof(*vector.begin()));
  return vector;
}

const void* AsPointer(double address);

// For an InterruptScope. R handles an interrupt or a time limit after the C++ stack has unwound.
void CheckInterrupt();

// Null for NULL.
const double* DoublesOrNull(SEXP values);
const int32_t* IntegersOrNull(SEXP values);

}  // namespace hb::r
