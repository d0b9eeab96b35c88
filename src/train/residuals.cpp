#include "train/residuals.h"

#include "model/margins.h"

namespace hb {

std::vector<Gradient> GradientsAtBaseline(const Context& host, const TargetArrays& arrays, const std::string& objective,
                                          const ObjectiveOptions& options) {
  const Targets targets(host, arrays, options.outputs);
  const std::unique_ptr<Objective> loss = MakeObjective(host, objective, targets, options);
  const Buffer<double> margins = BaselineMargins(host, loss->Baseline(), 1, arrays.rows, arrays.offsets);
  std::vector<Gradient> gradients(margins.size());
  loss->BeforeRound(margins.data());
  loss->StartRound(0);
  loss->Gradients(margins.data(), gradients.data());
  return gradients;
}

}  // namespace hb
