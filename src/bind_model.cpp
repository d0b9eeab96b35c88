#include "convert.h"
#include "model/predict.h"
#include "objective/link.h"

// The other functions here need a forest that has passed this.
// [[Rcpp::export(rng = false)]]
void engine_check_forest(SEXP forest) { hb::CheckForest(hb::r::AsForest(forest)); }

// `objective` names the link to invert; NULL leaves the margins.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_predict(SEXP forest, const Rcpp::List& source, int rounds, SEXP offset, SEXP objective,
                                   const Rcpp::List& where) {
  const hb::ForestView view = hb::r::AsForest(forest);
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::Context context = hb::r::AsContext(where);
  const hb::Source rows = hb::r::AsSource(source, context);
  const hb::Link link = objective == R_NilValue ? hb::Link::kIdentity : hb::LinkOf(Rcpp::as<std::string>(objective));
  hb::RequireMemory({}, (context.OnGpu() ? 8.0 : 16.0) * static_cast<double>(rows.rows * view.baseline.size),
                    "the predictions");
  auto out = hb::r::Uninitialised<Rcpp::NumericVector>(rows.rows * view.baseline.size);
  hb::Predict(context, view, rows, {rounds, hb::r::DoublesOrNull(offset), link}, out.begin());
  return out;
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerMatrix engine_leaves(SEXP forest, const Rcpp::List& source, int rounds, const Rcpp::List& where) {
  const hb::ForestView view = hb::r::AsForest(forest);
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::Context context = hb::r::AsContext(where);
  const hb::Source rows = hb::r::AsSource(source, context);
  hb::RequireMemory({},
                    (context.OnGpu() ? 4.0 : 8.0) * static_cast<double>(rows.rows * hb::TreesInRounds(view, rounds)),
                    "the leaves");
  Rcpp::IntegerMatrix out(static_cast<int>(rows.rows), static_cast<int>(hb::TreesInRounds(view, rounds)));
  hb::PredictLeaves(context, view, rows, {rounds}, out.begin());
  return out;
}

// For each node, the levels that go left, counted from 0; NULL unless it splits on a factor.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_left_levels(SEXP forest) {
  const hb::ForestView view = hb::r::AsForest(forest);
  Rcpp::List sets(view.feature.size);
  for (int64_t node = 0; node < view.feature.size; ++node) {
    if (view.feature[node] != hb::kLeaf && view.levels[view.feature[node]] >= 0)
      sets[node] = hb::LeftLevels(view, node);
  }
  return sets;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_invert_link(const Rcpp::NumericVector& margins, int outputs, const std::string& objective,
                                       int threads = 1) {
  auto responses = hb::r::Uninitialised<Rcpp::NumericVector>(margins.size());
  std::copy(margins.begin(), margins.end(), responses.begin());
  hb::InvertLink({hb::Context::kCpu, threads}, hb::LinkOf(objective), responses.begin(), margins.size() / outputs,
                 outputs);
  return responses;
}
