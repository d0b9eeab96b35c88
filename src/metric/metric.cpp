#include "metric/metric.h"

#include "runtime/error.h"

namespace hb {
namespace {

struct Family {
  double (*over_rows)(const Context&, TargetView, Predictions);  // Null for ranking metrics.
  bool higher_is_better;
};

Family FamilyOf(const Metric& metric) {
  static const std::map<std::string, Family> families = {{"rmse", {RootMeanSquaredError, false}},
                                                         {"logloss", {LogLoss, false}},
                                                         {"error", {ErrorRate, false}},
                                                         {"auc", {AreaUnderRoc, true}},
                                                         {"ndcg", {nullptr, true}},
                                                         {"map", {nullptr, true}},
                                                         {"mrr", {nullptr, true}},
                                                         {"precision", {nullptr, true}},
                                                         {"recall", {nullptr, true}},
                                                         {"err", {nullptr, true}}};
  const auto found = families.find(metric.family);
  if (found == families.end()) Fail("There is no metric named '", metric.family, "'.");
  return found->second;
}

}  // namespace

bool HigherIsBetter(const Metric& metric) { return FamilyOf(metric).higher_is_better; }

std::vector<double> Evaluate(const Context& context, const std::vector<Metric>& metrics, const Targets& targets,
                             const Predictions& predictions, const RankingRules& rules) {
  std::vector<Metric> ranking;
  std::copy_if(metrics.begin(), metrics.end(), std::back_inserter(ranking),
               [](const Metric& metric) { return FamilyOf(metric).over_rows == nullptr; });
  const std::vector<Buffer<double>> by_query = EvaluateQueries(context, ranking, targets, predictions.margins, rules);
  auto next = by_query.begin();
  std::vector<double> values;
  for (const Metric& metric : metrics) {
    const auto over_rows = FamilyOf(metric).over_rows;
    values.push_back(over_rows != nullptr ? over_rows(context, targets.View(), predictions)
                                          : MeanOverQueries(context, targets, (next++)->data()));
  }
  return values;
}

}  // namespace hb
