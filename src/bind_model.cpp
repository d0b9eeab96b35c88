#include "convert_objective.h"
#include "model/predict.h"

// The other functions here need a forest that has passed this.
// [[Rcpp::export(rng = false)]]
void engine_check_forest(SEXP forest) { hb::CheckForest(hb::r::AsForest(forest)); }

// [[Rcpp::export(rng = false)]]
SEXP engine_prepare_forest(SEXP forest) {
  return Rcpp::XPtr<hb::PreparedForest>(new hb::PreparedForest(hb::r::AsForest(forest)));
}

// Whether anything besides this variable may refer to its value.
// [[Rcpp::export(rng = false)]]
bool engine_is_shared(SEXP environment, const std::string& name) {
  return MAYBE_SHARED(Rf_eval(Rf_install(name.c_str()), environment));
}

// Predictions on the response scale of `objective`, column by column, or margins if it is NULL.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_predict(SEXP prepared, const Rcpp::List& source, int rounds, SEXP offset, SEXP objective,
                                   const Rcpp::List& where, bool by_bag = false) {
  const hb::PreparedForest& forest = *Rcpp::XPtr<hb::PreparedForest>(prepared);
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::Context context = hb::r::AsContext(where);
  const hb::Source rows = hb::r::AsSource(source, context);
  hb::PredictOptions options;
  options.rounds = rounds;
  options.offsets = hb::r::DoublesOrNull(offset);
  options.scale = hb::r::AsResponseScale(objective);
  options.by_bag = by_bag;
  const int64_t size = rows.rows * hb::PredictedColumns(forest, options);
  hb::RequireMemory({}, (context.OnGpu() ? 8.0 : 16.0) * static_cast<double>(size), "the predictions");
  auto out = hb::r::Uninitialised<Rcpp::NumericVector>(size);
  hb::Predict(context, forest, rows, options, out.begin());
  return out;
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerMatrix engine_leaves(SEXP prepared, const Rcpp::List& source, int rounds, const Rcpp::List& where) {
  const hb::PreparedForest& forest = *Rcpp::XPtr<hb::PreparedForest>(prepared);
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::Context context = hb::r::AsContext(where);
  const hb::Source rows = hb::r::AsSource(source, context);
  hb::RequireMemory({}, (context.OnGpu() ? 4.0 : 8.0) * static_cast<double>(rows.rows * forest.TreesInRounds(rounds)),
                    "the leaves");
  Rcpp::IntegerMatrix out(static_cast<int>(rows.rows), static_cast<int>(forest.TreesInRounds(rounds)));
  hb::PredictOptions options;
  options.rounds = rounds;
  hb::PredictLeaves(context, forest, rows, options, out.begin());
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
