// Passes over long vectors that base R would make twice, or to the end, or through a copy.
#include "convert.h"

namespace {

struct Range {
  double least = hb::kInfinity;
  double greatest = -hb::kInfinity;
  bool any_missing = false;

  void Add(double value) {
    if (value >= least && value <= greatest) return;
    any_missing = any_missing || hb::IsMissing(value);
    least = hb::Min(least, value);
    greatest = hb::Max(greatest, value);
  }
};

}  // namespace

// The least and the greatest value, or NA if any is missing.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_range(SEXP doubles, int threads = 1) {
  const double* values = hb::r::DoublesOrNull(doubles);
  std::vector<Range> parts(threads);
  hb::RunRanges(threads, Rf_xlength(doubles), 1 << 18, [&](int64_t begin, int64_t end, int worker) {
    Range part = parts[worker];
    for (int64_t i = begin; i < end; ++i) part.Add(values[i]);
    parts[worker] = part;
  });
  Range all;
  for (const Range& part : parts) {
    if (part.any_missing) return {NA_REAL, NA_REAL};
    all = {hb::Min(all.least, part.least), hb::Max(all.greatest, part.greatest)};
  }
  return {all.least, all.greatest};
}

// table[codes], with NA for a code outside the table.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_lookup(const std::vector<double>& table, SEXP codes) {
  const int32_t* from = hb::r::IntegersOrNull(codes);
  Rcpp::NumericVector found = Rcpp::no_init(Rf_xlength(codes));
  hb::PreferHugePages(found.begin(), found.size() * sizeof(double));
  std::transform(from, from + found.size(), found.begin(), [&](int32_t code) {
    return code >= 1 && static_cast<size_t>(code) <= table.size() ? table[code - 1] : NA_REAL;
  });
  return found;
}

// Whether each of a factor's levels occurs. Usually they all do, and soon.
// [[Rcpp::export(rng = false)]]
Rcpp::LogicalVector engine_levels_used(SEXP codes, int levels) {
  const int32_t* from = hb::r::IntegersOrNull(codes);
  Rcpp::LogicalVector used(levels);
  int* seen = used.begin();
  int unseen = levels;
  for (R_xlen_t i = 0, n = Rf_xlength(codes); i < n && unseen > 0; ++i) {
    if (from[i] < 1 || from[i] > levels || seen[from[i] - 1] != 0) continue;
    seen[from[i] - 1] = 1;
    --unseen;
  }
  return used;
}

// Whether each column is a bare vector of numbers, which needs no further look.
// [[Rcpp::export(rng = false)]]
Rcpp::LogicalVector engine_are_bare_numbers(const Rcpp::List& columns) {
  Rcpp::LogicalVector bare(columns.size());
  std::transform(columns.begin(), columns.end(), bare.begin(), [](SEXP column) {
    return (TYPEOF(column) == REALSXP || TYPEOF(column) == INTSXP) && Rf_isObject(column) == FALSE &&
           Rf_isArray(column) == FALSE;
  });
  return bare;
}
