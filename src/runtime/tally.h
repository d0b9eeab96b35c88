// Integer totals that many items add to.
#pragma once

#include "runtime/team.h"

namespace hb {

class Tally {
 public:
  HB_INLINE Tally(const Block& team, int64_t* totals, bool is_own) : team_(team), totals_(totals), is_own_(is_own) {}

  HB_INLINE void Add(int64_t slot, int64_t amount) const {
    if (is_own_) return team_.Add(totals_ + slot, amount);
    AtomicAdd(totals_ + slot, amount);
  }

 private:
  const Block& team_;
  int64_t* totals_;
  bool is_own_;
};

template <class Visit>
struct TallyTile {
  int64_t n;
  int64_t tile;
  int64_t* totals;
  int64_t slots;
  bool has_scratch;
  Visit visit;

  HB_INLINE void operator()(const Block& team, int64_t item) const {
    const int64_t tiles = DivideUp(n, tile);
    const int64_t set = item / tiles;
    const int64_t own = has_scratch ? slots : 0;
    int64_t* of_set = totals + set * slots;
    auto* scratch = team.Scratch<int64_t>();
    for (int64_t slot = team.Rank(); slot < own; slot += team.Size()) scratch[slot] = 0;
    team.Sync();
    const Tally tally(team, has_scratch ? scratch : of_set, has_scratch || tiles == 1);
    const int64_t end = Min(n, (item % tiles + 1) * tile);
    for (int64_t i = item % tiles * tile + team.Rank(); i < end; i += team.Size()) visit(set, i, tally);
    team.Sync();
    for (int64_t slot = team.Rank(); slot < own; slot += team.Size()) {
      if (scratch[slot] != 0) AtomicAdd(of_set + slot, scratch[slot]);
    }
  }
};

// Calls visit(set, i, tally) for each of the `sets` and each i in [0, n), and adds what it tallies to that set's
// `slots` totals. If there are few slots, each team sums a tile of items privately first. It does not allocate on a GPU
// or wait for it.
template <class Visit>
void AddTalliesToEach(const Context& context, int64_t sets, int64_t n, int64_t* totals, int64_t slots, Visit visit) {
  if (n <= 0) return;
  const bool is_thread_per_set = !context.OnGpu() && sets >= 4 * context.threads;
  const int64_t own = !is_thread_per_set && slots <= Min<int64_t>(context.OnGpu() ? 4096 : 65536, n) ? slots : 0;
  const int64_t tile = is_thread_per_set ? n : Max<int64_t>(4096, 4 * own);
  ForEachTeam<Block>(context, sets * DivideUp(n, tile), {own * 8},
                     TallyTile<Visit>{n, tile, totals, slots, own > 0, visit});
}

template <class Visit>
struct InOnlySet {
  Visit visit;

  HB_INLINE void operator()(int64_t /*set*/, int64_t i, const Tally& tally) const { visit(i, tally); }
};

// The same for one set of totals, with visit(i, tally).
template <class Visit>
void AddTallies(const Context& context, int64_t n, int64_t* totals, int64_t slots, Visit visit) {
  AddTalliesToEach(context, 1, n, totals, slots, InOnlySet<Visit>{visit});
}

}  // namespace hb
