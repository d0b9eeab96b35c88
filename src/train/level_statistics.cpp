#include "train/level_statistics.h"

#include "data/derivation.h"

namespace hb {
namespace {

// A mean is shrunk as if its level also had this many average rows.
constexpr double kPriorRows = 5;

struct Totals {
  double gradient = 0;
  double hessian = 0;
  double rows = 0;

  void Add(const Totals& other) {
    gradient += other.gradient;
    hessian += other.hessian;
    rows += other.rows;
  }
};

Totals SeenBy(int32_t learner, const std::vector<Totals>& by_part, const Residuals& residuals) {
  Totals seen;
  for (int32_t part = 1; part <= residuals.parts; ++part) {
    if (residuals.MayLearn(learner, part)) seen.Add(by_part[part]);
  }
  return seen;
}

}  // namespace

LevelStatistics::LevelStatistics(const Residuals& residuals, const double* levels, int32_t factors)
    : residuals_(residuals) {
  std::vector<std::pair<double, int64_t>> sorted(residuals.rows);
  for (int64_t row = 0; row < residuals.rows; ++row) {
    sorted[row].second = row;
    for (int32_t k = 0; k < factors; ++k)
      sorted[row].first = NextKey(sorted[row].first, levels[k * residuals.rows + row]);
  }
  std::sort(sorted.begin(), sorted.end());
  for (auto begin = sorted.begin(), end = begin; begin != sorted.end(); begin = end) {
    end = std::find_if(begin, sorted.end(), [&](const auto& row) { return row.first != begin->first; });
    if (std::all_of(begin, end, [&](const auto& row) { return residuals.part_of_row[row.second] == 0; })) continue;
    keys_.push_back(begin->first);
    starts_.push_back(rows_.size());
    for (auto row = begin; row != end; ++row) rows_.push_back(row->second);
  }
  starts_.push_back(rows_.size());
}

Learnt LevelStatistics::Counts() const {
  Learnt learnt{keys_, std::vector<double>(residuals_.rows)};
  const auto trained = [&](size_t at) { return residuals_.part_of_row[rows_[at]] > 0 ? 1.0 : 0.0; };
  for (size_t key = 0; key < keys_.size(); ++key) {
    double count = 0;
    for (size_t at = starts_[key]; at < starts_[key + 1]; ++at) count += trained(at);
    for (size_t at = starts_[key]; at < starts_[key + 1]; ++at) learnt.values[rows_[at]] = count - trained(at);
    learnt.constants.push_back(count);
  }
  return learnt;
}

Learnt LevelStatistics::Means(int32_t output) const {
  const Gradient* gradients = residuals_.gradients.data() + output * residuals_.rows;
  std::vector<Totals> by_part(residuals_.parts + 1);
  const auto add_up = [&](size_t begin, size_t end) {
    std::fill(by_part.begin(), by_part.end(), Totals{});
    for (size_t at = begin; at < end; ++at)
      by_part[residuals_.part_of_row[rows_[at]]].Add({gradients[rows_[at]].first, gradients[rows_[at]].second, 1});
  };
  add_up(0, rows_.size());
  const Totals all = SeenBy(0, by_part, residuals_);
  const double prior = Max(kPriorRows * all.hessian / Max(all.rows, 1.0), kLeastHessian);
  const auto mean_for = [&](int32_t part) {
    const Totals seen = SeenBy(part, by_part, residuals_);
    return 0 - seen.gradient / (seen.hessian + prior);
  };

  Learnt learnt{keys_, std::vector<double>(residuals_.rows)};
  for (size_t key = 0; key < keys_.size(); ++key) {
    add_up(starts_[key], starts_[key + 1]);
    for (size_t at = starts_[key]; at < starts_[key + 1]; ++at)
      learnt.values[rows_[at]] = mean_for(residuals_.part_of_row[rows_[at]]);
    learnt.constants.push_back(mean_for(0));
  }
  return learnt;
}

}  // namespace hb
