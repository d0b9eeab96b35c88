#include "ranking/query_groups.h"

#include "runtime/sort.h"
#include "runtime/team.h"

namespace hb {
namespace {

struct alignas(16) ScoredRow {
  uint64_t key;
  uint32_t row;

  HB_INLINE bool operator<(const ScoredRow& other) const {
    return key < other.key || (key == other.key && row < other.row);
  }
};

constexpr int64_t kLongestForWarp = 256;
constexpr int64_t kLongestInSharedMemory = kSharedScratchBytes / sizeof(ScoredRow);

// Sorts the queries with more than `above` rows and at most `up_to`.
template <class TeamType>
void SortQueriesOfSize(const Context& context, const QueryGroups& groups, const double* scores, uint32_t* ranked,
                       int64_t above, int64_t up_to) {
  if (groups.largest <= above) return;
  const int64_t* offsets = groups.offsets.data();
  const uint32_t* rows = groups.rows.data();
  const TeamOptions options{Min(up_to, groups.largest) * static_cast<int64_t>(sizeof(ScoredRow)),
                            up_to > kLongestInSharedMemory ? &groups.sort_overflow : nullptr, 4};
  ForEachTeam<TeamType>(context, groups.count, options, [=] HB_HOST_DEVICE(const TeamType& team, int64_t query) {
    const int64_t begin = offsets[query];
    const int64_t size = offsets[query + 1] - begin;
    if (size <= above || size > up_to) return;
    auto* items = team.template Scratch<ScoredRow>();
    for (int64_t i = team.Rank(); i < size; i += team.Size()) {
      items[i] = {~SortKey(scores[rows[begin + i]]), rows[begin + i]};
    }
    team.Sort(items, static_cast<uint32_t>(size));
    for (int64_t i = team.Rank(); i < size; i += team.Size()) ranked[begin + i] = items[i].row;
  });
}

}  // namespace

QueryGroups GroupQueries(const Context& context, const int32_t* ids, int64_t n) {
  QueryGroups groups;
  groups.rows = {context, n};
  Buffer<uint64_t> keys(context, n);
  {
    const Mirror<int32_t> mirror(context, ids, n);
    const int32_t* id = mirror.data();
    uint64_t* key = keys.data();
    uint32_t* rows = groups.rows.data();
    ForEach(context, n, [=] HB_HOST_DEVICE(int64_t i) {
      key[i] = static_cast<uint32_t>(id[i]);
      rows[i] = static_cast<uint32_t>(i);
    });
  }
  StableSort(context, &keys, &groups.rows, 0, 32);

  const Buffer<int64_t> starts(context, n + 1);
  const uint64_t* sorted = keys.data();
  int64_t* starts_before = starts.data();
  ForEach(context, n + 1, [=] HB_HOST_DEVICE(int64_t i) {
    starts_before[i] = i < n && (i == 0 || sorted[i] != sorted[i - 1]) ? 1 : 0;
  });
  ExclusiveSum(context, starts_before, n + 1);
  groups.count = Download(context, starts_before + n, 1)[0];
  groups.offsets = {context, groups.count + 1};
  int64_t* offsets = groups.offsets.data();
  ForEach(context, n + 1, [=] HB_HOST_DEVICE(int64_t i) {
    if (i == n || starts_before[i + 1] != starts_before[i]) offsets[starts_before[i]] = i;
  });

  const Buffer<uint64_t> largest(context, std::vector<uint64_t>{0});
  uint64_t* to = largest.data();
  ForEach(context, groups.count,
          [=] HB_HOST_DEVICE(int64_t query) { AtomicMax(to, offsets[query + 1] - offsets[query]); });
  groups.largest = static_cast<int64_t>(largest.ToHost()[0]);
  groups.sort_overflow = OverflowScratch(context, groups.largest * static_cast<int64_t>(sizeof(ScoredRow)));
  return groups;
}

void SortWithinQueries(const Context& context, const QueryGroups& groups, const double* scores, uint32_t* ranked) {
  SortQueriesOfSize<Warp>(context, groups, scores, ranked, 0, kLongestForWarp);
  SortQueriesOfSize<Block>(context, groups, scores, ranked, kLongestForWarp, kLongestInSharedMemory);
  SortQueriesOfSize<Block>(context, groups, scores, ranked, kLongestInSharedMemory, groups.largest);
}

}  // namespace hb
