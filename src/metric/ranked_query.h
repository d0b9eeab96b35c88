// Metrics of the order within one query. Averaging over the orders of tied scores follows McSherry and Najork (2008).
#pragma once

#include "ranking/query_cache.h"
#include "runtime/long_task.h"
#include "runtime/team.h"

namespace hb {

struct RankedQuery {
  const uint32_t* rows;
  int64_t size;   // The number of rows retrieved.
  int64_t ranks;  // The number of ranks within the cut-off.
  const double* scores;
  GainView gains;
  bool average_ties;

  HB_INLINE double Gain(int64_t rank) const { return gains[rows[rank]]; }

  // One past the last rank that is tied with `rank`. Without `average_ties`, nothing is tied.
  HB_INLINE int64_t EndOfTie(int64_t rank) const {
    int64_t end = rank + 1;
    while (average_ties && end < size && scores[rows[end]] == scores[rows[rank]]) ++end;
    return end;
  }

  HB_INLINE double RelevantIn(int64_t begin, int64_t end) const {
    int64_t count = 0;
    for (int64_t rank = begin; rank < end; ++rank) count += gains.relevance[rows[rank]] > 0 ? 1 : 0;
    return static_cast<double>(count);
  }

  // In expectation, each rank within a tie has the tie's mean gain.
  template <class Discount>
  HB_INLINE double DiscountedGain(Discount discount) const {
    double dcg = 0;
    for (int64_t begin = 0, end = 0; begin < ranks; begin = end) {
      end = EndOfTie(begin);
      // Measuring from the first gain makes the mean of equal gains exact, so a perfect order scores exactly 1.
      const double first = Gain(begin);
      double excess = 0;
      for (int64_t rank = begin + 1; rank < end; ++rank) excess += Gain(rank) - first;
      const double mean = first + excess / static_cast<double>(end - begin);
      for (int64_t rank = begin; rank < Min(end, ranks); ++rank) dcg += mean * discount(rank);
    }
    return dcg;
  }

  // In a tie of m rows, r of them relevant, a rank is relevant with probability r / m. Given that, each other rank is
  // relevant with probability (r - 1) / (m - 1).
  HB_INLINE double SumOfPrecisions() const {
    double sum = 0;
    double relevant_before = 0;
    for (int64_t begin = 0, end = 0; begin < ranks; begin = end) {
      end = EndOfTie(begin);
      const auto tied = static_cast<double>(end - begin);
      const double relevant = RelevantIn(begin, end);
      const double other_is_relevant = tied > 1 ? (relevant - 1) / (tied - 1) : 0;
      for (int64_t rank = begin; relevant > 0 && rank < Min(end, ranks); ++rank) {
        const double hits = relevant_before + 1 + static_cast<double>(rank - begin) * other_is_relevant;
        sum += relevant / tied * hits / static_cast<double>(rank + 1);
      }
      relevant_before += relevant;
    }
    return sum;
  }

  HB_INLINE double Hits() const {
    double hits = 0;
    for (int64_t begin = 0, end = 0; begin < ranks; begin = end) {
      end = EndOfTie(begin);
      hits += RelevantIn(begin, end) * static_cast<double>(Min(end, ranks) - begin) / static_cast<double>(end - begin);
    }
    return hits;
  }

  HB_INLINE double Dcg(const double* discounts) const {
    return DiscountedGain([&](int64_t rank) { return discounts[rank]; });
  }

  // The expectation of worth(probability, rank) for the first relevant row. That is in the first tie that has one, and
  // its rank follows from sampling the tie without replacement.
  template <class Worth>
  HB_INLINE double OfFirstRelevant(Worth worth) const {
    for (int64_t begin = 0, end = 0; begin < ranks; begin = end) {
      end = EndOfTie(begin);
      const double relevant = RelevantIn(begin, end);
      if (relevant == 0) continue;
      double sum = 0;
      double none_yet = 1;
      for (int64_t rank = begin; rank < Min(end, ranks) && none_yet > 0; ++rank) {
        const double probability = relevant / static_cast<double>(end - rank);
        sum += worth(none_yet * probability, rank);
        none_yet *= 1 - probability;
      }
      return sum;
    }
    return 0;
  }

  // A reader stops at a row with probability gain / `gain_scale` (Chapelle, Metzler, Zhang and Grinspan, 2009).
  // `passing` is scratch space with one number per row.
  HB_INLINE double ExpectedReciprocalRank(const Warp& team, double gain_scale, double* passing) const {
    double sum = 0;
    double reaches_tie = 1;
    for (int64_t begin = 0, end = 0; begin < ranks && reaches_tie > kNegligible; begin = end) {
      end = EndOfTie(begin);
      const int64_t known = FindPassing(team, begin, end, gain_scale, passing);
      double passed = 1;
      for (int64_t t = 0; t < known; ++t) {
        sum += reaches_tie * (passed - passing[t]) / static_cast<double>(begin + t + 1);
        passed = passing[t];
      }
      reaches_tie *= passed;
      team.Sync();
    }
    return sum;
  }

 private:
  static constexpr double kNegligible = 0x1p-64;

  // Writes the probability of reading past the first 1, 2, ... rows of a tie, and returns how many it wrote. Each is
  // the mean over subsets of the product of their rows' probabilities, updated one row at a time. By Maclaurin's
  // inequality it falls at least as fast as the powers of the mean probability, so only the start of a long tie
  // matters.
  HB_INLINE int64_t FindPassing(const Warp& team, int64_t begin, int64_t end, double gain_scale,
                                double* passing) const {
    double stops = 0;
    int64_t joined = 0;
    for (int64_t rank = begin; rank < end; ++rank) {
      stops += Gain(rank) / gain_scale;
      joined += Gain(rank) > 0 ? 0 : 1;
    }
    if (stops == 0) return 0;
    const auto known = static_cast<int64_t>(
        Min(static_cast<double>(Min(end, ranks) - begin), 45 * static_cast<double>(end - begin) / stops + 1));
    for (int64_t t = team.Rank(); t < known; t += team.Size()) passing[t] = 1;
    team.Sync();
    for (int64_t rank = begin; rank < end; ++rank) {
      if (!(Gain(rank) > 0)) continue;
      if ((joined + 1) % kRowsWorthPolling == 0) PollTaskOnHost();
      const double passes = 1 - Gain(rank) / gain_scale;
      const double fraction = 1 / static_cast<double>(++joined);
      for (int64_t last = Min(joined, known) - 1; last >= 0; last -= team.Size()) {
        const int64_t t = last - team.Rank();
        const double with_row = t <= 0 ? passes : passes * passing[t - 1];
        team.Sync();
        if (t >= 0) passing[t] += static_cast<double>(t + 1) * fraction * (with_row - passing[t]);
      }
      team.Sync();
    }
    return known;
  }
};

}  // namespace hb
