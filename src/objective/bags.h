// Bagging: several models that each leave out some of the rows, and whose margins are averaged.
#pragma once

#include "objective/objective.h"

namespace hb {

// An objective whose outputs are those of `bags` copies of the objective `name`, one copy after another. A copy's
// gradients are zero for the rows that its bag leaves out. The copies share their baseline and their parameters, which
// are fitted to the mean margins.
std::unique_ptr<Objective> MakeBagged(const Context& context, const std::string& name, const Targets& targets,
                                      const ObjectiveOptions& options, int32_t bags, const int32_t* units);

}  // namespace hb
