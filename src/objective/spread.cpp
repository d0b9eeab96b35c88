// Objectives that fit a mean in their first output, and the spread about it in their second.
//
// The training residuals shrink as the mean overfits, so the spread is fitted to each row's residual in a bag that
// leaves the row out. The spread's own trees can overfit too. So how it varies between rows is learnt at a pace, which
// falls while its trees fail on the rows that they leave out. Its overall level is always learnt in full.
#include "model/predictive.h"
#include "objective/objective.h"
#include "runtime/exact_sum.h"
#include "runtime/for_each.h"
#include "stats/summaries.h"

namespace hb {
namespace {

// What multiplies the pace after a round that helped, and after one that did not. At the least pace the trees change
// almost nothing, but still show whether they would help.
constexpr double kQuickening = 1.1;
constexpr double kSlowing = 0.8;
constexpr double kLeastPace = 1e-3;

// The derivatives of a row's loss.
struct Slopes {
  double first;
  double second;
};

// The second derivatives in the spread are partly observed and partly expected, so that no row makes a step long.
struct Normal {
  static constexpr const char* kMeanObjective = "squared";
  static constexpr double kStepLimit = kInfinity;

  static double StartingSpread(double mean_square) { return Log(Max(mean_square, 1e-200)) / 2; }
  HB_INLINE static double Mean(double margin) { return margin; }

  // Weighting by the precision would neglect the rows of large spread, whose errors matter most. So the weight is the
  // square root of that, relative to a `typical` spread.
  HB_INLINE static Slopes InMean(double y, double margin, double spread, double typical) {
    const double weight = Exp(Clamp(typical - spread, -3.0, 3.0));
    return {weight * (margin - y), weight};
  }

  HB_INLINE static Slopes InSpread(double y, double margin, double spread) {
    const double z = Clamp(NormalResponse{margin, spread}.Standardised(y), -1e6, 1e6);
    return {1 - z * z, 1 + z * z};
  }
};

struct NegativeBinomial {
  static constexpr const char* kMeanObjective = "poisson";
  static constexpr double kStepLimit = kLongestLogStep;

  static double StartingSpread(double /*mean_square*/) { return 0; }
  HB_INLINE static double Mean(double margin) { return Exp(margin); }

  HB_INLINE static Slopes InMean(double y, double margin, double spread, double /*typical*/) {
    const CountResponse count = CountResponse::OfMargins(margin, spread);
    const double share = count.size / (count.size + count.mean);
    return {share * (count.mean - y), share * count.mean * ((count.size + y) / (count.size + count.mean) + 1) / 2};
  }

  HB_INLINE static Slopes InSpread(double y, double margin, double spread) {
    const auto [mean, size] = CountResponse::OfMargins(margin, spread);
    const double sum = size + mean;
    const double score = size * (DigammaBeyondLog(size + y) - DigammaBeyondLog(size) +
                                 LogBeyondTangent((size + y) / sum, (y - mean) / sum));
    // Counts that vary no more than Poisson's would raise the size without end. This pulls it back when it is so large
    // that it no longer matters.
    const double restraint = kRestraint * Max(spread - Log(kAmpleSize * Max(mean, 1.0)), 0.0);
    const double information = mean / sum * (mean / sum) * size / (2 * size + 2);
    return {restraint - score, information + score * score / 2 + kRestraint};
  }

 private:
  static constexpr double kAmpleSize = 100;
  static constexpr double kRestraint = 1e-3;
};

// What the gradients of one round need of all the rows.
struct Progress {
  double pace;
  double typical_spread;
  double level_step;  // Newton's step for the spread of all rows at once.
};

template <class Family>
class MeanAndSpread final : public Objective {
 public:
  MeanAndSpread(const Context& context, const Targets& targets, const ObjectiveOptions& options)
      : context_(context),
        targets_(targets),
        progress_{options.parameters.empty() ? 1 : options.parameters[0], 0, 0},
        device_progress_(context, &progress_, 1),
        before_(context, 2 * targets.View().rows, Place::kDeviceIfRoom),
        slopes_(context, targets.View().rows, Place::kDeviceIfRoom) {}

  std::vector<double> Baseline() override {
    ObjectiveOptions of_mean;
    of_mean.SetNumbers("power", {1});
    const double mean = MakeObjective(context_, Family::kMeanObjective, targets_, of_mean)->Baseline()[0];
    const TargetView y = targets_.View();
    const auto square = [=] HB_HOST_DEVICE(int64_t row) {
      const double error = y.labels[row] - Family::Mean(mean + y.Offset(row));
      return error * error;
    };
    double spread = Family::StartingSpread(Sum(context_, y.rows, square, y.weights) / targets_.TotalWeight(context_));
    double* margins = before_.data();
    for (int i = 0; i < kBaselineSteps; ++i) {
      ForEach(context_, 2 * y.rows, [=] HB_HOST_DEVICE(int64_t at) {
        margins[at] = (at < y.rows ? mean : spread) + y.Offset(at % y.rows, at / y.rows);
      });
      const double step = LevelStep();
      if (!(std::fabs(step) > 1e-6)) break;
      spread += step;
    }
    return {mean, spread};
  }

  bool WantsOutOfBag() const override { return true; }

  void BeforeRound(const double* margins) override {
    const TargetView y = targets_.View();
    double* before = before_.data();
    ForEach(context_, 2 * y.rows, [=] HB_HOST_DEVICE(int64_t at) { before[at] = margins[at]; });
    progress_.typical_spread = Mean(context_, before + y.rows, y.rows, y.weights);
    progress_.level_step = LevelStep();
    device_progress_.Upload(&progress_);
  }

  void Gradients(const double* margins, Gradient* gradients) const override {
    const TargetView y = targets_.View();
    const double* out_of_bag = before_.data();
    const Progress* progress = device_progress_.data();
    const auto differentiate = [=] HB_HOST_DEVICE(int64_t row) {
      const double spread = margins[y.rows + row];
      const double weight = y.Weight(row);
      // In a bag, a row's own spread would reflect its own residual, and so give less weight to the rows that fit
      // worst.
      const Slopes in_mean =
          Family::InMean(y.labels[row], margins[row], out_of_bag[y.rows + row], progress->typical_spread);
      gradients[row] = Gradient::From(weight * in_mean.first, weight * in_mean.second);
      const Slopes in_spread = Family::InSpread(y.labels[row], out_of_bag[row], spread);
      const double of_level = -progress->level_step * in_spread.second;
      const double paced = of_level + progress->pace * (in_spread.first - of_level);
      gradients[y.rows + row] = Gradient::From(weight * paced, weight * in_spread.second);
    };
    ForEach(context_, y.rows, differentiate, 1024);
  }

  void AfterRound(const double* margins) override {
    const TargetView y = targets_.View();
    const double* before = before_.data() + y.rows;
    const Slopes* slopes = slopes_.data();
    const double level_step = progress_.level_step;
    // To first order, and apart from the level.
    const auto change_in_loss = [=] HB_HOST_DEVICE(int64_t row) {
      return (slopes[row].first + level_step * slopes[row].second) * (margins[y.rows + row] - before[row]);
    };
    const bool has_helped = Sum(context_, y.rows, change_in_loss, y.weights) < 0;
    progress_.pace = Clamp(progress_.pace * (has_helped ? kQuickening : kSlowing), +kLeastPace, 1.0);
  }

  std::vector<double> Parameters() const override { return {progress_.pace}; }
  double StepLimit() const override { return Family::kStepLimit; }

  // At the margins in `before_`. It also fills `slopes_`.
  double LevelStep() const {
    const TargetView y = targets_.View();
    const double* margins = before_.data();
    Slopes* slopes = slopes_.data();
    const auto differentiate = [=] HB_HOST_DEVICE(int64_t row) {
      slopes[row] = Family::InSpread(y.labels[row], margins[row], margins[y.rows + row]);
    };
    ForEach(context_, y.rows, differentiate, 1024);
    const double first = Sum(
        context_, y.rows, [=] HB_HOST_DEVICE(int64_t row) { return slopes[row].first; }, y.weights);
    const double second = Sum(
        context_, y.rows, [=] HB_HOST_DEVICE(int64_t row) { return slopes[row].second; }, y.weights);
    return Clamp(-first / second, -1.0, 1.0);
  }

 private:
  Context context_;
  const Targets& targets_;
  Progress progress_;
  Buffer<Progress> device_progress_;
  Buffer<double> before_;  // Each row's margins out of bag, before this round.
  Buffer<Slopes> slopes_;  // In the spread, at those.
};

const ObjectiveRegistration kNormal("normal", Make<MeanAndSpread<Normal>>, Link::kFirst,
                                    Distribution::kNormalWithSpread);
const ObjectiveRegistration kNegbin("negbin", Make<MeanAndSpread<NegativeBinomial>>, Link::kLogOfFirst,
                                    Distribution::kNegativeBinomial);

}  // namespace
}  // namespace hb
