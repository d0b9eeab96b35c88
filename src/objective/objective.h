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

  // It neither allocates on a GPU nor waits for it.
  virtual void Gradients(const double* margins, Gradient* gradients) const = 0;
};

// `targets` must outlive the result.
std::unique_ptr<Objective> MakeObjective(const Context& context, const std::string& name, const Targets& targets,
                                         int outputs);

std::unique_ptr<Objective> MakeSquared(const Context& context, const Targets& targets, int outputs);
std::unique_ptr<Objective> MakeLogistic(const Context& context, const Targets& targets, int outputs);
std::unique_ptr<Objective> MakeSoftmax(const Context& context, const Targets& targets, int outputs);
std::unique_ptr<Objective> MakeLambdaRank(const Context& context, const Targets& targets, int outputs);

enum class Link : uint8_t { kIdentity, kLogit, kSoftmax };

Link LinkOf(const std::string& objective);

}  // namespace hb
