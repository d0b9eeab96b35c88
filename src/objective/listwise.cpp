// Ranking losses that use new random draws in each round.
#include "objective/objective.h"
#include "runtime/collective.h"
#include "runtime/random.h"
#include "runtime/team.h"

namespace hb {
namespace {

// The round number is kept in device memory, because a CUDA graph cannot take it as an argument.
class RandomRanking : public Objective {
 public:
  RandomRanking(const Context& context, const Targets& targets, const ObjectiveOptions& options)
      : context_(context),
        targets_(targets.View()),
        cache_(targets.RequireQueries()),
        seed_(options.seed),
        first_row_(RowsBefore(context, targets_.rows)),
        round_(context, 1) {}

  std::vector<double> Baseline() override { return {0}; }

  void StartRound(int32_t round) const override {
    int32_t* to = round_.data();
    ForEach(context_, 1, [=] HB_HOST_DEVICE(int64_t /*item*/) { *to = round; });
  }

 protected:
  Context context_;
  TargetView targets_;
  const QueryCache& cache_;
  uint64_t seed_;
  int64_t first_row_;
  Buffer<int32_t> round_;
};

// XE-NDCG (Bruch, 2021): the cross-entropy between the softmax of the scores and a target distribution that is
// proportional to 2^relevance minus a uniform draw. A row's gain counts by its share of the query's weight.
class XeNdcg final : public RandomRanking {
 public:
  using RandomRanking::RandomRanking;

  void Gradients(const double* margins, Gradient* gradients) const override {
    const TargetView y = targets_;
    const GainView gains = cache_.Gains();
    const int64_t* offsets = cache_.Groups().offsets.data();
    const uint32_t* all_rows = cache_.Groups().rows.data();
    const int32_t* round = round_.data();
    const uint64_t seed = seed_;
    const int64_t first_row = first_row_;
    const int64_t queries = cache_.Groups().count;
    ForEachTeam<Warp>(context_, queries, {0, nullptr, 8}, [=] HB_HOST_DEVICE(const Warp& team, int64_t q) {
      const uint32_t* rows = all_rows + offsets[q];
      const int64_t size = offsets[q + 1] - offsets[q];
      const auto greatest = [&](auto value_of) {
        double value = -kInfinity;
        for (int64_t i = team.Rank(); i < size; i += team.Size()) value = Max(value, value_of(rows[i]));
        return team.Reduce(value, Larger{});
      };
      // Sums values from 0 to 1 in fixed point, so that their order does not matter.
      const auto sum = [&](auto value_of) {
        const double unit = PowerOfTwo(62 - BitWidth(size));
        int64_t total = 0;
        for (int64_t i = team.Rank(); i < size; i += team.Size())
          total += static_cast<int64_t>(value_of(rows[i]) * unit);
        return static_cast<double>(team.Reduce(total)) / unit;
      };
      const double query_weight = y.QueryWeight(team, rows, size);
      const auto gain = [&](uint32_t row) {
        return query_weight > 0 ? gains[row] * (y.Weight(row) / query_weight) : 0;
      };
      const double best_gain = greatest(gain);
      const double best_score = greatest([&](uint32_t row) { return margins[row]; });
      const RandomStream random(seed, Purpose::kRanking, *round, 0);
      const auto target = [&](uint32_t row) {
        return (gain(row) + 1 - random.Uniform(first_row + row)) / (best_gain + 1);
      };
      const auto exp_score = [&](uint32_t row) { return Exp(margins[row] - best_score); };
      const double targets_total = sum(target);
      const double exp_total = sum(exp_score);
      for (int64_t i = team.Rank(); i < size; i += team.Size()) {
        const uint32_t row = rows[i];
        const double probability = exp_score(row) / exp_total;
        const double weight = size > 1 && best_gain > 0 ? query_weight : 0;
        gradients[row] = Gradient::From(weight * (probability - target(row) / targets_total),
                                        weight * Max(probability * (1 - probability), 1e-16));
      }
    });
  }
};

// YetiRank (Gulin, Kuralenok and Pavlov, 2011): rankings are drawn by adding logistic noise to the scores, and each
// pair of neighbours in one has a logistic loss, weighted by the difference in relevance and by how near the top it is.
// It has the weight of its more relevant row.
class YetiRank final : public RandomRanking {
 public:
  YetiRank(const Context& context, const Targets& targets, const ObjectiveOptions& options)
      : RandomRanking(context, targets, options),
        samples_(static_cast<int32_t>(options.Number("samples"))),
        decay_(options.Number("decay")),
        noisy_(context, targets_.rows),
        ranked_(context, targets_.rows) {}

  void Gradients(const double* margins, Gradient* gradients) const override {
    const TargetView y = targets_;
    const QueryGroups& groups = cache_.Groups();
    const int64_t* offsets = groups.offsets.data();
    const uint32_t* all_ranked = ranked_.data();
    double* noisy = noisy_.data();
    const int32_t* round = round_.data();
    const uint64_t seed = seed_;
    const int64_t first_row = first_row_;
    const int32_t samples = samples_;
    const double log_decay = Log(decay_);
    ZeroBytes(context_, gradients, y.rows * sizeof(Gradient));
    for (int32_t sample = 0; sample < samples; ++sample) {
      ForEach(context_, y.rows, [=] HB_HOST_DEVICE(int64_t row) {
        const double u = RandomStream(seed, Purpose::kRanking, *round, sample).Uniform(first_row + row);
        noisy[row] = margins[row] + Log(u / (1 - u));
      });
      SortWithinQueries(context_, groups, noisy, ranked_.data());
      ForEachTeam<Warp>(context_, groups.count, {0, nullptr, 8}, [=] HB_HOST_DEVICE(const Warp& team, int64_t q) {
        const uint32_t* ranked = all_ranked + offsets[q];
        const int64_t size = offsets[q + 1] - offsets[q];
        for (int64_t rank = team.Rank(); rank < size; rank += team.Size()) {
          const uint32_t row = ranked[rank];
          for (int64_t other = rank == 0 ? 1 : rank - 1; other < Min(rank + 2, size); other += 2) {
            const double lead = y.labels[row] - y.labels[ranked[other]];
            if (lead == 0) continue;
            const double weight = y.Weight(lead > 0 ? row : ranked[other]) * std::fabs(lead) *
                                  Exp(log_decay * static_cast<double>(Min(rank, other))) / samples;
            const double p = Sigmoid(margins[row] - margins[ranked[other]]);
            gradients[row] = Gradient::From(gradients[row].first + weight * (lead > 0 ? p - 1 : p),
                                            gradients[row].second + weight * Max(p * (1 - p), 1e-16));
          }
        }
      });
    }
  }

 private:
  int32_t samples_;  // Rankings drawn in each round.
  double decay_;     // A pair's weight is multiplied by this for each rank that it lies further down.
  Buffer<double> noisy_;
  Buffer<uint32_t> ranked_;
};

const ObjectiveRegistration kXeNdcg("xendcg", Make<XeNdcg>, Link::kIdentity, Distribution::kNormal);
const ObjectiveRegistration kYetiRank("yetirank", Make<YetiRank>, Link::kIdentity, Distribution::kNormal);

}  // namespace
}  // namespace hb
