#include "convert.h"

#include "runtime/error.h"

namespace hb::r {
namespace {

template <class T>
constexpr int kTypeOf = std::is_same_v<T, double>    ? REALSXP
                        : std::is_same_v<T, int32_t> ? INTSXP
                                                     : RAWSXP;

}  // namespace

const double* DoublesOrNull(SEXP values) { return values == R_NilValue ? nullptr : REAL_RO(values); }

const int32_t* IntegersOrNull(SEXP values) { return values == R_NilValue ? nullptr : INTEGER_RO(values); }

Context AsContext(const Rcpp::List& where) {
  return {Rcpp::as<int>(where["ordinal"]), Rcpp::as<int>(where["threads"]),
          where.containsElementNamed("shared") && Rcpp::as<bool>(where["shared"])};
}

void CheckInterrupt() {
  Rcpp::unwindProtect([] {
    R_CheckUserInterrupt();
    return R_NilValue;
  });
}

const void* AsPointer(double address) { return BitCast<const void*>(static_cast<uintptr_t>(address)); }

BinnedData& AsBinned(SEXP binned, int threads) {
  BinnedData& data = *Rcpp::XPtr<BinnedData>(binned);
  data.context.threads = threads;
  return data;
}

SEXP FromBinned(BinnedData data) {
  return Rcpp::XPtr<BinnedData>(new BinnedData(std::move(data)), true, Rf_install("histboost_bins"));
}

bool IsBinned(SEXP binned) {
  return TYPEOF(binned) == EXTPTRSXP && R_ExternalPtrTag(binned) == Rf_install("histboost_bins") &&
         R_ExternalPtrAddr(binned) != nullptr;
}

TargetArrays AsTargets(const Rcpp::List& targets, int outputs, int bags) {
  const auto field = [&](const char* name) -> SEXP {
    return targets.containsElementNamed(name) ? static_cast<SEXP>(targets[name]) : R_NilValue;
  };
  SEXP labels = targets["labels"];
  const int64_t rows = Rf_nrows(labels);
  for (const auto& [name, per_row] : {std::pair{"weights", 1},
                                      {"offset", outputs},
                                      {"query", 1},
                                      {"starts", outputs * bags},
                                      {"unit_of_row", 1},
                                      {"positions", 1},
                                      {"gains", 1},
                                      {"log_exposure", 1}}) {
    SEXP values = field(name);
    if (values != R_NilValue && Rf_xlength(values) != rows * per_row) {
      Fail("`", name, "` must have a value for each row.");
    }
  }
  TargetArrays arrays;
  arrays.rows = rows;
  arrays.labels = DoublesOrNull(labels);
  arrays.label_columns = Rf_isMatrix(labels) ? Rf_ncols(labels) : 1;
  arrays.weights = DoublesOrNull(field("weights"));
  arrays.offsets = DoublesOrNull(field("offset"));
  arrays.queries = IntegersOrNull(field("query"));
  arrays.starts = DoublesOrNull(field("starts"));
  arrays.positions = IntegersOrNull(field("positions"));
  arrays.units = IntegersOrNull(field("unit_of_row"));
  arrays.gains = DoublesOrNull(field("gains"));
  arrays.log_exposures = DoublesOrNull(field("log_exposure"));
  arrays.left_out = IntegersOrNull(field("left_out"));
  arrays.n_left_out = Rf_xlength(field("left_out"));
  return arrays;
}

std::vector<Metric> AsMetrics(const Rcpp::List& metrics) {
  const auto measures = Rcpp::as<std::vector<std::string>>(metrics["measure"]);
  const auto cutoffs = Rcpp::as<std::vector<double>>(metrics["cutoff"]);
  std::vector<Metric> result(measures.size());
  for (size_t i = 0; i < measures.size(); ++i) {
    result[i] = {measures[i], cutoffs[i] < 1e18 ? static_cast<int64_t>(cutoffs[i]) : kNoCutoff};
    SEXP function =
        metrics.containsElementNamed("custom") ? VECTOR_ELT(metrics["custom"], static_cast<R_xlen_t>(i)) : R_NilValue;
    if (function == R_NilValue) continue;
    result[i].maximise = LOGICAL(metrics["maximise"])[i] != 0;
    result[i].custom = [function](const std::vector<double>& margins, const std::vector<double>& parameters) {
      return Rcpp::as<double>(Rcpp::Function{function}(margins, parameters));
    };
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
  if (arrays.containsElementNamed("bags")) view.bags = Rf_asInteger(arrays["bags"]);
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
  if (forest.bags > 1) arrays["bags"] = forest.bags;
  return arrays;
}

}  // namespace hb::r
