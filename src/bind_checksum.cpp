// A checksum of R data that is the same on every platform and in every version of R. Saved models depend on it.
#include <numeric>

#include "convert.h"
#include "runtime/collective.h"
#include "runtime/random.h"

namespace {

// A vector or matrix with the attribute "is_shard" stands for the rows of all processes, joined in order of rank.
template <class Word>
uint64_t OfWords(SEXP value, Word word) {
  static const auto kIsShard = Rf_install("is_shard");
  const uint64_t kind = TYPEOF(value);
  const hb::Context context{hb::Context::kCpu, 1, kind != CHARSXP && Rf_getAttrib(value, kIsShard) != R_NilValue};
  const int64_t columns = context.distributed && Rf_isMatrix(value) != FALSE ? Rf_ncols(value) : 1;
  const int64_t rows = XLENGTH(value) / columns;
  const int64_t all_rows = hb::TotalAcrossProcesses(context, rows);
  const int64_t before = hb::RowsBefore(context, rows);
  uint64_t sum = 0;
  for (int64_t column = 0; column < columns; ++column) {
    for (int64_t row = 0; row < rows; ++row)
      sum += hb::Mix(word(column * rows + row) + 0x9e3779b97f4a7c15 * (column * all_rows + before + row + kind));
  }
  if (context.distributed) {
    const std::vector<uint64_t> sums = hb::GatherAcrossProcesses(context, std::vector<uint64_t>{sum});
    sum = std::accumulate(sums.begin(), sums.end(), uint64_t{0});
  }
  return hb::Mix(hb::Mix(kind) + all_rows * columns) + sum;
}

uint64_t OfValue(SEXP value) {
  R_CheckStack();
  switch (TYPEOF(value)) {
    case LGLSXP:
    case INTSXP:
      return OfWords(value, [data = static_cast<const uint32_t*>(DATAPTR_RO(value))](R_xlen_t i) { return data[i]; });
    case REALSXP:
      return OfWords(value, [data = REAL_RO(value)](R_xlen_t i) { return hb::BitCast<uint64_t>(data[i]); });
    case RAWSXP:
      return OfWords(value, [data = RAW_RO(value)](R_xlen_t i) { return data[i]; });
    case CHARSXP:
      return OfWords(value, [data = CHAR(value)](R_xlen_t i) { return static_cast<uint8_t>(data[i]); });
    case STRSXP:
      return OfWords(value, [&](R_xlen_t i) { return OfValue(STRING_ELT(value, i)); });
    case VECSXP:
      return hb::Mix(OfValue(Rf_getAttrib(value, R_NamesSymbol))) +
             OfWords(value, [&](R_xlen_t i) { return OfValue(VECTOR_ELT(value, i)); });
    default:
      return TYPEOF(value);
  }
}

}  // namespace

// Covers vectors, lists and the names of lists. Strings are hashed by their bytes. The result is exact in a double.
// [[Rcpp::export(rng = false)]]
double engine_checksum(SEXP value) { return static_cast<double>(hb::Mix(OfValue(value)) >> 11); }
