// Converts R's description of a table into a Source.
#include "convert.h"
#include "data/arrow.h"
#include "runtime/error.h"
#include "runtime/gpu.h"

namespace hb::r {
namespace {

ColumnView ViewOfVector(SEXP values, int64_t first, int64_t rows) {
  if (first < 0 || Rf_xlength(values) < first + rows) Fail("A column has fewer than ", rows, " values.");
  ColumnView view;
  if (TYPEOF(values) == REALSXP) {
    view.data = REAL_RO(values);
    view.least_is_missing = Rf_inherits(values, "integer64") != FALSE;
    view.type = view.least_is_missing ? ValueType::kI64 : ValueType::kF64;
  } else {
    view.data = TYPEOF(values) == LGLSXP ? LOGICAL_RO(values) : INTEGER_RO(values);
    view.least_is_missing = true;
    view.type = ValueType::kI32;
  }
  view.offset = first;
  return view;
}

ColumnView Recoded(ColumnView view, SEXP recode) {
  if (recode == R_NilValue) return view;
  static const int32_t no_codes = 0;
  view.n_codes = Rf_length(recode);
  view.recode = view.n_codes == 0 ? &no_codes : IntegersOrNull(recode);
  return view;
}

void AddDeviceColumns(const Rcpp::List& columns, const Rcpp::IntegerVector& picks, const Context& context,
                      Source* source) {
  const Rcpp::NumericVector pointer = columns["pointer"];
  const Rcpp::NumericVector stride = columns["stride"];
  const Rcpp::NumericVector mask = columns["mask"];
  const Rcpp::NumericVector mask_stride = columns["mask_stride"];
  const Rcpp::CharacterVector type = columns["type"];
  source->on_device = true;
  for (const int pick : picks) {
    ColumnView view{AsPointer(pointer.at(pick - 1)), ParseValueType(Rcpp::as<std::string>(type.at(pick - 1)))};
    view.stride = static_cast<int64_t>(stride.at(pick - 1));
    view.validity = static_cast<const uint8_t*>(AsPointer(mask.at(pick - 1)));
    view.validity_stride = static_cast<int64_t>(mask_stride.at(pick - 1));
    source->dense.push_back(view);
  }
  if (!context.OnGpu() || context.device != Rcpp::as<int>(columns["ordinal"])) {
    Fail("Columns from hb_device_columns() can only be used on the GPU that holds them. Set `device` to it.");
  }
  if constexpr (kWithCuda) gpu::WaitForAll(context.device);
}

}  // namespace

std::vector<DerivedColumn> AsDerivedColumns(SEXP derived, int32_t columns, int64_t rows) {
  std::vector<DerivedColumn> all;
  if (derived == R_NilValue) return all;
  for (const Rcpp::List predictor : Rcpp::List(derived)) {
    SEXP inputs = predictor["inputs"];
    SEXP constants = predictor["constants"];
    DerivedColumn& column = all.emplace_back();
    column.derivation = {ParseOperation(Rcpp::as<std::string>(predictor["operation"])), IntegersOrNull(inputs),
                         Rf_length(inputs), DoublesOrNull(constants), Rf_xlength(constants)};
    CheckDerivation(column.derivation, columns);
    if (!predictor.containsElementNamed("values")) continue;
    SEXP values = predictor["values"];
    if (Rf_xlength(values) != rows) Fail("A derived predictor does not have ", rows, " values.");
    column.values = DoublesOrNull(values);
  }
  return all;
}

std::vector<Chunk> AsChunks(SEXP column, SEXP recode) {
  if (TYPEOF(column) != VECSXP) return {{Recoded(ViewOfVector(column, 0, 0), recode), Rf_xlength(column)}};
  std::vector<Chunk> chunks;
  int64_t end = 0;
  for (const Rcpp::List chunk : Rcpp::List(column)) {
    SEXP values = chunk["values"];
    const auto rows = static_cast<int64_t>(Rcpp::as<double>(chunk["rows"]));
    ColumnView view;
    if (TYPEOF(values) == VECSXP) {
      const ArrowArray* array = Rcpp::XPtr<ArrowArray>(VECTOR_ELT(values, 0));
      const ArrowSchema* schema = Rcpp::XPtr<ArrowSchema>(VECTOR_ELT(values, 1));
      if (chunk.containsElementNamed("column")) {  // The structs hold a whole record batch.
        const int column = Rcpp::as<int>(chunk["column"]) - 1;
        if (column < 0 || column >= array->n_children) Fail("A record batch lacks a column.");
        array = array->children[column];
        schema = schema->children[column];
      }
      view = ViewOfArrow(*schema, *array);
      if (array->length != rows) Fail("An Arrow array does not have ", rows, " values.");
    } else {
      view = ViewOfVector(values, static_cast<int64_t>(Rcpp::as<double>(chunk["first"])), rows);
    }
    end += rows;
    chunks.push_back({Recoded(view, chunk["recode"]), end});
  }
  return chunks;
}

Source AsSource(const Rcpp::List& source, const Context& context) {
  Source result;
  const int64_t all_rows = Rcpp::as<int>(source["rows"]);
  SEXP kept = source["kept"];
  result.kept = IntegersOrNull(kept);
  result.rows = kept == R_NilValue ? all_rows : Rf_xlength(kept);
  SEXP values = source["values"];
  const auto form = Rcpp::as<std::string>(source["form"]);
  if (source.containsElementNamed("levels")) result.levels = Rcpp::as<std::vector<int32_t>>(source["levels"]);
  if (form == "sparse") {
    if (source.containsElementNamed("unstored")) result.unstored = kMissing;
    result.sparse = AsSparseColumns(values, source["picks"], context.threads);
  } else if (form == "device") {
    AddDeviceColumns(values, source["picks"], context, &result);
  } else if (form == "matrix") {
    for (const int pick : Rcpp::IntegerVector(source["picks"])) {
      result.dense.push_back(ViewOfVector(values, (pick - 1) * all_rows, all_rows));
    }
  } else {
    SEXP recodes = source["recodes"];
    result.chunks.resize(Rf_xlength(values));
    for (R_xlen_t j = 0; j < Rf_xlength(values); ++j) {
      std::vector<Chunk> chunks = AsChunks(VECTOR_ELT(values, j), VECTOR_ELT(recodes, j));
      if ((chunks.empty() ? 0 : chunks.back().end) != all_rows)
        Fail("Column ", j + 1, " does not have ", all_rows, " values.");
      result.dense.push_back(chunks.size() == 1 ? chunks[0].view : ColumnView{});
      if (chunks.size() > 1) result.chunks[j] = std::move(chunks);
    }
  }
  if (source.containsElementNamed("derived"))
    AddDerivedColumns(context, AsDerivedColumns(source["derived"], result.Columns(), result.rows), &result);
  return result;
}

}  // namespace hb::r
