#include "convert.h"

#include "runtime/error.h"

namespace hb::r {
namespace {

ColumnView ViewOfVector(SEXP values, int64_t first) {
  ColumnView view;
  if (TYPEOF(values) == REALSXP) {
    view.data = REAL_RO(values) + first;
    view.least_is_missing = Rf_inherits(values, "integer64") != FALSE;
    view.type = view.least_is_missing ? ValueType::kI64 : ValueType::kF64;
  } else {
    view.data = (TYPEOF(values) == LGLSXP ? LOGICAL_RO(values) : INTEGER_RO(values)) + first;
    view.least_is_missing = true;
    view.type = ValueType::kI32;
  }
  return view;
}

template <class T>
constexpr int kTypeOf = std::is_same_v<T, double>    ? REALSXP
                        : std::is_same_v<T, int32_t> ? INTSXP
                                                     : RAWSXP;

}  // namespace

const double* DoublesOrNull(SEXP values) { return values == R_NilValue ? nullptr : REAL_RO(values); }

const int32_t* IntegersOrNull(SEXP values) { return values == R_NilValue ? nullptr : INTEGER_RO(values); }

Context AsContext(const Rcpp::List& where) {
  return {Rcpp::as<int>(where["ordinal"]), Rcpp::as<int>(where["threads"])};
}

Source AsSource(const Rcpp::List& source, int threads) {
  Source result;
  result.rows = Rcpp::as<int>(source["rows"]);
  SEXP values = source["values"];
  if (Rf_isS4(values) != FALSE) {
    result.sparse = AsSparseColumns(values, source["picks"], threads);
  } else if (TYPEOF(values) != VECSXP) {
    for (const int pick : Rcpp::IntegerVector(source["picks"])) {
      result.dense.push_back(ViewOfVector(values, (pick - 1) * result.rows));
    }
  } else {
    const Rcpp::List recodes = source["recodes"];
    result.levels = Rcpp::as<std::vector<int32_t>>(source["levels"]);
    for (R_xlen_t j = 0; j < Rf_xlength(values); ++j) {
      if (Rf_xlength(VECTOR_ELT(values, j)) != result.rows)
        Fail("Column ", j + 1, " does not have ", result.rows, " values.");
      ColumnView view = ViewOfVector(VECTOR_ELT(values, j), 0);
      view.recode = IntegersOrNull(recodes[j]);
      view.n_codes = Rf_length(recodes[j]);
      result.dense.push_back(view);
    }
  }
  return result;
}

TargetArrays AsTargets(const Rcpp::List& targets, int outputs) {
  for (const auto& [name, per_row] : {std::pair{"weights", 1}, {"offset", outputs}, {"query", 1}}) {
    SEXP values = targets[name];
    if (values != R_NilValue && Rf_xlength(values) != Rf_xlength(targets["labels"]) * per_row) {
      Fail("`", name, "` must have a value for each row.");
    }
  }
  return {Rf_xlength(targets["labels"]), DoublesOrNull(targets["labels"]), DoublesOrNull(targets["weights"]),
          DoublesOrNull(targets["offset"]), IntegersOrNull(targets["query"])};
}

std::vector<Metric> AsMetrics(const Rcpp::List& metrics) {
  const auto families = Rcpp::as<std::vector<std::string>>(metrics["family"]);
  const auto cutoffs = Rcpp::as<std::vector<double>>(metrics["cutoff"]);
  std::vector<Metric> result(families.size());
  for (size_t i = 0; i < families.size(); ++i) {
    result[i] = {families[i], cutoffs[i] < 1e18 ? static_cast<int64_t>(cutoffs[i]) : kNoCutoff};
  }
  return result;
}

ForestView AsForest(SEXP forest) {
  const Rcpp::List arrays = TYPEOF(forest) == VECSXP ? Rcpp::List(forest) : Rcpp::List();
  ForestView view;
  ForEachArray(
      [&](const char* name, auto& span) {
        using T = typename std::decay_t<decltype(span)>::value_type;
        SEXP array = arrays.containsElementNamed(name) ? static_cast<SEXP>(arrays[name]) : R_NilValue;
        if (TYPEOF(array) != kTypeOf<T>)
          Fail("The model is damaged: its array '", name, "' is absent or of the wrong type.");
        span = {static_cast<const T*>(DATAPTR_RO(array)), Rf_xlength(array)};
      },
      view);
  return view;
}

Rcpp::List FromForest(const Forest& forest) {
  Rcpp::List arrays;
  ForEachArray(
      [&](const char* name, const auto& array) {
        using T = typename std::decay_t<decltype(array)>::value_type;
        arrays[name] = Rcpp::Vector<kTypeOf<T>>(array.begin(), array.end());
      },
      forest);
  return arrays;
}

}  // namespace hb::r
