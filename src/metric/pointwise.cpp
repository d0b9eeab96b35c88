// Metrics that are a weighted mean of one loss for each row.
#include "metric/metric.h"
#include "objective/link.h"
#include "runtime/exact_sum.h"
#include "runtime/for_each.h"
#include "stats/summaries.h"

namespace hb {

double RootMeanSquaredError(const Context& context, TargetView y, Predictions predictions) {
  const double sum = Sum(context, y.rows, [=] HB_HOST_DEVICE(int64_t row) {
    const double margin = predictions.margins[row];
    const double error = (predictions.link == Link::kLogit ? Sigmoid(margin) : margin) - y.labels[row];
    return y.Weight(row) * (error * error);
  });
  return std::sqrt(sum / TotalWeight(context, y.weights, y.rows));
}

double LogLoss(const Context& context, TargetView y, Predictions predictions) {
  const double sum = Sum(context, y.rows, [=] HB_HOST_DEVICE(int64_t row) {
    const auto margin = [&](int k) { return predictions.margins[k * y.rows + row]; };
    const double label = y.labels[row];
    if (predictions.link == Link::kSoftmax) {
      return -y.Weight(row) * Softmax(predictions.outputs, margin).LogProbability(margin(static_cast<int>(label)));
    }
    const double size = std::fabs(margin(0));
    return y.Weight(row) * (Log1P(Exp(-size)) + size * (margin(0) > 0 ? 1 - label : label));
  });
  return sum / TotalWeight(context, y.weights, y.rows);
}

// Of equally likely classes the first is predicted, which for two is the negative one.
double ErrorRate(const Context& context, TargetView y, Predictions predictions) {
  const double sum = Sum(context, y.rows, [=] HB_HOST_DEVICE(int64_t row) {
    const auto margin = [&](int k) { return predictions.margins[k * y.rows + row]; };
    const double label = y.labels[row];
    if (predictions.link != Link::kSoftmax) return y.Weight(row) * (margin(0) > 0 ? 1 - label : label);
    int likeliest = 0;
    for (int k = 1; k < predictions.outputs; ++k) likeliest = margin(k) > margin(likeliest) ? k : likeliest;
    return likeliest == label ? 0.0 : y.Weight(row);
  });
  return sum / TotalWeight(context, y.weights, y.rows);
}

}  // namespace hb
