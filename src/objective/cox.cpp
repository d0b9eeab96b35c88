// Cox's proportional hazards model.
#include "objective/objective.h"
#include "objective/risk_sets.h"
#include "stats/summaries.h"

namespace hb {
namespace {

class Cox final : public Objective {
 public:
  Cox(const Context& context, const Targets& targets, const ObjectiveOptions& options)
      : context_(context),
        targets_(targets.View()),
        causes_(options.outputs),
        likelihood_(context, targets_, causes_, UsesEfron(options)) {}

  // The partial likelihood does not depend on an intercept. This one keeps the risks near 1.
  std::vector<double> Baseline() override {
    std::vector<double> intercepts(causes_);
    for (int k = 0; targets_.offsets != nullptr && k < causes_; ++k)
      intercepts[k] -= Mean(context_, targets_.offsets + k * targets_.rows, targets_.rows, targets_.weights);
    return intercepts;
  }

  void Gradients(const double* margins, Gradient* gradients) const override {
    likelihood_.Gradients(margins, gradients);
  }
  double StepLimit() const override { return kLongestLogStep; }

 private:
  Context context_;
  TargetView targets_;
  int causes_;
  PartialLikelihood likelihood_;
};

const ObjectiveRegistration kCox("cox", Make<Cox>, Link::kLog, Distribution::kCox);

}  // namespace
}  // namespace hb
