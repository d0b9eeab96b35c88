// Losses for a numeric response.
#include "objective/objective.h"
#include "runtime/exact_sum.h"
#include "runtime/for_each.h"
#include "stats/summaries.h"

namespace hb {
namespace {

class Squared final : public Objective {
 public:
  Squared(const Context& context, const Targets& targets) : context_(context), targets_(targets.View()) {}

  // The second step removes the rounding of the first, so that a constant response leaves no gradient.
  std::vector<double> Baseline() const override {
    const TargetView y = targets_;
    const double total_weight = TotalWeight(context_, y.weights, y.rows);
    double mean = 0;
    for (int step = 0; step < 2; ++step) {
      const auto residual = [=] HB_HOST_DEVICE(int64_t row) {
        return y.Weight(row) * (y.labels[row] - (mean + y.Offset(row)));
      };
      mean += Sum(context_, y.rows, residual) / total_weight;
    }
    return {mean};
  }

  void Gradients(const double* margins, Gradient* gradients) const override {
    const TargetView y = targets_;
    ForEach(context_, y.rows, [=] HB_HOST_DEVICE(int64_t row) {
      gradients[row] = Gradient::From(y.Weight(row) * (margins[row] - y.labels[row]), y.Weight(row));
    });
  }

 private:
  Context context_;
  TargetView targets_;
};

}  // namespace

std::unique_ptr<Objective> MakeSquared(const Context& context, const Targets& targets,
                                       const ObjectiveOptions& /*options*/) {
  return std::make_unique<Squared>(context, targets);
}

}  // namespace hb
