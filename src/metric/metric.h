// Evaluation metrics. Each is computed on the device, and gives identical results on the CPU and the GPU.
#pragma once

#include "model/survival.h"
#include "objective/objective.h"

namespace hb {

struct Metric {
  std::string measure;  // A name from metric.cpp, unless the metric is custom.
  int64_t cutoff = kNoCutoff;
  // A custom metric: a function of the margins and the objective's parameters.
  std::function<double(const std::vector<double>&, const std::vector<double>&)> custom = nullptr;
  bool maximise = false;
};

// Margins, with the link and distribution that a metric needs to interpret them. The arrays are on the device.
struct Predictions {
  const double* margins = nullptr;  // Output by output.
  int outputs = 1;                  // Not counting a spread.
  bool has_spread = false;          // Whether a last column of margins gives the spread about the mean.
  Link link = Link::kIdentity;
  Distribution distribution = Distribution::kNormal;
  TimeDistribution time_distribution = TimeDistribution::kLogNormal;
  double power = 0;
  double dispersion = kMissing;  // NaN: that of the rows that are evaluated.
  int classes = 0;
  bool efron = true;
  const double* probs = nullptr;  // Increasing.
  const double* parameters = nullptr;
  int64_t n_parameters = 0;
};

// Makes Predictions from the margins of one objective.
class PredictionsBuilder {
 public:
  PredictionsBuilder(const Context& context, const std::string& objective, const ObjectiveOptions& options);

  // The result is valid until the next call.
  Predictions Of(const double* margins, const std::vector<double>& parameters);

 private:
  Context context_;
  Buffer<double> probs_;
  Buffer<double> parameters_;
  Predictions fixed_;
};

struct RankingRules {
  bool average_ties = true;         // Average over all orders of tied scores, or else keep them in row order.
  double empty = kMissing;          // The value of a query with no relevant row. NaN leaves it out of means.
  double greatest_gain = kMissing;  // The gain of a perfect row, for ERR. NaN: the greatest in the data.
  // For trec_eval's rules: how many of each query's top rows were retrieved, on the device. The other rows count only
  // towards the ideal ranking, and `map@k` divides by the number of all relevant rows.
  const int32_t* retrieved = nullptr;
  double persistence = 0.9;  // For RBP: the chance that a reader goes on to the next rank.
  // The gains are clicks divided by their propensities. The metrics that add gains up then take them as they are, and
  // are 0 for a query with no click, which keeps their means unbiased.
  bool weighs_clicks = false;
};

struct MetricFacts {
  std::string name;
  bool maximise;
  bool by_query;
};

std::vector<MetricFacts> BuiltInMetrics();

bool HigherIsBetter(const Metric& metric);

// Weighted means over the rows, or over the queries for ranking metrics.
std::vector<double> Evaluate(const Context& context, const std::vector<Metric>& metrics, const Targets& targets,
                             const Predictions& predictions, const RankingRules& rules = {});

// One model's predictions, and the metrics wanted for them.
struct Evaluation {
  const std::vector<Metric>* metrics;
  const Targets* targets;
  Predictions predictions;
  double* losses = nullptr;  // On the CPU, a pointwise metric also writes each row's loss here.
};

// Like Evaluate(), for models with the same kind of objective and the same measures. A GPU computes each pointwise
// metric for all of them at once.
std::vector<std::vector<double>> EvaluateTogether(const Context& context, const std::vector<Evaluation>& evaluations,
                                                  const RankingRules& rules = {});

// Whether it is a mean of one loss for each row. The other built-in metrics sort the rows.
bool IsPointwise(const Metric& metric, Distribution distribution);

// Each ranking metric's value for each query, from one sort.
std::vector<Buffer<double>> EvaluateQueries(const Context& context, const std::vector<Metric>& metrics,
                                            const Targets& targets, const double* scores, const RankingRules& rules);

// The row at which each query first appears.
std::vector<uint32_t> FirstRows(const Context& context, const QueryGroups& groups);

double MeanOverQueries(const Context& context, const Targets& targets, const double* values);

// Each is NaN where it is undefined, as AUC is unless both classes occur. hb_evaluate()'s help page defines them.
using OrderMetric = double(const Context& context, TargetView y, Predictions predictions);
OrderMetric AreaUnderRoc, AveragePrecision, NormalisedGini, Concordance;

using PointwiseMetric = std::vector<double>(const Context& context, const std::vector<Evaluation>& of);
PointwiseMetric RootMeanSquaredError, MeanAbsoluteError, PinballLoss, MeanDeviance, LogLoss, ErrorRate, BrierScore,
    PearsonDispersion, MeanCrps;

}  // namespace hb
