// The slopes of linear terms, which are fitted before the trees by Newton's method, as in a GLM.
#pragma once

#include "objective/objective.h"
#include "train/linear_design.h"

namespace hb {

// A row's term is slope * (value - centre).
struct LinearTerms {
  std::vector<double> centres;
  std::vector<double> slopes;  // Output by output.
};

// The objective must have a smooth loss.
LinearTerms FitLinearTerms(const Context& host, const LinearInputs& inputs, const TargetArrays& arrays,
                           const std::string& objective, const ObjectiveOptions& options);

}  // namespace hb
