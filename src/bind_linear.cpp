#include "convert_objective.h"
#include "train/linear_terms.h"

// The `centres` and `slopes` of the first `linear` of the columns. `levels` is as in a forest.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_linear_terms(const Rcpp::NumericMatrix& columns, const std::vector<int>& levels, int linear,
                               const Rcpp::List& targets, const Rcpp::List& objective, int threads) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::ObjectiveOptions options = hb::r::AsOptions(objective);
  const hb::TargetArrays arrays = hb::r::AsTargets(targets, options.outputs);
  if (arrays.rows == 0 || arrays.rows != columns.nrow()) hb::Fail("There must be a response for each row.");
  const hb::LinearTerms terms =
      hb::FitLinearTerms({hb::Context::kCpu, threads}, {columns.begin(), arrays.rows, levels, linear}, arrays,
                         options.Text("name"), options);
  return Rcpp::List::create(Rcpp::_["centres"] = terms.centres, Rcpp::_["slopes"] = terms.slopes);
}
