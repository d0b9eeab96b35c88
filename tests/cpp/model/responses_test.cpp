#include "model/forecast.h"
#include "model/link.h"
#include "model/ordinal.h"
#include "runtime/error.h"
#include "support.h"

namespace hb {
namespace {

HB_DEVICE_SUITE(InverseLink);

std::vector<double> Invert(const Context& context, const ResponseScale& scale, const std::vector<double>& margins,
                           int outputs) {
  const int64_t rows = static_cast<int64_t>(margins.size()) / outputs;
  const Buffer<double> on_device(context, margins);
  std::vector<double> out(rows * scale.Columns(outputs));
  InvertLink(context, scale, on_device.data(), rows, outputs, out.data());
  return out;
}

void ExpectClose(const std::vector<double>& found, const std::vector<double>& expected) {
  ASSERT_EQ(found.size(), expected.size());
  for (size_t i = 0; i < found.size(); ++i) EXPECT_NEAR(found[i], expected[i], 1e-12 * std::fabs(expected[i])) << i;
}

TEST_P(InverseLink, GivesProbabilitiesAndMeans) {
  // By hand: odds of 3 are a probability of 3/4, and softmax normalises exp(margin).
  ExpectClose(Invert(context, {Link::kLogit, {}, {}}, {0, std::log(3.0)}, 1), {0.5, 0.75});
  ExpectClose(Invert(context, {Link::kLog, {}, {}}, {0, std::log(3.0)}, 1), {1, 3});
  ExpectClose(Invert(context, {Link::kSoftmax, {}, {}}, {0, std::log(2.0), std::log(5.0)}, 3), {0.125, 0.25, 0.625});
}

TEST_P(InverseLink, SortsQuantilesIntoTheOrderOfTheirProbabilities) {
  const std::vector<double> margins = {1, 60, 3, 40, 2, 50};
  EXPECT_EQ(Invert(context, {Link::kSorted, {}, {0.1, 0.5, 0.9}}, margins, 3),
            (std::vector<double>{1, 40, 2, 50, 3, 60}));
  EXPECT_EQ(Invert(context, {Link::kSorted, {}, {0.9, 0.1, 0.5}}, margins, 3),
            (std::vector<double>{3, 60, 1, 40, 2, 50}));
  EXPECT_THROW(Invert(context, {Link::kSorted, {}, {0.1, 0.9}}, margins, 3), Error);
}

TEST_P(InverseLink, GivesOrdinalProbabilitiesColumnByColumn) {
  // By hand: the cumulative odds are 1/3 and 3 at a margin of 0, and 1/9 and 1 at a margin of log(3).
  const double log3 = std::log(3.0);
  ExpectClose(Invert(context, {Link::kOrdinal, {-log3, log3}, {}}, {0, log3}, 1), {0.25, 0.1, 0.5, 0.4, 0.25, 0.5});
  EXPECT_THROW(Invert(context, {Link::kOrdinal, {}, {}}, {0}, 1), Error);
}

TEST(OrdinalLogProbabilities, StayPreciseInTheTails) {
  // Far out the logistic distribution function is exp(x), so the middle class has exp(-margin) * (e - 1 / e).
  const std::vector<double> margins = {1000, 1000, 100};
  std::vector<int32_t> classes = {1, 2, 3};
  std::vector<double> found(3);
  OrdinalLogProbabilities({-1, 1}, margins.data(), classes.data(), 3, found.data());
  ExpectClose(found, {-1001, -1000 + std::log(2 * std::sinh(1.0)), -std::exp(-99.0)});
  classes[2] = 4;
  EXPECT_THROW(OrdinalLogProbabilities({-1, 1}, margins.data(), classes.data(), 3, found.data()), Error);
}

std::vector<double> Foretell(const ResponseModel& model, Quantity quantity, const std::vector<double>& at,
                             const std::vector<double>& margins) {
  const Forecast forecast(model, quantity, at);
  std::vector<double> found(forecast.Columns());
  forecast.OfRow(margins.data(), 1, 0, found.data(), 1);
  return found;
}

TEST(Survival, FollowsTheCLibraryForFailureTimes) {
  const double margin = 1;
  const double scale = 2;
  for (const double z : {-kInfinity, -30.0, -3.5, -1.0, 0.0, 2.9, 3.1, 5.0, 30.0, kInfinity}) {
    const auto survival = [&](const char* name) {
      const ResponseModel model = ResponseModel::Named(name, 1, scale, {});
      return Foretell(model, Quantity::kSurvival, {std::exp(margin + scale * z)}, {margin})[0];
    };
    ExpectClose({survival("lognormal"), survival("loglogistic"), survival("weibull")},
                {std::erfc(z / std::sqrt(2.0)) / 2, 1 / (1 + std::exp(z)), std::exp(-std::exp(z))});
  }
}

TEST(Survival, StepsDownAtEachEventOfACoxModel) {
  // By hand: baseline survival is 1/2 from time 2 and 1/4 from time 5, and twice the risk squares it.
  BaselineHazards hazards;
  hazards.times = {2, 5};
  hazards.cumulative = {std::log(2.0), std::log(4.0)};
  hazards.strata = {0, 0};
  const ResponseModel model = ResponseModel::Named("cox", 1, kMissing, hazards);
  const std::vector<double> times = {0, 1.9, 2, 4, kInfinity};
  ExpectClose(Foretell(model, Quantity::kSurvival, times, {0}), {1, 1, 0.5, 0.5, 0.25});
  ExpectClose(Foretell(model, Quantity::kSurvival, times, {std::log(2.0)}), {1, 1, 0.25, 0.25, 0.0625});
  ExpectClose(Foretell(model, Quantity::kSurvival, times, {800}), {1, 1, 0, 0, 0});
}

TEST(Quantiles, OfAGammaWithUnitDispersionAreExponential) {
  const ResponseModel model = ResponseModel::Named("gamma", 1, 1, {});
  ExpectClose(Foretell(model, Quantity::kQuantiles, {0.1, 0.99}, {std::log(3.0)}),
              {-3 * std::log(0.9), -3 * std::log(0.01)});
}

}  // namespace
}  // namespace hb
