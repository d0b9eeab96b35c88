// Losses. A margin is a prediction on the link scale; arrays of margins and gradients lie output by output.
#pragma once

#include <string>

#include "objective/targets.h"

namespace hb {

// Single precision is enough, since a gradient is rounded to 20 bits before it is summed.
struct alignas(8) Gradient {
  float first;
  float second;

  template <class T>
  HB_INLINE static Gradient From(T first, T second) {
    return {static_cast<float>(first), static_cast<float>(second)};
  }

  HB_INLINE bool IsZero() const { return first == 0 && second == 0; }
};

class Objective {
 public:
  Objective() = default;
  Objective(const Objective&) = delete;
  Objective& operator=(const Objective&) = delete;
  virtual ~Objective() = default;

  // The best constant for each output, given the offsets.
  virtual std::vector<double> Baseline() const = 0;

  // These two neither allocate on a GPU nor wait for it.
  virtual void StartRound(int32_t /*round*/) const {}
  virtual void Gradients(const double* margins, Gradient* gradients) const = 0;

  // What it has fitted besides the trees.
  virtual std::vector<double> State() const { return {}; }
};

// Each objective reads those that concern it.
struct ObjectiveOptions {
  int32_t outputs = 1;
  uint64_t seed = 0;
  int64_t top = 32;      // Only pairs with a row among this many top ranks count.
  bool for_map = false;  // LambdaMART follows MAP, and not NDCG.
  int32_t samples = 10;  // Rankings drawn in each round.
  double decay = 0.85;   // Of a pair's weight, from one rank to the next.
  int32_t positions = 0;
};

// `targets` must outlive the result.
std::unique_ptr<Objective> MakeObjective(const Context& context, const std::string& name, const Targets& targets,
                                         const ObjectiveOptions& options);

using ObjectiveMaker = std::unique_ptr<Objective>(const Context& context, const Targets& targets,
                                                  const ObjectiveOptions& options);
ObjectiveMaker MakeSquared, MakeLogistic, MakeSoftmax, MakeLambdaRank, MakePairwise, MakeXeNdcg, MakeYetiRank,
    MakeClicks;

enum class Link : uint8_t { kIdentity, kLogit, kSoftmax };

Link LinkOf(const std::string& objective);

}  // namespace hb
