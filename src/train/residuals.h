// What derived predictors learn from: the gradients of a model that has no trees yet. This serves every objective.
#pragma once

#include "objective/objective.h"

namespace hb {

// On the host. The training rows are divided into parts, and a row's statistics come from other parts only, so that
// they say nothing of its own response.
struct Residuals {
  int64_t rows = 0;
  std::vector<Gradient> gradients;   // Output by output.
  std::vector<int32_t> part_of_row;  // From 1. A row of part 0 is not trained on, and is treated like a new row.
  int32_t parts = 0;
  bool are_in_time_order = false;

  int32_t Outputs() const { return static_cast<int32_t>(static_cast<int64_t>(gradients.size()) / rows); }

  // Whether the rows of part `learner` may use the responses of part `teacher`.
  bool MayLearn(int32_t learner, int32_t teacher) const {
    return teacher > 0 && teacher != learner && (learner == 0 || !are_in_time_order || teacher < learner);
  }
};

std::vector<Gradient> GradientsAtBaseline(const Context& host, const TargetArrays& arrays, const std::string& objective,
                                          const ObjectiveOptions& options);

}  // namespace hb
