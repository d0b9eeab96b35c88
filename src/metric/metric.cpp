#include "metric/metric.h"

#include "objective/risk_sets.h"
#include "runtime/collective.h"
#include "runtime/error.h"

namespace hb {
namespace {

// A ranking metric has neither function.
struct Measure {
  const char* name;
  bool higher_is_better;
  PointwiseMetric* pointwise = nullptr;
  OrderMetric* of_order = nullptr;

  bool IsByQuery() const { return pointwise == nullptr && of_order == nullptr; }
};

constexpr Measure kMeasures[] = {
    {"rmse", false, RootMeanSquaredError},
    {"mae", false, MeanAbsoluteError},
    {"pinball", false, PinballLoss},
    {"deviance", false, MeanDeviance},
    {"logloss", false, LogLoss},
    {"error", false, ErrorRate},
    {"brier", false, BrierScore},
    {"dispersion", false, PearsonDispersion},
    {"crps", false, MeanCrps},
    {"auc", true, nullptr, AreaUnderRoc},
    {"aucpr", true, nullptr, AveragePrecision},
    {"gini", true, nullptr, NormalisedGini},
    {"concordance", true, nullptr, Concordance},
    {"ndcg", true},
    {"map", true},
    {"mrr", true},
    {"precision", true},
    {"recall", true},
    {"err", true},
    {"dcg", true},
    {"success", true},
    {"rbp", true},
};

const Measure& MeasureOf(const Metric& metric) {
  for (const Measure& measure : kMeasures) {
    if (metric.measure == measure.name) return measure;
  }
  Fail("There is no metric named '", metric.measure, "'.");
}

bool IsByQuery(const Metric& metric) { return !metric.custom && MeasureOf(metric).IsByQuery(); }

// Gathers the rows of all processes, column by column.
Buffer<double> Pooled(const Context& context, const double* own, int64_t rows, int64_t columns) {
  std::vector<double> all;
  for (int64_t column = 0; column < columns; ++column) {
    const std::vector<double> values = GatherAcrossProcesses(context, Download(context, own + column * rows, rows));
    all.insert(all.end(), values.begin(), values.end());
  }
  return {context, all};
}

// A metric such as AUC is not a sum over rows, so each process computes it from all the rows.
double OfPooledRows(const Context& context, OrderMetric* metric, TargetView y, Predictions predictions) {
  const int64_t rows = TotalAcrossProcesses(context, y.rows);
  const bool has_exposures = TotalAcrossProcesses(context, y.log_exposures != nullptr ? 1 : 0) > 0;
  const Buffer<double> labels = Pooled(context, y.labels, y.rows, y.label_columns);
  const Buffer<double> log_exposures = Pooled(context, y.log_exposures, y.rows, has_exposures ? 1 : 0);
  const Buffer<double> weights = Pooled(context, y.weights, y.rows, y.weights != nullptr ? 1 : 0);
  const Buffer<double> margins = Pooled(context, predictions.margins, y.rows, predictions.outputs);
  predictions.margins = margins.data();
  TargetView pooled;
  pooled.rows = rows;
  pooled.labels = labels.data();
  pooled.weights = weights.data();
  pooled.log_exposures = log_exposures.data();
  pooled.label_columns = y.label_columns;
  pooled.label_stride = y.label_columns > 1 ? rows : 0;
  return metric(Alone(context), pooled, predictions);
}

double PartialDeviance(const Context& context, const Targets& targets, const Predictions& predictions) {
  std::shared_ptr<PartialLikelihood>& likelihood = targets.partial_likelihood;
  if (likelihood == nullptr)
    likelihood = std::make_shared<PartialLikelihood>(context, targets.View(), predictions.outputs, predictions.efron);
  return -2 * likelihood->LogLikelihood(predictions.margins) / targets.TotalWeight(context);
}

// Leaves the pointwise metrics' values missing.
std::vector<double> EvaluateOthers(const Context& context, const Evaluation& evaluation, const RankingRules& rules) {
  const Targets& targets = *evaluation.targets;
  const Predictions& predictions = evaluation.predictions;
  std::vector<Metric> ranking;
  std::copy_if(evaluation.metrics->begin(), evaluation.metrics->end(), std::back_inserter(ranking), IsByQuery);
  const std::vector<Buffer<double>> by_query = EvaluateQueries(context, ranking, targets, predictions.margins, rules);
  auto next = by_query.begin();
  const auto value_of = [&](const Metric& metric) {
    if (metric.custom) {
      const int columns = predictions.outputs + (predictions.has_spread ? 1 : 0);
      return metric.custom(Download(context, predictions.margins, targets.View().rows * columns),
                           Download(context, predictions.parameters, predictions.n_parameters));
    }
    if (IsPointwise(metric, predictions.distribution)) return kMissing;
    if (IsByQuery(metric)) return MeanOverQueries(context, targets, (next++)->data());
    OrderMetric* const of_order = MeasureOf(metric).of_order;
    if (of_order == nullptr) return PartialDeviance(context, targets, predictions);
    return context.distributed ? OfPooledRows(context, of_order, targets.View(), predictions)
                               : of_order(context, targets.View(), predictions);
  };
  std::vector<double> values;
  values.reserve(evaluation.metrics->size());
  for (const Metric& metric : *evaluation.metrics) values.push_back(value_of(metric));
  return values;
}

}  // namespace

PredictionsBuilder::PredictionsBuilder(const Context& context, const std::string& objective,
                                       const ObjectiveOptions& options)
    : context_(context) {
  fixed_.has_spread = HasSpread(LinkOf(objective));
  fixed_.outputs = options.outputs - (fixed_.has_spread ? 1 : 0);
  fixed_.link = WithoutSpread(LinkOf(objective));
  fixed_.distribution = DistributionOf(objective);
  switch (fixed_.distribution) {
    case Distribution::kQuantile: {
      // Without the sorted link, each output is the median of its own response.
      std::vector<double> probs =
          fixed_.link == Link::kSorted ? options.Numbers("probs") : std::vector<double>(options.outputs, 0.5);
      std::sort(probs.begin(), probs.end());
      probs_ = {context, probs};
      fixed_.probs = probs_.data();
      break;
    }
    case Distribution::kTweedie:
      fixed_.power = options.Number("power");
      if (options.Has("dispersion")) fixed_.dispersion = options.Number("dispersion");
      break;
    case Distribution::kOrdinal:
      fixed_.classes = static_cast<int>(options.Number("classes"));
      break;
    case Distribution::kCox:
      fixed_.efron = UsesEfron(options);
      break;
    case Distribution::kFailureTime:
      fixed_.time_distribution = TimeDistributionNamed(options.Text("distribution"));
      break;
    case Distribution::kNormal:
    case Distribution::kClasses:
    case Distribution::kNormalWithSpread:
    case Distribution::kNegativeBinomial:
      break;
  }
}

Predictions PredictionsBuilder::Of(const double* margins, const std::vector<double>& parameters) {
  parameters_ = {context_, parameters};
  Predictions predictions = fixed_;
  predictions.margins = margins;
  predictions.parameters = parameters_.data();
  predictions.n_parameters = parameters_.size();
  return predictions;
}

std::vector<MetricFacts> BuiltInMetrics() {
  std::vector<MetricFacts> metrics;
  for (const Measure& measure : kMeasures)
    metrics.push_back({measure.name, measure.higher_is_better, measure.IsByQuery()});
  return metrics;
}

bool HigherIsBetter(const Metric& metric) {
  return metric.custom ? metric.maximise : MeasureOf(metric).higher_is_better;
}

bool IsPointwise(const Metric& metric, Distribution distribution) {
  if (metric.custom || (metric.measure == "deviance" && distribution == Distribution::kCox)) return false;
  return MeasureOf(metric).pointwise != nullptr;
}

std::vector<std::vector<double>> EvaluateTogether(const Context& context, const std::vector<Evaluation>& evaluations,
                                                  const RankingRules& rules) {
  std::vector<std::vector<double>> values;
  values.reserve(evaluations.size());
  for (const Evaluation& evaluation : evaluations) values.push_back(EvaluateOthers(context, evaluation, rules));
  const std::vector<Metric>& metrics = *evaluations[0].metrics;
  for (size_t m = 0; m < metrics.size(); ++m) {
    if (!IsPointwise(metrics[m], evaluations[0].predictions.distribution)) continue;
    const std::vector<double> by_model = MeasureOf(metrics[m]).pointwise(context, evaluations);
    for (size_t k = 0; k < values.size(); ++k) values[k][m] = by_model[k];
  }
  return values;
}

std::vector<double> Evaluate(const Context& context, const std::vector<Metric>& metrics, const Targets& targets,
                             const Predictions& predictions, const RankingRules& rules) {
  return EvaluateTogether(context, {{&metrics, &targets, predictions}}, rules)[0];
}

}  // namespace hb
