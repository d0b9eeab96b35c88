#include "convert.h"
#include "data/csr.h"
#include "runtime/error.h"
#include "stats/summaries.h"

namespace {

Rcpp::IntegerVector SparseOffsets(const std::vector<int64_t>& offsets) {
  if (offsets.back() > INT_MAX)
    hb::Fail("There are ", offsets.back(), " entries, and R's sparse matrices hold 2^31 - 1.");
  return {offsets.begin(), offsets.end()};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List engine_csr(const Rcpp::List& source, const Rcpp::List& where) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::Context context = hb::r::AsContext(where);
  const hb::HostCsr csr = hb::ToCsr(context, hb::r::AsSource(source, context));
  return Rcpp::List::create(Rcpp::_["offsets"] = SparseOffsets(csr.offsets), Rcpp::_["indices"] = csr.indices,
                            Rcpp::_["values"] = csr.values);
}

// [[Rcpp::export(rng = false)]]
std::vector<double> engine_quantiles(SEXP x, SEXP weights, const std::vector<double>& probs, const Rcpp::List& where) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::Context context = hb::r::AsContext(where);
  const int64_t n = Rf_xlength(x);
  const hb::Mirror<double> values(context, hb::r::DoublesOrNull(x), n);
  if (weights == R_NilValue) return hb::Quantiles(context, values.data(), n, probs);
  const hb::Mirror<double> device_weights(context, hb::r::DoublesOrNull(weights), n);
  return hb::WeightedQuantiles(context, values.data(), device_weights.data(), n, probs);
}
