// Single passes over long vectors, where base R would take two passes or make a copy.
#include "convert.h"
#include "stats/summaries.h"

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

// [[Rcpp::export(rng = false)]]
std::vector<double> engine_totals(SEXP doubles, SEXP groups, int count, const Rcpp::List& where) {
  return hb::GroupTotals(hb::r::AsContext(where), hb::r::DoublesOrNull(doubles), hb::r::IntegersOrNull(groups),
                         Rf_xlength(doubles), count);
}

// table[codes], with NA for a code outside the table.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_lookup(const std::vector<double>& table, SEXP codes, int threads = 1) {
  const int32_t* from = hb::r::IntegersOrNull(codes);
  auto found = hb::r::Uninitialised<Rcpp::NumericVector>(Rf_xlength(codes));
  double* to = found.begin();
  hb::RunRanges(threads, found.size(), 1 << 18, [&](int64_t begin, int64_t end, int /*worker*/) {
    std::transform(from + begin, from + end, to + begin, [&](int32_t code) {
      return code >= 1 && static_cast<size_t>(code) <= table.size() ? table[code - 1] : NA_REAL;
    });
  });
  return found;
}

// Whether each string is ASCII, and so the same in every encoding.
// [[Rcpp::export(rng = false)]]
Rcpp::LogicalVector engine_are_ascii(SEXP strings) {
  Rcpp::LogicalVector ascii(Rf_xlength(strings));
  for (R_xlen_t i = 0; i < ascii.size(); ++i) {
    const std::string_view text = CHAR(STRING_ELT(strings, i));
    ascii[i] = std::all_of(text.begin(), text.end(), [](unsigned char c) { return c < 128; }) ? 1 : 0;
  }
  return ascii;
}

// Like match() for UTF-8 text, by binary search. `order` sorts the `levels` by their bytes, and counts from 1.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector engine_find_labels(const Rcpp::CharacterVector& labels, const Rcpp::CharacterVector& levels,
                                       const Rcpp::IntegerVector& order) {
  Rcpp::IntegerVector found(labels.size(), NA_INTEGER);
  for (R_xlen_t i = 0; i < labels.size(); ++i) {
    if (STRING_ELT(labels, i) == NA_STRING) continue;
    const char* label = CHAR(STRING_ELT(labels, i));
    const auto compare = [&](R_xlen_t k) { return std::strcmp(CHAR(STRING_ELT(levels, order[k] - 1)), label); };
    const R_xlen_t at = hb::PartitionPoint(order.size(), [&](R_xlen_t k) { return compare(k) < 0; });
    if (at < order.size() && compare(at) == 0) found[i] = order[at];
  }
  return found;
}

// NA for a text that is not a number. R's own parser can be wrong in the last bit.
// [[Rcpp::export(rng = false)]]
std::vector<double> engine_parse_numbers(const std::vector<std::string>& texts) {
  std::vector<double> numbers;
  for (const std::string& text : texts) {
    char* end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    numbers.push_back(text.empty() || *end != '\0' ? NA_REAL : number);
  }
  return numbers;
}

// The least double above each value.
// [[Rcpp::export(rng = false)]]
std::vector<double> engine_next_up(std::vector<double> values) {
  for (double& value : values) value = std::nextafter(value, hb::kInfinity);
  return values;
}
