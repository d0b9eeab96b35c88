// Assigns rows to folds, and joins the folds' predictions. In R this would take longer than a GPU takes to fit the
// folds.
#include <numeric>

#include "convert.h"
#include "runtime/counting_sort.h"
#include "train/assign_folds.h"

// Returns each fold's held-out rows. `unit_of_row` is NULL if each row is a unit. The units are divided among
// processes if `where` is shared, and this one has `own_units`. FoldPlan describes the other arguments.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_deal_rows(SEXP unit_of_row, SEXP strata, const std::vector<double>& sizes,
                            const std::vector<double>& taken, int folds, double seed, double own_units,
                            const Rcpp::List& where) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::Context host = hb::r::AsContext(where);
  hb::FoldPlan plan;
  plan.strata = hb::r::IntegersOrNull(strata);
  plan.sizes = {sizes.begin(), sizes.end()};
  plan.taken = {taken.begin(), taken.end()};
  plan.folds = folds;
  plan.seed = static_cast<uint64_t>(static_cast<int64_t>(seed));
  const hb::Buffer<int32_t> of_unit = hb::AssignFolds(host, plan, static_cast<int64_t>(own_units));
  const int32_t* units = hb::r::IntegersOrNull(unit_of_row);
  const int64_t rows = units == nullptr ? of_unit.size() : Rf_xlength(unit_of_row);
  Rcpp::List tests(hb::Min<R_xlen_t>(folds, std::accumulate(plan.sizes.begin(), plan.sizes.end(), int64_t{0})));
  hb::CountingSort by_fold(host.threads, rows, tests.size() + 1, [units, fold = of_unit.data()](int64_t row) {
    return fold[units == nullptr ? row : units[row] - 1];
  });
  std::vector<int32_t*> rows_of(tests.size() + 1);
  for (R_xlen_t k = 0; k < tests.size(); ++k) {
    auto test = hb::r::Uninitialised<Rcpp::IntegerVector>(by_fold.Count(k + 1));
    rows_of[k + 1] = test.begin();
    tests[k] = test;
  }
  by_fold.Scatter([&](int64_t row, int64_t fold, int64_t position) {
    if (fold > 0) rows_of[fold][position - by_fold.Begin(fold)] = static_cast<int32_t>(row + 1);
  });
  return tests;
}

// For each row, returns the first `fold` that held it out, and the `means` of its `values` over all such folds. `tests`
// has each fold's held-out rows, sorted. Values and means are stored column by column.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_join_folds(const Rcpp::List& tests, const Rcpp::List& values, int rows, int columns, int threads) {
  auto folds = hb::r::Uninitialised<Rcpp::IntegerVector>(rows);
  auto means = hb::r::Uninitialised<Rcpp::NumericVector>(R_xlen_t{rows} * columns);
  struct Test {
    const int32_t* rows;
    int64_t size;
    const double* values;
  };
  std::vector<Test> listed;
  for (R_xlen_t k = 0; k < tests.size(); ++k) {
    listed.push_back({hb::r::IntegersOrNull(tests[k]), Rf_xlength(tests[k]), hb::r::DoublesOrNull(values[k])});
  }
  int32_t* fold = folds.begin();
  double* mean = means.begin();
  hb::RunRanges(threads, rows, 1 << 14, [&](int64_t begin, int64_t end, int /*worker*/) {
    std::vector<int32_t> times(end - begin);
    std::fill(fold + begin, fold + end, NA_INTEGER);
    for (int64_t j = 0; j < columns; ++j) std::fill(mean + j * rows + begin, mean + j * rows + end, 0.0);
    for (auto k = static_cast<int32_t>(listed.size()); k > 0; --k) {
      const Test& test = listed[k - 1];
      int64_t at = std::upper_bound(test.rows, test.rows + test.size, begin) - test.rows;
      for (; at < test.size && test.rows[at] <= end; ++at) {
        const int64_t row = test.rows[at] - 1;
        fold[row] = k;
        ++times[row - begin];
        for (int64_t j = 0; j < columns; ++j) mean[j * rows + row] += test.values[j * test.size + at];
      }
    }
    for (int64_t j = 0; j < columns; ++j) {
      for (int64_t row = begin; row < end; ++row) {
        const double value = mean[j * rows + row] / times[row - begin];
        mean[j * rows + row] = hb::IsMissing(value) ? NA_REAL : value;
      }
    }
  });
  return Rcpp::List::create(Rcpp::_["fold"] = folds, Rcpp::_["means"] = means);
}
