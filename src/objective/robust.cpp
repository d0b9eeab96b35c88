// Losses that grow only linearly: absolute, quantile and Huber's. Their gradients choose the splits, and each leaf is
// then fitted to its residuals.
#include "objective/objective.h"
#include "objective/quantile_leaves.h"
#include "objective/tie_windows.h"
#include "runtime/exact_sum.h"
#include "runtime/for_each.h"
#include "stats/summaries.h"

namespace hb {
namespace {

// The median absolute deviation of normal errors is 0.6745 of their standard deviation. With a threshold of 1.345 of
// that, Huber's estimate is 95% as efficient as the mean.
constexpr double kDeltaPerDeviation = 1.345 / 0.6745;
constexpr int kMostHuberSteps = 100;

// What the two kinds of loss share. Each output starts from a quantile of its response.
class Robust : public Objective {
 public:
  Robust(const Context& context, const Targets& targets, std::vector<double> probs)
      : context_(context), targets_(targets.View()), probs_(std::move(probs)), device_probs_(context, probs_) {}

  std::unique_ptr<LeafFitter> MakeLeafFitter(int64_t rows, int64_t nodes) const override {
    return std::make_unique<QuantileLeafFitter>(context_, targets_, device_probs_.data(), device_deltas_.data(), rows,
                                                nodes);
  }

  bool FollowsTrees() const override { return true; }

  int Outputs() const { return static_cast<int>(probs_.size()); }

  Buffer<double> Residuals(int output, double location, bool absolute) const {
    const TargetView y = targets_.OfOutput(output);
    Buffer<double> residuals(context_, y.rows);
    double* to = residuals.data();
    ForEach(context_, y.rows, [=] HB_HOST_DEVICE(int64_t row) {
      const double residual = y.labels[row] - (location + y.Offset(row));
      to[row] = absolute ? std::fabs(residual) : residual;
    });
    return residuals;
  }

  double QuantileOf(const Buffer<double>& values, double prob) const {
    return MiddleQuantile(context_, values.data(), targets_.weights, targets_.rows, prob);
  }

 protected:
  Context context_;
  TargetView targets_;
  std::vector<double> probs_;
  Buffer<double> device_probs_;
  Buffer<double> device_deltas_;  // Empty unless the loss is Huber's.
};

// A functor, because the host calls nvcc's lambdas through a function pointer.
struct PinballGradients {
  TargetView y;
  double prob;
  TieWindowView windows;
  const KinkShape* kink;
  const double* margins;
  Gradient* gradients;

  HB_INLINE void operator()(int64_t row) const {
    const double window = windows.WindowOf(y.labels[row] - y.Offset(row));
    const double slope = kink->Slope(margins[row] - y.labels[row], window, prob);
    gradients[row] = Gradient::From(y.Weight(row) * slope, y.Weight(row));
  }
};

class Pinball final : public Robust {
 public:
  Pinball(const Context& context, const Targets& targets, std::vector<double> probs)
      : Robust(context, targets, std::move(probs)), kink_(context, std::vector<KinkShape>{KinkShape::OfRound(0)}) {
    windows_.reserve(Outputs());
    for (int k = 0; k < Outputs(); ++k) windows_.emplace_back(context, targets_.OfOutput(k));
  }

  std::vector<double> Baseline() override {
    std::vector<double> quantiles(Outputs());
    for (int k = 0; k < Outputs(); ++k) quantiles[k] = QuantileOf(Residuals(k, 0, false), probs_[k]);
    return quantiles;
  }

  // The shape is kept in device memory, because a CUDA graph cannot take it as an argument.
  void StartRound(int32_t round) const override {
    const KinkShape shape = KinkShape::OfRound(round);
    KinkShape* to = kink_.data();
    ForEach(context_, 1, [=] HB_HOST_DEVICE(int64_t /*item*/) { *to = shape; });
  }

  void Gradients(const double* margins, Gradient* gradients) const override {
    const int64_t rows = targets_.rows;
    for (int k = 0; k < Outputs(); ++k) {
      ForEach(context_, rows,
              PinballGradients{targets_.OfOutput(k), probs_[k], windows_[k].View(), kink_.data(), margins + k * rows,
                               gradients + k * rows});
    }
  }

 private:
  std::vector<TieWindows> windows_;
  Buffer<KinkShape> kink_;
};

class Huber final : public Robust {
 public:
  Huber(const Context& context, const Targets& targets, const ObjectiveOptions& options)
      : Robust(context, targets, std::vector<double>(options.outputs, 0.5)), deltas_(options.parameters) {
    for (int k = 0; options.parameters.empty() && k < Outputs(); ++k) deltas_.push_back(DefaultDelta(k));
    device_deltas_ = {context_, deltas_};
  }

  std::vector<double> Baseline() override {
    std::vector<double> locations;
    for (int k = 0; k < Outputs(); ++k) {
      const Buffer<double> residuals = Residuals(k, 0, false);
      locations.push_back(Location(residuals.data(), QuantileOf(residuals, 0.5), deltas_[k]));
    }
    return locations;
  }

  void Gradients(const double* all_margins, Gradient* all_gradients) const override {
    for (int k = 0; k < Outputs(); ++k) {
      const TargetView y = targets_.OfOutput(k);
      const double* margins = all_margins + k * y.rows;
      Gradient* gradients = all_gradients + k * y.rows;
      const double delta = deltas_[k];
      ForEach(context_, y.rows, [=] HB_HOST_DEVICE(int64_t row) {
        gradients[row] =
            Gradient::From(y.Weight(row) * Clamp(margins[row] - y.labels[row], -delta, delta), y.Weight(row));
      });
    }
  }

  std::vector<double> Parameters() const override { return deltas_; }

  // If most responses are tied, the median deviation is 0, or only the rounding error of subtracting the offsets.
  double DefaultDelta(int output) const {
    const TargetView y = targets_.OfOutput(output);
    const Buffer<double> deviations = Residuals(output, QuantileOf(Residuals(output, 0, false), 0.5), true);
    const double offsets =
        Sum(context_, y.rows, [=] HB_HOST_DEVICE(int64_t row) { return y.Weight(row) * std::fabs(y.Offset(row)); });
    const double rounding = 0x1p-44 * offsets / TotalWeight(context_, y.weights, y.rows);
    double spread = QuantileOf(deviations, 0.5);
    if (spread <= rounding) spread = Mean(context_, deviations.data(), y.rows, y.weights);
    return spread > 0 ? kDeltaPerDeviation * spread : 1;
  }

  double Location(const double* residuals, double location, double delta) const {
    const TargetView y = targets_;
    const double total_weight = TotalWeight(context_, y.weights, y.rows);
    for (int i = 0; i < kMostHuberSteps; ++i) {
      const double clipped_sum = Sum(context_, y.rows, [=] HB_HOST_DEVICE(int64_t row) {
        return y.Weight(row) * Clamp(residuals[row] - location, -delta, delta);
      });
      location += clipped_sum / total_weight;
      if (std::fabs(clipped_sum / total_weight) <= 1e-9 * delta) break;
    }
    return location;
  }

 private:
  std::vector<double> deltas_;
};

std::unique_ptr<Objective> MakeAbsolute(const Context& context, const Targets& targets,
                                        const ObjectiveOptions& options) {
  return std::make_unique<Pinball>(context, targets, std::vector<double>(options.outputs, 0.5));
}

std::unique_ptr<Objective> MakeQuantile(const Context& context, const Targets& targets,
                                        const ObjectiveOptions& options) {
  return std::make_unique<Pinball>(context, targets, options.Numbers("probs"));
}

const ObjectiveRegistration kAbsolute("absolute", MakeAbsolute, Link::kIdentity, Distribution::kQuantile);
const ObjectiveRegistration kQuantile("quantile", MakeQuantile, Link::kSorted, Distribution::kQuantile);
const ObjectiveRegistration kHuber("huber", Make<Huber>, Link::kIdentity, Distribution::kNormal);

}  // namespace
}  // namespace hb
