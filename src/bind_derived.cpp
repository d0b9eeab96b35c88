// Learning derived predictors, and binning the data with them.
#include <optional>

#include "convert_objective.h"
#include "data/unbin.h"
#include "train/projections.h"

namespace {

Rcpp::List FromLearnt(const hb::Learnt& learnt) {
  return Rcpp::List::create(Rcpp::_["constants"] = learnt.constants, Rcpp::_["values"] = learnt.values);
}

const hb::Residuals& AsResiduals(SEXP residuals, const Rcpp::NumericMatrix& columns) {
  const hb::Residuals& found = *Rcpp::XPtr<hb::Residuals>(residuals);
  if (found.rows != columns.nrow()) hb::Fail("There must be a response for each row.");
  return found;
}

// For a number that counts from 1.
int32_t IndexAmong(int32_t number, int64_t count) {
  if (number < 1 || number > count)
    hb::Fail("A derived predictor refers to an output or component that does not exist.");
  return number - 1;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
void engine_check_derived(SEXP derived, int columns) { hb::r::AsDerivedColumns(derived, columns, 0); }

// Residuals describes `parts`. The targets are those of all processes.
// [[Rcpp::export(rng = false)]]
SEXP engine_residuals(const Rcpp::List& targets, const Rcpp::List& objective, const std::vector<int>& parts,
                      bool in_time_order, const Rcpp::List& where) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::ObjectiveOptions options = hb::r::AsOptions(objective);
  const hb::TargetArrays arrays = hb::r::AsTargets(targets, options.outputs);
  if (arrays.rows == 0 || arrays.rows != static_cast<int64_t>(parts.size()))
    hb::Fail("There must be a part for each row.");
  const auto name = Rcpp::as<std::string>(objective["name"]);
  return Rcpp::XPtr<hb::Residuals>(
      new hb::Residuals{arrays.rows, hb::GradientsAtBaseline(hb::r::AsContext(where), arrays, name, options), parts,
                        *std::max_element(parts.begin(), parts.end()), in_time_order});
}

// The `constants` and training `values` of predictors that all have the same input `columns`. Each has a `statistic`,
// and the `number` of its output or component.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_learn_derived(SEXP residuals, const Rcpp::NumericMatrix& columns,
                                const std::vector<std::string>& statistics, const std::vector<int>& numbers) {
  const hb::Residuals& of_rows = AsResiduals(residuals, columns);
  std::optional<hb::LevelStatistics> levels;
  std::optional<hb::Projections> projections;
  const auto learn = [&](const std::string& statistic, int number) {
    if (statistic == "count" || statistic == "mean") {
      if (!levels) levels.emplace(of_rows, columns.begin(), columns.ncol());
      return statistic == "count" ? levels->Counts() : levels->Means(IndexAmong(number, of_rows.Outputs()));
    }
    if (!projections) projections.emplace(of_rows, columns.begin(), columns.ncol());
    if (statistic == "score") return projections->LinearScore(IndexAmong(number, of_rows.Outputs()));
    if (statistic == "component") return projections->PrincipalComponent(IndexAmong(number, columns.ncol()));
    std::vector<double> coefficients(columns.ncol(), statistic == "sum" ? 1 : -1);
    coefficients.at(0) = 1;
    return projections->WithCoefficients(coefficients);
  };
  Rcpp::List learnt(statistics.size());
  for (R_xlen_t k = 0; k < learnt.size(); ++k) learnt[k] = FromLearnt(learn(statistics[k], numbers.at(k)));
  return learnt;
}

// `source` has the rows of `binned`, with derived predictors.
// [[Rcpp::export(rng = false)]]
SEXP engine_bin_wider(SEXP binned, const Rcpp::List& source, int bins, int threads) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::BinnedData& narrow = hb::r::AsBinned(binned, threads);
  return hb::r::FromBinned(hb::BinWider(hb::r::AsSource(source, narrow.context), bins, narrow));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_unbin(SEXP binned, int threads) {
  const hb::BinnedData& data = hb::r::AsBinned(binned, threads);
  const int64_t size = data.rows * data.features.size();
  hb::RequireMemory({}, 8 * static_cast<double>(size), "the statistics of levels");
  auto out = hb::r::Uninitialised<Rcpp::NumericVector>(size);
  hb::Unbin(data, out.begin());
  return out;
}
