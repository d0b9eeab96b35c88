// Losses for classes.
#include "objective/objective.h"
#include "runtime/exact_sum.h"
#include "runtime/for_each.h"
#include "stats/summaries.h"

namespace hb {
namespace {

// Keeps the baseline finite if a class has no rows.
constexpr double kLeastProportion = 1e-15;

// Testing for weights inside the loop would stop it from being vectorised.
template <bool kWeighted>
struct LogisticGradients : Vectorised {
  TargetView y;
  const double* margins;
  Gradient* gradients;

  HB_INLINE void operator()(int64_t row) const {
    const double p = Sigmoid(margins[row]);
    const double weight = kWeighted ? y.weights[row] : 1;
    gradients[row] = Gradient::From(weight * (p - y.labels[row]), weight * Max(p * (1 - p), double{kLeastHessian}));
  }
};

class Logistic final : public Objective {
 public:
  Logistic(const Context& context, const Targets& targets, const ObjectiveOptions& /*options*/)
      : context_(context), targets_(targets.View()) {}

  std::vector<double> Baseline() override {
    const TargetView y = targets_;
    const double proportion =
        Clamp(Mean(context_, y.labels, y.rows, y.weights), kLeastProportion, 1 - kLeastProportion);
    double baseline = Log(proportion / (1 - proportion));
    if (y.offsets == nullptr) return {baseline};

    baseline -= Mean(context_, y.offsets, y.rows, y.weights);
    double longest_step = 4;
    double last_step = 0;
    for (int i = 0; i < kBaselineSteps; ++i) {
      const double slope = Sum(context_, y.rows, [=] HB_HOST_DEVICE(int64_t row) {
        return y.Weight(row) * (Sigmoid(baseline + y.Offset(row)) - y.labels[row]);
      });
      const double curvature = Sum(context_, y.rows, [=] HB_HOST_DEVICE(int64_t row) {
        const double p = Sigmoid(baseline + y.Offset(row));
        return y.Weight(row) * Max(p * (1 - p), double{kLeastHessian});
      });
      if (slope * last_step > 0) longest_step /= 2;  // Newton's method overshot.
      last_step = Clamp(-slope / curvature, -longest_step, longest_step);
      baseline += last_step;
      if (std::fabs(last_step) < kBaselineTolerance) break;
    }
    return {baseline};
  }

  void Gradients(const double* margins, Gradient* gradients) const override {
    const TargetView y = targets_;
    if (y.weights != nullptr) return ForEach(context_, y.rows, LogisticGradients<true>{{}, y, margins, gradients});
    ForEach(context_, y.rows, LogisticGradients<false>{{}, y, margins, gradients});
  }

 private:
  Context context_;
  TargetView targets_;
};

// A CPU thread takes a tile's rows through one class after another, so that it can vectorise over the rows.
struct SoftmaxGradients : Vectorised {
  TargetView y;
  int classes;
  const double* margins;
  Gradient* gradients;

  HB_INLINE void operator()(const Block& team, int64_t tile) const {
    constexpr int kRows = Block::kWidth / Block::kMembers;
    const int64_t first = tile * Block::kWidth + team.Rank();
    if (first >= y.rows) return;
    const int count = kRows == 1 ? 1 : static_cast<int>(Min(int64_t{kRows}, y.rows - first));
    Softmax softmax[kRows];
    double weights[kRows];
    for (int i = 0; i < count; ++i) weights[i] = y.Weight(first + i);
    for (int k = 0; k < classes; ++k) {
      for (int i = 0; i < count; ++i) softmax[i].Compare(margins[k * y.rows + first + i]);
    }
    for (int k = 0; k < classes; ++k) {
      for (int i = 0; i < count; ++i) softmax[i].Add(margins[k * y.rows + first + i]);
    }
    for (int k = 0; k < classes; ++k) {
      for (int i = 0; i < count; ++i) {
        const double p = softmax[i].Probability(margins[k * y.rows + first + i]);
        gradients[k * y.rows + first + i] = Gradient::From(weights[i] * (y.labels[first + i] == k ? p - 1 : p),
                                                           weights[i] * Max(2 * p * (1 - p), double{kLeastHessian}));
      }
    }
  }
};

class Multinomial final : public Objective {
 public:
  Multinomial(const Context& context, const Targets& targets, const ObjectiveOptions& options)
      : context_(context), targets_(targets.View()), classes_(options.outputs) {}

  std::vector<double> Baseline() override {
    const TargetView y = targets_;
    const int classes = classes_;
    const double total = TotalWeight(context_, y.weights, y.rows);
    std::vector<double> log_proportions(classes);
    for (int k = 0; k < classes; ++k) {
      const double weight =
          Sum(context_, y.rows, [=] HB_HOST_DEVICE(int64_t row) { return y.labels[row] == k ? y.Weight(row) : 0.0; });
      log_proportions[k] = Log(Max(weight / total, kLeastProportion));
    }
    std::vector<double> baseline = log_proportions;
    // Iterative scaling: move each class by the log ratio of its observed proportion to its expected one.
    double change = y.offsets == nullptr ? 0 : kInfinity;
    for (int i = 0; i < kBaselineSteps && change > kBaselineTolerance; ++i) {
      const Buffer<double> current(context_, baseline);
      const double* intercepts = current.data();
      change = 0;
      for (int k = 0; k < classes; ++k) {
        const double expected = Sum(context_, y.rows, [=] HB_HOST_DEVICE(int64_t row) {
          const auto margin = [&](int c) { return intercepts[c] + y.Offset(row, c); };
          return y.Weight(row) * Softmax(classes, margin).Probability(margin(k));
        });
        const double step = log_proportions[k] - Log(Max(expected / total, kLeastProportion));
        baseline[k] += step;
        change = Max(change, std::fabs(step));
      }
    }
    return baseline;
  }

  void Gradients(const double* margins, Gradient* gradients) const override {
    ForEachTeam<Block>(context_, DivideUp(targets_.rows, Block::kWidth), {0, nullptr, 2},
                       SoftmaxGradients{{}, targets_, classes_, margins, gradients});
  }

 private:
  Context context_;
  TargetView targets_;
  int classes_;
};

const ObjectiveRegistration kLogistic("logistic", Make<Logistic>, Link::kLogit, Distribution::kClasses);
const ObjectiveRegistration kSoftmax("softmax", Make<Multinomial>, Link::kSoftmax, Distribution::kClasses);

}  // namespace
}  // namespace hb
