#include "train/linear_terms.h"

#include "model/margins.h"
#include "runtime/interrupt.h"
#include "stats/cholesky.h"

namespace hb {
namespace {

constexpr int kMostSteps = 50;

// Steps end once no slope changes by this share of the largest.
constexpr double kTolerance = 1e-6;

// Ridge penalties, in typical rows. They keep the coefficients finite where classes are separable, and give a linear
// column whatever it shares with the controls.
constexpr double kSlopePenalty = 1e-6;
constexpr double kControlPenalty = 1e-2;

std::vector<double> NewtonStep(const LinearDesign& design, const Gradient* gradients, int64_t rows,
                               const std::vector<double>& coefficients) {
  const int64_t n = design.terms;
  std::vector<double> products(n * n);
  std::vector<double> descent(n);
  std::vector<LinearDesign::Entry> entries(design.blocks.size());
  for (int64_t row = 0; row < rows; ++row) {
    for (size_t a = 0; a < entries.size(); ++a) {
      const auto [term, value] = entries[a] = design.blocks[a][row];
      descent[term] -= value * gradients[row].first;
      const double weighted = value * gradients[row].second;
      for (size_t b = 0; b <= a; ++b) products[term * n + entries[b].term] += weighted * entries[b].value;
    }
  }
  const double typical = products[0] / static_cast<double>(rows);
  for (int64_t term = 1; term < n; ++term) {
    const double penalty =
        typical * (term <= static_cast<int64_t>(design.centres.size()) ? kSlopePenalty : kControlPenalty);
    products[term * n + term] += penalty;
    descent[term] -= penalty * coefficients[term];
  }
  return SolvePositive(std::move(products), std::move(descent));
}

// Shortens the step until it moves no margin by more than `limit`, and adds it to the margins.
void TakeStep(const LinearDesign& design, double limit, int64_t rows, std::vector<double>* step, double* margins) {
  std::vector<double> changes(rows);
  for (const auto& block : design.blocks) {
    for (int64_t row = 0; row < rows; ++row) changes[row] += (*step)[block[row].term] * block[row].value;
  }
  double divisor = 1;
  for (const double change : changes) divisor = Max(divisor, std::fabs(change) / limit);
  for (double& value : *step) value /= divisor;
  for (int64_t row = 0; row < rows; ++row) margins[row] += changes[row] / divisor;
}

}  // namespace

LinearTerms FitLinearTerms(const Context& host, const LinearInputs& inputs, const TargetArrays& arrays,
                           const std::string& objective, const ObjectiveOptions& options) {
  const int64_t rows = inputs.rows;
  const LinearDesign design(inputs);
  const Targets targets(host, arrays, options.outputs);
  const std::unique_ptr<Objective> loss = MakeObjective(host, objective, targets, options);
  const Buffer<double> margins = BaselineMargins(host, loss->Baseline(), 1, rows, arrays.offsets);
  double limit = kInfinity;
  if (LinkOf(objective) != Link::kIdentity) limit = kLongestLogStep;
  std::vector<Gradient> gradients(margins.size());
  std::vector<std::vector<double>> coefficients(options.outputs, std::vector<double>(design.terms));
  for (int number = 0; number < kMostSteps; ++number) {
    loss->BeforeRound(margins.data());
    loss->Gradients(margins.data(), gradients.data());
    bool has_converged = true;
    for (int k = 0; k < options.outputs; ++k) {
      PollInterrupt();
      std::vector<double> step = NewtonStep(design, &gradients[k * rows], rows, coefficients[k]);
      TakeStep(design, limit, rows, &step, margins.data() + k * rows);
      for (int32_t term = 0; term < design.terms; ++term) coefficients[k][term] += step[term];
      const auto largest_slope = [&](const std::vector<double>& of) {
        double largest = 0;
        for (int64_t j = 1; j <= inputs.linear; ++j) largest = Max(largest, std::fabs(of[j]));
        return largest;
      };
      has_converged = has_converged && largest_slope(step) <= kTolerance * largest_slope(coefficients[k]);
    }
    if (has_converged) break;
    if (SplitTally* tally = loss->WantedSplitTally()) tally->CountAsSignal();
    loss->AfterRound(margins.data());
  }
  LinearTerms terms{design.centres, {}};
  for (const std::vector<double>& own : coefficients) {
    for (int64_t j = 0; j < inputs.linear; ++j) terms.slopes.push_back(own[j + 1] / design.scales[j]);
  }
  if (!std::all_of(terms.slopes.begin(), terms.slopes.end(), [](double slope) { return std::isfinite(slope); }))
    Fail("The slopes of `linear` are not finite. Rescale its columns or the response.");
  return terms;
}

}  // namespace hb
