#include "tree/level_scratch.h"

#include "runtime/team.h"

namespace hb {
namespace {

int64_t EntryBytes(int32_t levels) { return (int64_t{levels} + 1) * static_cast<int64_t>(sizeof(uint64_t)); }

}  // namespace

// A large block's sort needs the shared memory for itself.
LevelScratch::LevelScratch(const BinnedData& data) {
  for (const Feature& feature : data.cuts->features) {
    if (feature.categorical) most_levels_ = Max(most_levels_, feature.bins);
  }
  if (most_levels_ > kMostForBlock) overflow_ = OverflowScratch(data.context, 2 * EntryBytes(most_levels_), 0);
}

template <class TeamType>
TeamOptions LevelScratch::For(int64_t grain) const {
  if (std::is_same_v<TeamType, LargeBlock>) return {2 * EntryBytes(most_levels_), &overflow_, grain};
  return {EntryBytes(Min(most_levels_, std::is_same_v<TeamType, Warp> ? kMostForWarp : kMostForBlock)), nullptr, grain};
}

template TeamOptions LevelScratch::For<Warp>(int64_t) const;
template TeamOptions LevelScratch::For<Block>(int64_t) const;
template TeamOptions LevelScratch::For<LargeBlock>(int64_t) const;

}  // namespace hb
