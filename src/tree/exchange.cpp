#include "tree/exchange.h"

#include "runtime/collective.h"
#include "runtime/for_each.h"

namespace hb {
namespace {

// The built histograms, in stretches of 64 slots. A word of marks has a bit for each slot of a stretch.
struct Stretches {
  Batch batch;
  const int32_t* nodes;
  int64_t in_node;

  HB_INLINE Sums* Slots(int64_t k) const { return batch.Histogram(nodes[k / in_node]) + k % in_node * 64; }
  HB_INLINE int Length(int64_t k) const { return static_cast<int>(Min<int64_t>(batch.slots - k % in_node * 64, 64)); }
};

struct MarkEntries {
  Stretches stretches;
  uint64_t* marks;

  HB_INLINE void operator()(int64_t k) const {
    const Sums* slots = stretches.Slots(k);
    uint64_t word = 0;
    for (int i = stretches.Length(k) - 1; i >= 0; --i)
      word = word << 1 | static_cast<uint64_t>((slots[i].gradient | slots[i].hessian) != 0);
    marks[k] = word;
  }
};

struct MoveMarked {
  Stretches stretches;
  const uint64_t* marks;
  const int64_t* marked_before;
  Sums* packed;
  bool packs;  // Or unpacks.

  HB_INLINE void operator()(int64_t k) const {
    Sums* next = packed + marked_before[k];
    Sums* slot = stretches.Slots(k);
    for (uint64_t word = marks[k]; word != 0; word >>= 1, ++slot) {
      if ((word & 1) == 0) continue;
      *(packs ? next : slot) = *(packs ? slot : next);
      ++next;
    }
  }
};

std::vector<int32_t> BuiltNodes(const Context& context, const Growth& growth, const Batch& batch) {
  const Buffer<uint8_t> flags(context, batch.limit);
  uint8_t* flag = flags.data();
  ForEach(context, batch.limit,
          [=] HB_HOST_DEVICE(int64_t i) { flag[i] = batch.IsBuilt(growth, static_cast<int32_t>(i)) ? 1 : 0; });
  const std::vector<uint8_t> is_built = flags.ToHost();
  std::vector<int32_t> built;
  for (int32_t i = 0; i < batch.limit; ++i) {
    if (is_built[i] != 0) built.push_back(i);
  }
  return built;
}

}  // namespace

void SumBuiltAcrossProcesses(const Context& context, const Growth& growth, const Batch& batch) {
  const Buffer<int32_t> nodes(context, BuiltNodes(context, growth, batch));
  if (nodes.size() == 0) return;
  const Stretches stretches{batch, nodes.data(), DivideUp(batch.slots, 64)};
  const Buffer<uint64_t> marks(context, nodes.size() * stretches.in_node);
  constexpr int64_t kGrain = 256;
  ForEach(context, marks.size(), MarkEntries{stretches, marks.data()}, kGrain);
  std::vector<uint64_t> of_all = marks.ToHost();
  UniteAcrossProcesses(context, &of_all);
  marks.Upload(of_all.data());

  std::vector<int64_t> marked_before{0};
  for (const uint64_t word : of_all) marked_before.push_back(marked_before.back() + __builtin_popcountll(word));
  if (marked_before.back() == 0) return;
  const Mirror<int64_t> offsets(context, marked_before.data(), marks.size());
  const Buffer<Sums> packed(context, marked_before.back());
  const auto move = [&](bool packs) {
    ForEach(context, marks.size(), MoveMarked{stretches, marks.data(), offsets.data(), packed.data(), packs}, kGrain);
  };
  move(true);
  SumAcrossProcesses(context, &packed.data()->gradient, 2 * packed.size());
  move(false);
}

}  // namespace hb
