// The GPU's search of a numeric feature, by one warp.
//
// The warp copies 256 bins to shared memory, and each thread then takes eight neighbours, so that one scan across the
// warp serves them all. If the node has a good split already, the screen usually rules them all out. If not, every
// split is scored roughly, and each thread offers its splits from the most promising down, until no thread has one that
// could still win.
#pragma once

#include "runtime/team.h"
#include "tree/candidate.h"
#include "tree/screen.h"

namespace hb::gpu {

constexpr int kBinsPerThread = 8;
constexpr int kBinsPerWarp = kBinsPerThread * Warp::kWidth;
// A gap after each thread's bins keeps the threads on different banks.
constexpr int64_t kScanScratchBytes = (kBinsPerWarp + Warp::kWidth) * sizeof(Sums);

#ifdef __CUDA_ARCH__
// `own` has the running sums of this thread's bins, and `start` is what else is on the left.
__device__ __forceinline__ void OfferBins(const Warp& team, const Screen& screen, const Sums* own, Sums start,
                                          int32_t position, bool missing_left, SplitEvaluator* evaluator) {
  if (const double bar = screen.Bar(evaluator->ScoreToBeat()); !team.Any(!(bar > 0))) {
    Sums lefts[kBinsPerThread];
#pragma unroll
    for (int k = 0; k < kBinsPerThread; ++k) lefts[k] = (start + Screen::Shift()) + own[k];
    if (!team.Any(!screen.RulesOut<kBinsPerThread>(lefts, bar))) return;
  }
  float scores[kBinsPerThread];
  int64_t hessian = 0;
#pragma unroll
  for (int k = 0; k < kBinsPerThread; ++k) {
    const Sums through = own[k];
    scores[k] = through.hessian == hessian ? -1 : evaluator->RoughScore(start + through);
    hessian = through.hessian;
  }
  while (true) {
    int best = 0;
    float score = scores[0];
#pragma unroll
    for (int k = 1; k < kBinsPerThread; ++k) {
      best = scores[k] > score ? k : best;
      score = fmaxf(score, scores[k]);
    }
    const bool may_win = score >= evaluator->RoughScoreToBeat();
    if (!team.Any(may_win)) return;
    if (may_win) evaluator->Offer(start + own[best], position + best, missing_left);
    evaluator->Keep(team.Reduce(evaluator->Best(), Larger{}));
#pragma unroll
    for (int k = 0; k < kBinsPerThread; ++k) scores[k] = k == best ? -1 : scores[k];
  }
}

// Like cpu::ScanBins().
__device__ __forceinline__ void ScanBins(const Warp& team, const Candidate& of, Sums missing,
                                         SplitEvaluator* evaluator) {
  Sums* copied = team.Scratch<Sums>();
  Sums* own = copied + team.Rank() * (kBinsPerThread + 1);
  const int32_t bins = of.Bins();
  Sums before{};
  for (int32_t first = 0; first < bins; first += kBinsPerWarp) {
    const int32_t bin = first + team.Rank();
    const Sums* sums = of.histogram.sums + bin;
    Sums* to = copied + team.Rank() + team.Rank() / kBinsPerThread;
    constexpr int kApart = Warp::kWidth + Warp::kWidth / kBinsPerThread;
    team.Sync();
    Sums loaded[kBinsPerThread];
#pragma unroll
    for (int k = 0; k < kBinsPerThread; ++k)
      loaded[k] = k * Warp::kWidth < bins - bin ? sums[k * Warp::kWidth] : Sums{};
    if (of.histogram.less != nullptr) {
      const Sums* less = of.histogram.less + bin;
#pragma unroll
      for (int k = 0; k < kBinsPerThread; ++k) {
        if (k * Warp::kWidth < bins - bin) loaded[k] = loaded[k] - less[k * Warp::kWidth];
      }
    }
#pragma unroll
    for (int k = 0; k < kBinsPerThread; ++k) to[k * kApart] = loaded[k];
    if (of.kept != nullptr) {
#pragma unroll
      for (int k = 0; k < kBinsPerThread; ++k) {
        if (k * Warp::kWidth < bins - bin) (of.kept + bin)[k * Warp::kWidth] = loaded[k];
      }
    }
    team.Sync();
    Sums sum{};
#pragma unroll
    for (int k = 0; k < kBinsPerThread; ++k) own[k] = sum = sum + own[k];
    Sums added;
    const Sums start = before + team.Scan(sum, &added) - sum;
    before += added;
    const Screen screen(of.growth.rules[of.node.tree], of.node.sums);
    const int32_t position = of.growth.FirstPosition(of.feature) + first + team.Rank() * kBinsPerThread + 1;
#pragma unroll 1
    for (int missing_left = 0; missing_left < (missing.IsEmpty() ? 1 : 2); ++missing_left)
      OfferBins(team, screen, own, missing_left == 1 ? start + missing : start, position, missing_left == 1, evaluator);
  }
}
#endif

}  // namespace hb::gpu
