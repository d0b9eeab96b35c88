// The interface of an objective. A margin is a prediction on the link scale. Arrays of margins and gradients hold all
// rows of the first output, then all rows of the second, and so on.
#pragma once

#include <string>

#include "model/link.h"
#include "objective/leaf_fitter.h"
#include "objective/options.h"
#include "objective/split_tally.h"
#include "objective/targets.h"

namespace hb {

// Keeps Newton steps finite where a loss is flat.
constexpr double kLeastHessian = 1e-16;

// The default `max_step` under a log link, where Newton's step overshoots without bound if a prediction is far off.
constexpr double kLongestLogStep = 3;

// A baseline with no closed form is iterated until it changes by less than this.
constexpr double kBaselineTolerance = 1e-10;
constexpr int kBaselineSteps = 200;

class Objective {
 public:
  Objective() = default;
  Objective(const Objective&) = delete;
  Objective& operator=(const Objective&) = delete;
  virtual ~Objective() = default;

  // The best constant margin for each output, given the offsets. It also fits the Parameters().
  virtual std::vector<double> Baseline() = 0;

  // These two must not allocate on a GPU or wait for it. Gradients() may be recorded once in a CUDA graph and replayed.
  virtual void StartRound(int32_t /*round*/) const {}
  virtual void Gradients(const double* margins, Gradient* gradients) const = 0;

  // These two may allocate and wait.
  virtual void BeforeRound(const double* /*margins*/) {}
  virtual void AfterRound(const double* /*margins*/) {}

  // Whether BeforeRound() computes the gradients, so that one object cannot serve several arrays of margins.
  virtual bool KeepsGradients() const { return false; }

  // Whether BeforeRound() and AfterRound() want each row's margins from a bag that has not trained on it.
  virtual bool WantsOutOfBag() const { return false; }

  // Null if the leaves keep their Newton steps. The arguments are the most rows and nodes in one round's trees.
  virtual std::unique_ptr<LeafFitter> MakeLeafFitter(int64_t /*rows*/, int64_t /*nodes*/) const { return nullptr; }

  // Whether it has a LeafFitter or a SplitTally. Its trees then cannot grow abreast with another model's.
  virtual bool FollowsTrees() const { return WantedSplitTally() != nullptr; }

  // Where the grower should report each round's splits, or null.
  virtual SplitTally* WantedSplitTally() const { return nullptr; }

  // The `max_step` to use if the caller sets none.
  virtual double StepLimit() const { return kInfinity; }

  // Values that the model stores for each round besides its trees, such as thresholds or a scale. It must not wait for
  // a GPU.
  virtual std::vector<double> Parameters() const { return {}; }

  // Any other fitted values, read once after the last round.
  virtual std::vector<double> State() const { return {}; }
};

// The distribution of the response given the margin. It decides what the deviance and other metrics compute.
enum class Distribution : uint8_t {
  kNormal,
  kQuantile,
  kClasses,
  kTweedie,
  kOrdinal,
  kCox,
  kFailureTime,
  kNormalWithSpread,
  kNegativeBinomial
};

using ObjectiveMaker = std::unique_ptr<Objective>(const Context& context, const Targets& targets,
                                                  const ObjectiveOptions& options);

// The maker of an objective whose constructor takes the same three arguments.
template <class T>
std::unique_ptr<Objective> Make(const Context& context, const Targets& targets, const ObjectiveOptions& options) {
  return std::make_unique<T>(context, targets, options);
}

// Define one at namespace scope in an objective's own file, and the functions below find the objective by its name.
struct ObjectiveRegistration {
  ObjectiveRegistration(const char* name, ObjectiveMaker* make, Link link, Distribution distribution);
};

// `targets` must outlive the result.
std::unique_ptr<Objective> MakeObjective(const Context& context, const std::string& name, const Targets& targets,
                                         const ObjectiveOptions& options);

// In alphabetical order.
std::vector<std::string> ObjectiveNames();

Link LinkOf(const std::string& objective);
Distribution DistributionOf(const std::string& objective);

}  // namespace hb
