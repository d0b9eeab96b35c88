// Measures of predictions. Each is computed on the device, and gives the same bits on any.
#pragma once

#include "objective/objective.h"

namespace hb {

struct Metric {
  std::string family;  // "rmse", "logloss", "error", "auc", or one of the ranking metrics in metric.cpp.
  int64_t cutoff = kNoCutoff;
};

struct Predictions {
  const double* margins = nullptr;  // On the device, output by output.
  int outputs = 1;
  Link link = Link::kIdentity;
};

struct RankingRules {
  bool average_ties = true;         // The expected value over all orders of tied scores; else they stay in row order.
  double empty = kMissing;          // The value of a query with no relevant row. NaN leaves it out of means.
  double greatest_gain = kMissing;  // That of a perfect row, for ERR. NaN: the greatest in the data.
  // For trec_eval's rules: how many of each query's top rows were retrieved. It lies on the device. The other rows
  // count only towards what could have been, and `map@k` divides by all the relevant rows.
  const int32_t* retrieved = nullptr;
};

bool HigherIsBetter(const Metric& metric);

// Weighted means over the rows, or over the queries for ranking metrics.
std::vector<double> Evaluate(const Context& context, const std::vector<Metric>& metrics, const Targets& targets,
                             const Predictions& predictions, const RankingRules& rules = {});

// Each ranking metric's value for each query, from one sort.
std::vector<Buffer<double>> EvaluateQueries(const Context& context, const std::vector<Metric>& metrics,
                                            const Targets& targets, const double* scores, const RankingRules& rules);

// The row at which each query first appears.
std::vector<uint32_t> FirstRows(const Context& context, const QueryGroups& groups);

double MeanOverQueries(const Context& context, const Targets& targets, const double* values);
double RootMeanSquaredError(const Context& context, TargetView y, Predictions predictions);
double LogLoss(const Context& context, TargetView y, Predictions predictions);
double ErrorRate(const Context& context, TargetView y, Predictions predictions);
// Ties count half. NaN unless both classes occur.
double AreaUnderRoc(const Context& context, TargetView y, Predictions predictions);

}  // namespace hb
