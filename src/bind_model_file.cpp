// Converts between a model file's values and R's bare vectors and lists.
#include "convert.h"
#include "io/document.h"
#include "runtime/error.h"
#include "scoring/histboost.h"

namespace {

using hb::Value;

template <class T>
Value ArrayOf(SEXP vector) {
  const auto* first = static_cast<const T*>(DATAPTR_RO(vector));
  return {std::vector<T>(first, first + Rf_xlength(vector))};
}

Value AsValue(SEXP x) {
  switch (TYPEOF(x)) {
    case NILSXP:
      return {};
    case LGLSXP:
      return ArrayOf<Value::Logical>(x);
    case INTSXP:
      return ArrayOf<int32_t>(x);
    case REALSXP:
      return ArrayOf<double>(x);
    case RAWSXP:
      return ArrayOf<uint8_t>(x);
    case STRSXP: {
      std::vector<Value::Text> texts(Rf_xlength(x));
      for (R_xlen_t i = 0; i < Rf_xlength(x); ++i) {
        if (STRING_ELT(x, i) != NA_STRING) texts[i] = CHAR(STRING_ELT(x, i));
      }
      return {std::move(texts)};
    }
    case VECSXP: {
      Value::List list;
      SEXP names = Rf_getAttrib(x, R_NamesSymbol);
      for (R_xlen_t i = 0; i < Rf_xlength(names); ++i) list.names.emplace_back(CHAR(STRING_ELT(names, i)));
      for (R_xlen_t i = 0; i < Rf_xlength(x); ++i) list.items.push_back(AsValue(VECTOR_ELT(x, i)));
      return {std::move(list)};
    }
    default:
      hb::Fail("A model file cannot hold a value of type ", Rf_type2char(TYPEOF(x)), ".");
  }
}

struct ToR {
  Rcpp::RObject operator()(std::monostate /*nothing*/) const { return R_NilValue; }
  Rcpp::RObject operator()(const std::vector<int32_t>& array) const { return Rcpp::wrap(array); }
  Rcpp::RObject operator()(const std::vector<double>& array) const { return Rcpp::wrap(array); }
  Rcpp::RObject operator()(const std::vector<uint8_t>& array) const { return Rcpp::wrap(array); }

  Rcpp::RObject operator()(const std::vector<Value::Logical>& array) const {
    Rcpp::LogicalVector flags(array.size());
    std::transform(array.begin(), array.end(), flags.begin(),
                   [](Value::Logical flag) { return static_cast<int>(flag); });
    return SEXP(flags);
  }

  Rcpp::RObject operator()(const std::vector<Value::Text>& texts) const {
    const Rcpp::CharacterVector strings(texts.size());
    for (R_xlen_t i = 0; i < strings.size(); ++i)
      SET_STRING_ELT(strings, i, texts[i] ? Rf_mkCharCE(texts[i]->c_str(), CE_UTF8) : NA_STRING);
    return SEXP(strings);
  }

  Rcpp::RObject operator()(const Value::List& list) const {
    Rcpp::List items(list.items.size());
    for (R_xlen_t i = 0; i < items.size(); ++i) items[i] = std::visit(*this, list.items[i].data);
    if (!list.names.empty()) items.names() = (*this)(std::vector<Value::Text>(list.names.begin(), list.names.end()));
    return SEXP(items);
  }
};

}  // namespace

// Text must be UTF-8. Attributes are left out, except the names of lists.
// [[Rcpp::export(rng = false)]]
Rcpp::RawVector engine_write_document(SEXP root) {
  const std::string bytes = hb::WriteDocument(AsValue(root));
  return {bytes.begin(), bytes.end()};
}

// [[Rcpp::export(rng = false)]]
SEXP engine_read_document(const std::string& path) { return std::visit(ToR(), hb::ReadDocumentFile(path).data); }

// For tests: the scoring library's results, row after row. Both matrices have a column for each row.
// [[Rcpp::export(rng = false)]]
std::vector<double> engine_score_file(const std::string& path, const Rcpp::NumericMatrix& values,
                                      const Rcpp::CharacterVector& labels, int scale, const std::vector<double>& at) {
  const std::unique_ptr<histboost_model, void (*)(histboost_model*)> model(histboost_load(path.c_str()),
                                                                           histboost_free);
  if (model == nullptr) hb::Fail(histboost_error());
  const std::unique_ptr<histboost_scorer, void (*)(histboost_scorer*)> scorer(
      histboost_scorer_new_at(model.get(), scale, at.data(), static_cast<int32_t>(at.size())), histboost_scorer_free);
  if (scorer == nullptr) hb::Fail(histboost_error());
  std::vector<const char*> texts;
  for (SEXP label : labels) texts.push_back(label == NA_STRING ? nullptr : CHAR(label));
  std::vector<double> out(static_cast<size_t>(values.ncol()) * histboost_scorer_outputs(scorer.get()));
  if (histboost_score_labelled(scorer.get(), values.begin(), texts.data(), values.ncol(), values.nrow(), out.data()) !=
      0)
    hb::Fail(histboost_error());
  return out;
}
