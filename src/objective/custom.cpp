// A loss whose derivatives the caller computes, on the host.
#include "objective/objective.h"
#include "runtime/collective.h"
#include "runtime/exact_sum.h"

namespace hb {
namespace {

class Custom final : public Objective {
 public:
  Custom(const Context& context, const Targets& targets, const ObjectiveOptions& options)
      : context_(context),
        targets_(targets.View()),
        outputs_(options.outputs),
        differentiate_(options.custom),
        weights_(Download(context, targets_.weights, targets_.weights == nullptr ? 0 : targets_.rows)),
        gradients_(context, targets_.rows * outputs_) {
    if (!differentiate_) Fail("A custom objective needs its function.");
  }

  // Newton's method from 0. A step is shortened until it reduces the gradient. If that does not converge, as when the
  // derivatives are not those of a smooth loss, the best point found is used.
  std::vector<double> Baseline() override {
    constexpr int kMostCalls = 40;
    const int64_t rows = targets_.rows;
    const std::vector<double> offsets =
        Download(context_, targets_.offsets, targets_.offsets == nullptr ? 0 : rows * outputs_);
    std::vector<double> best(outputs_);
    std::vector<double> step(outputs_);
    double least_slope = kInfinity;
    std::vector<double> margins(rows * outputs_);
    for (int call = 0; call < kMostCalls; ++call) {
      for (size_t i = 0; i < margins.size(); ++i)
        margins[i] = (best[i / rows] + step[i / rows]) + (offsets.empty() ? 0 : offsets[i]);
      const Derivatives found = differentiate_(margins, weights_, call > 0);
      std::vector<double> next(outputs_);
      double slope = found.are_finite ? 0 : kInfinity;
      double noise = 0;
      for (int k = 0; k < outputs_ && found.are_finite; ++k) {
        const double first = WeightedSum(found.first.data() + k * rows, false);
        const double second = WeightedSum(found.second.data() + k * rows, false);
        next[k] = second > 0 ? -first / second : 0;
        slope += std::fabs(first);
        noise += 1e-11 * WeightedSum(found.first.data() + k * rows, true);
      }
      const bool is_better = slope < least_slope;
      for (int k = 0; k < outputs_; ++k) {
        best[k] += is_better ? step[k] : 0;
        step[k] = is_better ? next[k] : step[k] / 4;
      }
      least_slope = Min(least_slope, slope);
      if (slope <= noise) break;
    }
    return best;
  }

  void BeforeRound(const double* margins) override {
    const Derivatives found = differentiate_(Download(context_, margins, gradients_.size()), weights_, false);
    Produce(context_, gradients_.data(), gradients_.size(), [&](int64_t begin, int64_t end, Gradient* out) {
      for (int64_t i = begin; i < end; ++i) {
        const double weight = weights_.empty() ? 1 : weights_[i % targets_.rows];
        out[i - begin] = Gradient::From(weight * found.first[i], weight * found.second[i]);
      }
    });
  }

  bool KeepsGradients() const override { return true; }

  void Gradients(const double* /*margins*/, Gradient* gradients) const override {
    const Gradient* computed = gradients_.data();
    ForEach(context_, gradients_.size(), [=] HB_HOST_DEVICE(int64_t i) { gradients[i] = computed[i]; });
  }

  double WeightedSum(const double* values, bool of_sizes) const {
    const double* weights = weights_.empty() ? nullptr : weights_.data();
    return Sum(OnHost(context_), targets_.rows, [=] HB_HOST_DEVICE(int64_t row) {
      return (weights == nullptr ? 1 : weights[row]) * (of_sizes ? std::fabs(values[row]) : values[row]);
    });
  }

 private:
  Context context_;
  TargetView targets_;
  int outputs_;
  CustomLoss differentiate_;
  std::vector<double> weights_;
  Buffer<Gradient> gradients_;
};

const ObjectiveRegistration kCustom("custom", Make<Custom>, Link::kIdentity, Distribution::kNormal);

}  // namespace
}  // namespace hb
