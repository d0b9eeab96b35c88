// The CPU's search of a numeric feature. Vector instructions rule out whole runs of bins, and the few others are
// offered.
#include <algorithm>
#include <array>

#include "runtime/vectorised.h"
#include "tree/candidate.h"
#include "tree/screen.h"

namespace hb::cpu {
namespace {

constexpr int kChunk = 256;
constexpr int kRun = 16;

// Both sums in one vector register, which every 64-bit x86 and Arm processor has. Unsigned, so that shifted sums may
// wrap.
using Pair = uint64_t __attribute__((vector_size(16)));

HB_INLINE Pair Shift() { return BitCast<Pair>(Screen::Shift()); }
HB_INLINE Sums Plus(Sums sums, Pair pair) { return BitCast<Sums>(BitCast<Pair>(sums) + pair); }

// Writes the running sums of `count` bins from `first` on.
HB_INLINE void Accumulate(const Candidate& of, int32_t first, int count, Sums start, Sums* through) {
  auto sum = BitCast<Pair>(start);
  const Sums* sums = of.histogram.sums + first;
  if (of.histogram.less == nullptr) {
#pragma GCC unroll 4
    for (int k = 0; k < count; ++k) through[k] = BitCast<Sums>(sum += BitCast<Pair>(sums[k]));
    return;
  }
  const Sums* less = of.histogram.less + first;
  Sums* own = of.kept != nullptr ? of.kept + first : through;
#pragma GCC unroll 4
  for (int k = 0; k < count; ++k) {
    const Pair difference = BitCast<Pair>(sums[k]) - BitCast<Pair>(less[k]);
    own[k] = BitCast<Sums>(difference);
    through[k] = BitCast<Sums>(sum += difference);
  }
}

// `lefts` has the shifted left sums of `count` splits, and before them those of the split before. If many runs may
// win, one split of each is offered first, which raises the bar for the rest.
HB_INLINE void OfferAll(const Screen& screen, const Sums* lefts, int count, int32_t position, bool missing_left,
                        SplitEvaluator* evaluator) {
  const auto offer = [&](int k) {
    if (lefts[k].hessian != lefts[k - 1].hessian)
      evaluator->Offer(Plus(lefts[k], -Shift()), position + k, missing_left);
  };
  double bar = screen.Bar(evaluator->ScoreToBeat());
  std::array<int, kChunk / kRun> open;
  int n_open = 0;
  for (int first = 0; first < count; first += kRun) {
    open[n_open] = first;
    n_open += bar > 0 && screen.RulesOut<kRun>(lefts + first, bar) ? 0 : 1;
  }
  for (int k = 0; n_open > 2 && k < n_open; ++k)
    evaluator->Offer(Plus(lefts[open[k]], -Shift()), position + open[k], missing_left);
  for (int k = 0; k < n_open; ++k) {
    bar = screen.Bar(evaluator->ScoreToBeat());
    if (n_open > 1 && bar > 0 && screen.RulesOut<kRun>(lefts + open[k], bar)) continue;
    for (int bin = open[k]; bin < Min(open[k] + kRun, count); ++bin) offer(bin);
  }
}

}  // namespace

void ScanBins(const Candidate& of, Sums missing, SplitEvaluator* evaluator) {
  const int32_t bins = of.Bins();
  const int32_t first_position = of.growth.FirstPosition(of.feature) + 1;
  if (bins <= kRun / 2) {
    Sums left{};
    for (int32_t bin = 0; bin < bins; ++bin) {
      left += of.Take(bin);
      evaluator->Offer(left, first_position + bin, false);
      if (!missing.IsEmpty()) evaluator->Offer(left + missing, first_position + bin, true);
    }
    return;
  }
  WithWidestVectors([&] {
    const Screen screen(of.growth.rules[of.node.tree], of.node.sums);
    alignas(64) std::array<Sums, 4 + kChunk> storage;
    Sums* const lefts = storage.data() + 4;
    auto before = Screen::Shift();
    for (int32_t first = 0; first < bins; first += kChunk) {
      const int count = Min(kChunk, bins - first);
      const auto padded = static_cast<int>(RoundUp(count, kRun));
      lefts[-1] = before;
      Accumulate(of, first, count, before, lefts);
      before = lefts[count - 1];
      std::fill(lefts + count, lefts + padded, before);
      OfferAll(screen, lefts, count, first_position + first, false, evaluator);
      if (missing.IsEmpty()) continue;
      for (int k = -1; k < padded; ++k) lefts[k] = Plus(lefts[k], BitCast<Pair>(missing));
      OfferAll(screen, lefts, count, first_position + first, true, evaluator);
    }
  });
}

}  // namespace hb::cpu
