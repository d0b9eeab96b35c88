#include "model/forecast.h"

#include <algorithm>
#include <numeric>

#include "model/predictive.h"
#include "runtime/error.h"

namespace hb {
namespace {

using Kind = ResponseModel::Kind;

Kind KindNamed(const std::string& name) {
  const std::pair<const char*, Kind> kinds[] = {{"none", Kind::kNone},   {"normal", Kind::kNormal},
                                                {"gamma", Kind::kGamma}, {"negbin", Kind::kNegativeBinomial},
                                                {"cox", Kind::kCox},     {"poisson", Kind::kPoisson}};
  for (const auto& [own, kind] : kinds) {
    if (name == own) return kind;
  }
  return Kind::kFailureTime;
}

bool CanGive(Kind kind, Quantity quantity) {
  if (quantity == Quantity::kIncidence) return kind == Kind::kCox;
  if (quantity == Quantity::kSurvival) return kind == Kind::kCox || kind == Kind::kFailureTime;
  return kind != Kind::kNone && (quantity == Quantity::kQuantiles || kind != Kind::kCox);
}

double StandardQuantile(const ResponseModel& model, double prob) {
  if (model.kind == Kind::kGamma) return GammaResponse::WithDispersion(1, model.spread).Quantile(prob);
  return model.kind == Kind::kFailureTime ? TimeErrors{model.times}.Quantile(prob) : NormalQuantile(prob);
}

}  // namespace

ResponseModel ResponseModel::Named(const std::string& name, int64_t outputs, double spread, BaselineHazards hazards) {
  ResponseModel model{KindNamed(name), outputs, spread, {}, std::move(hazards)};
  if (model.kind == Kind::kFailureTime) model.times = TimeDistributionNamed(name);
  if (model.kind == Kind::kCox) model.hazards.Check(outputs);
  const bool fits_spread = model.kind == Kind::kNormal || model.kind == Kind::kNegativeBinomial;
  const bool suits = fits_spread ? outputs == 2 : outputs == 1 && spread >= 0 && spread < kInfinity;
  if (model.kind != Kind::kNone && model.kind != Kind::kCox && !suits)
    Fail("The model is damaged: its distribution does not suit its outputs.");
  return model;
}

Forecast::Forecast(const ResponseModel& model, Quantity quantity, std::vector<double> at)
    : model_(model), quantity_(quantity), at_(std::move(at)), rising_(at_.size()) {
  if (!CanGive(model.kind, quantity)) Fail("The model cannot give that kind of prediction.");
  for (const double point : at_) {
    if (quantity != Quantity::kQuantiles) {
      if (!(point >= 0)) Fail("A time must be from 0 up.");
    } else {
      if (!(point > 0 && point < 1)) Fail("A quantile's probability must be between 0 and 1.");
      standard_.push_back(StandardQuantile(model, point));
    }
  }
  std::iota(rising_.begin(), rising_.end(), 0);
  std::stable_sort(rising_.begin(), rising_.end(), [&](int64_t a, int64_t b) { return at_[a] < at_[b]; });
}

int64_t Forecast::Columns() const {
  if (quantity_ == Quantity::kParameters) return 2;
  return static_cast<int64_t>(at_.size()) * (quantity_ == Quantity::kIncidence ? model_.outputs : 1);
}

void Forecast::OfRow(const double* margins, int64_t margin_stride, int32_t stratum, double* out,
                     int64_t out_stride) const {
  bool is_known = stratum >= 0;
  for (int64_t k = 0; k < model_.outputs; ++k) is_known = is_known && !IsMissing(margins[k * margin_stride]);
  if (!is_known || model_.kind != Kind::kCox) {
    for (int64_t k = 0; k < Columns(); ++k)
      out[k * out_stride] = is_known ? ValueAt(k, margins, margin_stride) : kMissing;
    return;
  }
  const CoxCurves curves(model_.hazards, stratum, margins, model_.outputs, margin_stride);
  if (quantity_ == Quantity::kIncidence) return curves.Incidence(at_, rising_, out, out_stride);
  for (int64_t k = 0; k < Columns(); ++k)
    out[k * out_stride] = quantity_ == Quantity::kSurvival ? curves.Survival(at_[k]) : curves.Quantile(at_[k]);
}

double Forecast::ValueAt(int64_t column, const double* margins, int64_t stride) const {
  const double margin = margins[0];
  const bool is_quantile = quantity_ == Quantity::kQuantiles;
  if (quantity_ == Quantity::kSurvival) {
    const double z = (Log(at_[column]) - margin) / model_.spread;
    return IsMissing(z) ? z : Exp(TimeErrors{model_.times}.LogAbove(z));
  }
  if (model_.kind == Kind::kNormal) {
    const NormalResponse normal{margin, margins[stride]};
    return is_quantile ? margin + normal.Sd() * standard_[column] : column == 0 ? margin : normal.Sd();
  }
  if (model_.kind == Kind::kNegativeBinomial) {
    const CountResponse count = CountResponse::OfMargins(margin, margins[stride]);
    return is_quantile ? count.Quantile(at_[column]) : column == 0 ? count.mean : count.size;
  }
  if (!is_quantile) return column == 1 ? model_.spread : model_.kind == Kind::kFailureTime ? margin : Exp(margin);
  if (model_.kind == Kind::kPoisson)
    return CountResponse::WithDispersion(Exp(margin), model_.spread).Quantile(at_[column]);
  return model_.kind == Kind::kGamma ? Exp(margin) * standard_[column]
                                     : Exp(margin + model_.spread * standard_[column]);
}

}  // namespace hb
