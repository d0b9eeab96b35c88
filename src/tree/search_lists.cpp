// Split search on the very sparse columns of a matrix, at a cost proportional to their entries instead of their bins.
//
// A short list is sorted by bin, so one scan with running sums for each node finds every split. It scans from each end
// towards zero, so the unlisted zero rows are never needed.
#include "runtime/team.h"
#include "tree/search.h"

namespace hb {
namespace {

struct Progress {
  Sums sums;
  int32_t last_bin;  // -1 before the node's first entry.
};

struct Entry {
  Gradient gradient;
  uint32_t tag;
  int32_t bin;
};

template <bool kRestricted>
struct ListWalk {
  const Growth& growth;
  const PartitionView& partition;
  int32_t feature;
  int32_t first_node;
  int32_t nodes;
  Progress* progress;
  int direction;  // 1 from the lowest bin up, -1 from the highest down.

  HB_INLINE void Offer(int32_t i, const Progress& passed, int32_t next_bin) const {
    Node& node = growth.nodes[first_node + i];
    if (kRestricted && !growth.MayUse(node, feature)) return;
    if (kRestricted && growth.has_split_points) {
      const BinRuns runs = growth.RunsOf(node, feature);
      if (runs.RunOf(passed.last_bin) == runs.RunOf(next_bin)) return;
    }
    SplitEvaluator evaluator = growth.EvaluatorFor<kRestricted>(node, feature);
    evaluator.Offer(direction > 0 ? passed.sums : node.sums - passed.sums,
                    growth.FirstPosition(feature) + passed.last_bin + (direction > 0 ? 1 : 0), false);
    AtomicMax(&node.best, evaluator.Best());
  }

  // Each member of the team takes one entry.
  HB_INLINE void Advance(const Warp& team, Scale scale, Entry entry) const {
    const int32_t i = RowTag::NodeOf(entry.tag) - first_node;
    const bool counts = i >= 0 && i < nodes && (entry.tag & RowTag::kIdle) == 0;
    if (!team.Any(counts)) return;
    const int32_t bin = entry.bin;
    const Sums own = counts ? scale.Quantise(entry.gradient) : Sums{};

    // Sums along each node's chain of members, by pointer jumping.
    bool is_last = true;
    const int previous = team.PreviousWithKey(counts ? i : -1 - team.Rank(), &is_last);
    Sums through = own;
    for (int link = previous; team.Any(link >= 0);) {
      const Sums earlier{team.From(Max(link, 0), through.gradient), team.From(Max(link, 0), through.hessian)};
      const int further = team.From(Max(link, 0), link);
      if (link < 0) continue;
      through += earlier;
      link = further;
    }
    const int32_t previous_bin = team.From(Max(previous, 0), bin);

    if (counts) {
      through += progress[i].sums;
      const Progress passed{through - own, previous >= 0 ? previous_bin : progress[i].last_bin};
      if (passed.last_bin >= 0 && passed.last_bin != bin) Offer(i, passed, bin);
    }
    team.Sync();
    if (counts && is_last) progress[i] = {through, bin};
    team.Sync();
  }

  HB_INLINE void Run(const Warp& team, int64_t start, int64_t length) const {
    if (length == 0) return;
    for (int32_t i = team.Rank(); i < nodes; i += team.Size()) progress[i] = {{}, -1};
    team.Sync();
    for (int32_t tree = 0; tree < growth.trees; ++tree) {
      if (!growth.IsDrawn(tree, feature)) continue;
      const PageView& page = partition.page;
      const auto row_at = [&](int32_t k) { return k < length ? page.list_rows[start + direction * k] : 0; };
      const auto entry_at = [&](int32_t k, uint32_t row) -> Entry {
        if (k >= length) return {{}, RowTag::kIdle, 0};
        return {growth.gradients[tree * growth.rows + row], partition.tags[tree * page.rows + row],
                page.list_symbols[start + direction * k]};
      };
      // The loads for the next two steps are under way during this one.
      const Scale scale = growth.rules[tree].scale;
      Entry next = entry_at(team.Rank(), row_at(team.Rank()));
      uint32_t later_row = row_at(team.Rank() + team.Size());
      for (int32_t k = team.Rank(); k - team.Rank() < length; k += team.Size()) {
        const Entry entry = next;
        next = entry_at(k + team.Size(), later_row);
        later_row = row_at(k + 2 * team.Size());
        Advance(team, scale, entry);
      }
    }
    for (int32_t i = team.Rank(); i < nodes; i += team.Size()) {
      if (progress[i].last_bin >= 0) Offer(i, progress[i], growth.features[feature].zero_bin);
    }
    team.Sync();
  }
};

template <bool kRestricted>
void WalkLists(const Context& context, const Growth& growth, const Batch& batch, const PartitionView& partition,
               const Buffer<int32_t>& features) {
  const int32_t* listed = features.data();
  const int64_t n = features.size();
  const int32_t tile = Min(batch.limit, context.OnGpu() ? 128 : 16384);
  const TeamOptions options{tile * static_cast<int64_t>(sizeof(Progress)), nullptr, 32};
  ForEachTeam<Warp, 3>(
      context, DivideUp(batch.limit, tile) * n, options, [=] HB_HOST_DEVICE(const Warp& team, int64_t item) {
        const auto first = static_cast<int32_t>(item / n * tile);
        const int32_t nodes = Min(tile, batch.Size(growth) - first);
        if (nodes <= 0) return;
        const int32_t feature = listed[item % n];
        const int64_t begin = partition.page.lists[feature].begin;
        const int64_t length = partition.page.lists[feature].end - begin;
        const int32_t zero_bin = growth.features[feature].zero_bin;
        const uint16_t* bins = partition.page.list_symbols + begin;
        const int64_t below = zero_bin == 0 ? 0 : PartitionPoint(length, [&](int64_t k) { return bins[k] < zero_bin; });
        for (int direction = 1; direction >= -1; direction -= 2) {
          const ListWalk<kRestricted> walk{
              growth, partition, feature, batch.FirstNode(growth) + first, nodes, team.Scratch<Progress>(), direction};
          walk.Run(team, direction > 0 ? begin : begin + length - 1, direction > 0 ? below : length - below);
        }
      });
}

}  // namespace

void SearchShortLists(const Context& context, const Growth& growth, const Batch& batch, const PartitionView& partition,
                      const Buffer<int32_t>& features) {
  (growth.IsRestricted() ? WalkLists<true> : WalkLists<false>)(context, growth, batch, partition, features);
}

}  // namespace hb
