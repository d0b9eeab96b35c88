#include "convert.h"
#include "data/read_columns.h"
#include "model/background_shap.h"
#include "model/predict.h"
#include "model/shap.h"

// The result gets its `attributes` here, since R would add them to a copy. `outputs` names the baselines.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_shap(SEXP forest, const Rcpp::List& source, int rounds, bool interactions,
                                const Rcpp::List& attributes, SEXP outputs, const Rcpp::List& where) {
  const hb::ForestView view = hb::r::AsForest(forest);
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::Context context = hb::r::AsContext(where);
  const hb::Source rows = hb::r::AsSource(source, context);
  const auto features = static_cast<double>(view.levels.size);
  const double size = static_cast<double>(rows.rows * view.baseline.size) * features * (interactions ? features : 1);
  hb::RequireMemory({}, 8 * size, interactions ? "the SHAP interactions" : "the SHAP values");
  auto out = hb::r::Uninitialised<Rcpp::NumericVector>(static_cast<R_xlen_t>(size));
  Rcpp::NumericVector baseline = Rcpp::wrap(hb::Shap(context, view, rows, {rounds, interactions}, out.begin()));
  baseline.attr("names") = outputs;
  out.attr("baseline") = baseline;
  for (const auto& name : Rcpp::as<std::vector<std::string>>(attributes.names())) out.attr(name) = attributes[name];
  return out;
}

// Both matrices have the features that the forest splits on. The result is rows by those features by outputs.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_background_shap(SEXP forest, int rounds, const Rcpp::NumericMatrix& rows,
                                           const Rcpp::NumericMatrix& background, const Rcpp::List& where) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::PreparedForest prepared(hb::r::AsForest(forest));
  const auto columns = static_cast<int64_t>(prepared.columns.size());
  if (rows.ncol() != columns || background.ncol() != columns) hb::Fail("There must be a column for each feature.");
  const int64_t size = rows.nrow() * columns * prepared.Outputs();
  hb::RequireMemory({}, 16 * static_cast<double>(size), "the SHAP values");
  auto out = hb::r::Uninitialised<Rcpp::NumericVector>(size);
  hb::BackgroundShap(hb::r::AsContext(where), prepared, prepared.TreesInRounds(rounds),
                     {rows.nrow(), nullptr, nullptr, rows.begin()},
                     {background.nrow(), nullptr, nullptr, background.begin()}, out.begin());
  return out;
}

// The features that the first `rounds` rounds split on, counted from 0.
// [[Rcpp::export(rng = false)]]
std::vector<int> engine_used_features(SEXP forest, int rounds) {
  const hb::ForestView view = hb::r::AsForest(forest);
  return hb::FeaturesSplitOn(view, hb::TreesInRounds(view.round, rounds));
}

// Some columns of a source as the trees see them, with NA for missing. `columns` count from 0.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix engine_read_columns(const Rcpp::List& source, const std::vector<int>& columns,
                                        const Rcpp::List& where) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::Context context = hb::r::AsContext(where);
  const hb::Source rows = hb::r::AsSource(source, context);
  const auto count = static_cast<int64_t>(columns.size());
  hb::RequireMemory({}, 8 * static_cast<double>(rows.rows * count), "the features' values");
  auto out = hb::r::Uninitialised<Rcpp::NumericVector>(rows.rows * count);
  hb::ReadColumns(context, rows, columns, NA_REAL, out.begin());
  out.attr("dim") = Rcpp::Dimension(rows.rows, count);
  return {static_cast<SEXP>(out)};
}
