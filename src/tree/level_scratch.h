// Which team sorts a factor's levels, and its scratch memory. Split search and commit both need them.
#pragma once

#include "data/ellpack.h"

namespace hb {

struct TeamOptions;

class LevelScratch {
 public:
  // A large block takes the factors with more levels than these.
  static constexpr int32_t kMostForWarp = 63;
  static constexpr int32_t kMostForBlock = 1023;

  explicit LevelScratch(const BinnedData& data);

  int32_t MostLevels() const { return most_levels_; }

  // Room for an entry for each symbol, and for a large block as many again.
  template <class TeamType>
  TeamOptions For(int64_t grain) const;

 private:
  int32_t most_levels_ = 0;
  Buffer<uint8_t> overflow_;
};

}  // namespace hb
