// Metrics that are a weighted mean of one loss for each row.
#include "metric/metric.h"
#include "model/link.h"
#include "model/ordinal.h"
#include "model/predictive.h"
#include "objective/failure_time.h"
#include "objective/tweedie.h"
#include "runtime/exact_sum.h"
#include "runtime/for_each.h"

namespace hb {
namespace {

using Evaluations = std::vector<Evaluation>;

HB_INLINE double BinaryLogLoss(double margin, double label) {
  const double size = std::fabs(margin);
  return Log1P(Exp(-size)) + size * (margin > 0 ? 1 - label : label);
}

HB_INLINE bool HasManyClasses(const Predictions& predictions) {
  return predictions.link == Link::kSoftmax || predictions.distribution == Distribution::kOrdinal;
}

// One row's prediction.
struct Predicted {
  const Predictions& all;
  const TargetView& y;
  int64_t row;

  HB_INLINE double Label() const { return y.labels[row]; }
  HB_INLINE double Margin(int k = 0) const { return all.margins[k * y.rows + row]; }

  HB_INLINE double Response(int k) const {
    return all.link == Link::kLogit ? Sigmoid(Margin(k)) : all.link == Link::kLog ? Exp(Margin(k)) : Margin(k);
  }

  // Calls visit(k, the logarithm of its probability) for the classes from `first` to before `end`.
  template <class Visit>
  HB_INLINE void ForClasses(int first, int end, Visit visit) const {
    if (all.distribution == Distribution::kOrdinal) {
      const ProportionalOdds model{all.parameters, all.classes};
      for (int k = first; k < end; ++k) visit(k, model.LogProbability(k, Margin()));
      return;
    }
    const Softmax softmax(all.outputs, [&](int k) { return Margin(k); });
    for (int k = first; k < end; ++k) visit(k, softmax.LogProbability(Margin(k)));
  }

  HB_INLINE int Classes() const { return all.distribution == Distribution::kOrdinal ? all.classes : all.outputs; }

  HB_INLINE double LogLoss(double label) const {
    if (!HasManyClasses(all)) return BinaryLogLoss(Margin(), label);
    double loss = 0;
    ForClasses(static_cast<int>(label), static_cast<int>(label) + 1, [&](int /*k*/, double log) { loss = -log; });
    return loss;
  }
};

// The two commonest metrics have vectorised loops, because cross-validation evaluates every row in every round.
struct BinaryLogLosses : Vectorised {
  HB_INLINE double operator()(const Predicted& at) const { return BinaryLogLoss(at.Margin(), at.Label()); }
};

struct SquaredErrors : Vectorised {
  HB_INLINE double operator()(const Predicted& at) const {
    return (at.Margin() - at.Label()) * (at.Margin() - at.Label());
  }
};

struct Scored {
  Predictions predictions;
  TargetView y;
};

template <class Loss>
struct LossOfRow : VectorisedLike<Loss> {
  const Loss& loss;
  Scored scored;

  HB_INLINE double operator()(int64_t row) const { return loss(Predicted{scored.predictions, scored.y, row}); }
};

template <class Loss>
struct LossesOfModel : VectorisedLike<Loss> {
  Loss loss;
  const Scored* scored;

  HB_INLINE Series<LossOfRow<Loss>> operator()(int64_t k) const {
    return {{{}, loss, scored[k]}, scored[k].y.rows, scored[k].y.weights};
  }
};

template <class Loss>
std::vector<double> MeanOfRows(const Context& context, const Evaluations& of, Loss loss) {
  std::vector<Scored> scored;
  int64_t longest = 0;
  for (const Evaluation& evaluation : of) {
    scored.push_back({evaluation.predictions, evaluation.targets->View()});
    const Scored& own = scored.back();
    longest = Max(longest, own.y.rows);
    for (int64_t row = 0; evaluation.losses != nullptr && row < own.y.rows; ++row)
      evaluation.losses[row] = loss(Predicted{own.predictions, own.y, row});
  }
  const Buffer<Scored> on_device(context, scored);
  std::vector<double> means =
      SumEach(context, on_device.size(), longest, LossesOfModel<Loss>{{}, loss, on_device.data()});
  for (size_t k = 0; k < of.size(); ++k) means[k] /= of[k].targets->TotalWeight(context);
  return means;
}

// The mean of loss(prediction, label, output) over rows and outputs.
template <class Loss>
std::vector<double> MeanOfOutputs(const Context& context, const Evaluations& of, Loss loss) {
  return MeanOfRows(context, of, [=] HB_HOST_DEVICE(const Predicted& at) {
    double sum = 0;
    for (int k = 0; k < at.all.outputs; ++k) sum += loss(at, at.y.Label(at.row, k), k);
    return sum / at.all.outputs;
  });
}

std::vector<double> MeanSquaredError(const Context& context, const Evaluations& of) {
  if (of[0].predictions.outputs == 1 && of[0].predictions.link == Link::kIdentity)
    return MeanOfRows(context, of, SquaredErrors{});
  return MeanOfOutputs(context, of, [] HB_HOST_DEVICE(const Predicted& at, double label, int k) {
    const double error = at.Response(k) - label;
    return error * error;
  });
}

}  // namespace

std::vector<double> RootMeanSquaredError(const Context& context, const Evaluations& of) {
  std::vector<double> errors = MeanSquaredError(context, of);
  for (double& error : errors) error = std::sqrt(error);
  return errors;
}

std::vector<double> MeanAbsoluteError(const Context& context, const Evaluations& of) {
  return MeanOfOutputs(context, of, [] HB_HOST_DEVICE(const Predicted& at, double label, int k) {
    return std::fabs(at.Response(k) - label);
  });
}

// Predicted quantiles are sorted, so each output is scored at the probability that matches its rank in the row.
std::vector<double> PinballLoss(const Context& context, const Evaluations& of) {
  return MeanOfOutputs(context, of, [] HB_HOST_DEVICE(const Predicted& at, double label, int k) {
    int rank = 0;
    for (int other = 0; at.all.link == Link::kSorted && other < at.all.outputs; ++other) {
      rank += at.Margin(other) < at.Margin(k) || (at.Margin(other) == at.Margin(k) && other < k) ? 1 : 0;
    }
    const double error = label - at.Margin(k);
    return error * (at.all.probs[rank] - (error < 0 ? 1 : 0));
  });
}

std::vector<double> LogLoss(const Context& context, const Evaluations& of) {
  if (!HasManyClasses(of[0].predictions)) return MeanOfRows(context, of, BinaryLogLosses{});
  return MeanOfRows(context, of, [] HB_HOST_DEVICE(const Predicted& at) { return at.LogLoss(at.Label()); });
}

// Ties go to the first class, which in binary classification is the negative one.
std::vector<double> ErrorRate(const Context& context, const Evaluations& of) {
  return MeanOfRows(context, of, [=] HB_HOST_DEVICE(const Predicted& at) {
    const double label = at.Label();
    if (!HasManyClasses(at.all)) return at.Margin() > 0 ? 1 - label : label;
    int likeliest = 0;
    double greatest = -kInfinity;
    const auto consider = [&](int k, double score) {
      likeliest = score > greatest ? k : likeliest;
      greatest = Max(greatest, score);
    };
    if (at.all.distribution == Distribution::kOrdinal) {
      at.ForClasses(0, at.Classes(), consider);
    } else {
      for (int k = 0; k < at.Classes(); ++k) consider(k, at.Margin(k));
    }
    return likeliest == label ? 0.0 : 1.0;
  });
}

std::vector<double> BrierScore(const Context& context, const Evaluations& of) {
  if (of[0].predictions.link == Link::kLogit) return MeanSquaredError(context, of);
  return MeanOfRows(context, of, [=] HB_HOST_DEVICE(const Predicted& at) {
    double sum = 0;
    at.ForClasses(0, at.Classes(), [&](int k, double log) {
      const double error = Exp(log) - (at.Label() == k ? 1 : 0);
      sum += error * error;
    });
    return sum;
  });
}

std::vector<double> MeanDeviance(const Context& context, const Evaluations& of) {
  if (of[0].predictions.distribution == Distribution::kNormal) return MeanSquaredError(context, of);
  if (of[0].predictions.distribution == Distribution::kTweedie) {
    return MeanOfOutputs(context, of, [] HB_HOST_DEVICE(const Predicted& at, double label, int k) {
      return TweedieDeviance(at.all.power, label, at.Margin(k));
    });
  }
  if (of[0].predictions.has_spread) {
    return MeanOfRows(context, of, [] HB_HOST_DEVICE(const Predicted& at) {
      return -2 * (at.all.distribution == Distribution::kNormalWithSpread
                       ? NormalResponse{at.Margin(0), at.Margin(1)}.LogDensity(at.Label())
                       : CountResponse::OfMargins(at.Margin(0), at.Margin(1)).LogDensity(at.Label()));
    });
  }
  if (of[0].predictions.distribution == Distribution::kFailureTime) {
    return MeanOfRows(context, of, [=] HB_HOST_DEVICE(const Predicted& at) {
      return 2 *
             TimeLikelihood{{at.all.time_distribution}, at.all.parameters[0]}.LossOf(at.y, at.row, at.Margin()).loss;
    });
  }
  return MeanOfRows(context, of, [=] HB_HOST_DEVICE(const Predicted& at) {
    const double label = at.Label();
    const bool is_proportion = !HasManyClasses(at.all) && label > 0 && label < 1;
    return 2 * (at.LogLoss(label) + (is_proportion ? label * Log(label) + (1 - label) * Log(1 - label) : 0));
  });
}

std::vector<double> PearsonDispersion(const Context& context, const Evaluations& of) {
  return MeanOfOutputs(context, of, [] HB_HOST_DEVICE(const Predicted& at, double label, int k) {
    const double error = at.Response(k) - label;
    return error == 0 ? 0 : error * error * Exp(-at.all.power * at.Margin(k));
  });
}

std::vector<double> MeanCrps(const Context& context, const Evaluations& of) {
  if (of[0].predictions.distribution == Distribution::kNormalWithSpread) {
    return MeanOfRows(context, of, [] HB_HOST_DEVICE(const Predicted& at) {
      return NormalResponse{at.Margin(0), at.Margin(1)}.Crps(at.Label());
    });
  }
  Evaluations dispersed = of;
  if (!of[0].predictions.has_spread && IsMissing(of[0].predictions.dispersion)) {
    const std::vector<double> dispersions = PearsonDispersion(context, of);
    for (size_t k = 0; k < of.size(); ++k) dispersed[k].predictions.dispersion = dispersions[k];
  }
  return MeanOfRows(context, dispersed, [] HB_HOST_DEVICE(const Predicted& at) {
    if (at.all.power == 2) return GammaResponse::WithDispersion(at.Response(0), at.all.dispersion).Crps(at.Label());
    const CountResponse count = at.all.has_spread ? CountResponse::OfMargins(at.Margin(0), at.Margin(1))
                                                  : CountResponse::WithDispersion(at.Response(0), at.all.dispersion);
    return count.Crps(at.Label());
  });
}

}  // namespace hb
