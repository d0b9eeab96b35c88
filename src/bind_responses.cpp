// Turns margins into predictions. `objective` is a list of an objective's `name` and its options.
#include "convert_objective.h"
#include "model/forecast.h"
#include "model/ordinal.h"
#include "runtime/thread_pool.h"

// [[Rcpp::export(rng = false)]]
std::string engine_link(const std::string& name) { return hb::LinkName(hb::LinkOf(name)); }

// Margins and the result lie column by column.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_responses(const Rcpp::NumericVector& margins, const Rcpp::List& objective, int threads) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::ResponseScale scale = hb::r::AsResponseScale(objective);
  const int outputs = Rcpp::as<int>(objective["outputs"]);
  if (outputs < 1 || margins.size() % outputs != 0) hb::Fail("There must be a margin for each row and output.");
  const int64_t rows = margins.size() / outputs;
  auto responses = hb::r::Uninitialised<Rcpp::NumericVector>(rows * scale.Columns(outputs));
  hb::InvertLinkOnHost(threads, scale, margins.begin(), rows, outputs, responses.begin());
  return responses;
}

// Each row's log probability of its class under an ordinal model. `classes` count from 1.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_log_probabilities(const Rcpp::NumericVector& margins, const Rcpp::IntegerVector& classes,
                                             const Rcpp::List& objective) {
  const hb::ResponseScale scale = hb::r::AsResponseScale(objective);
  if (scale.link != hb::Link::kOrdinal) hb::Fail("Log probabilities need an ordinal model.");
  if (classes.size() != margins.size()) hb::Fail("There must be a class for each margin.");
  auto out = hb::r::Uninitialised<Rcpp::NumericVector>(margins.size());
  hb::OrdinalLogProbabilities(scale.thresholds, margins.begin(), classes.begin(), margins.size(), out.begin());
  return out;
}

// The `quantity` for each row of `margins`, column by column. `distribution` is from response_distribution(), and
// `strata` count from 0 or are empty.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_forecast(const Rcpp::NumericMatrix& margins, const Rcpp::List& distribution,
                                    const std::string& quantity, const std::vector<double>& at,
                                    const std::vector<int>& strata, int threads) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const std::map<std::string, hb::Quantity> quantities{{"parameters", hb::Quantity::kParameters},
                                                       {"quantile", hb::Quantity::kQuantiles},
                                                       {"survival", hb::Quantity::kSurvival},
                                                       {"incidence", hb::Quantity::kIncidence}};
  const hb::ResponseModel model = hb::ResponseModel::Named(
      distribution["name"], margins.ncol(), distribution["spread"],
      {Rcpp::as<std::vector<double>>(distribution["times"]), Rcpp::as<std::vector<int32_t>>(distribution["strata"]),
       Rcpp::as<std::vector<double>>(distribution["cumulative"])});
  const hb::Forecast forecast(model, quantities.at(quantity), at);
  const int64_t rows = margins.nrow();
  if (!strata.empty() && static_cast<int64_t>(strata.size()) != rows) hb::Fail("There must be a stratum for each row.");
  hb::RequireMemory({}, 8 * static_cast<double>(rows * forecast.Columns()), "the predictions");
  auto out = hb::r::Uninitialised<Rcpp::NumericVector>(rows * forecast.Columns());
  const double* from = margins.begin();
  double* to = out.begin();
  hb::RunRanges(threads, forecast.Columns() == 0 ? 0 : rows, 64, [&](int64_t begin, int64_t end, int /*worker*/) {
    for (int64_t row = begin; row < end; ++row)
      forecast.OfRow(from + row, rows, strata.empty() ? 0 : strata[row], to + row, rows);
  });
  return out;
}
