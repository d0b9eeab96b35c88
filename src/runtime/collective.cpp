#include "runtime/collective.h"

#include <array>
#include <numeric>

#include "runtime/buffer.h"
#include "runtime/error.h"
#include "runtime/mpi.h"

namespace hb {
namespace {

enum class Operation : uint8_t { kSum, kMaximum, kUnion, kGather, kEnd, kReportError, kLeave };

// Set when the processes disagree on an operation. Every process then exchanges errors next.
bool stopped = false;
Traffic traffic;

// Whether every process is about to run the same operation on the same number of values.
bool AllAgreeOn(Operation operation, int64_t count = 0) {
  const uint64_t plan = static_cast<uint64_t>(count) << 8 | static_cast<uint64_t>(operation);
  std::array<uint64_t, 2> extremes{plan, ~plan};
  mpi::MaximumWithBackoff(extremes.data(), 2);
  return extremes[0] == ~extremes[1];
}

void CheckInStep(Operation operation, int64_t count = 0) {
  stopped = stopped || !AllAgreeOn(operation, count);
  if (stopped) Fail("The MPI processes made different calls. Each must make the same calls, in the same order.");
  ++traffic.exchanges;
  traffic.bytes += 8 * count;
}

template <class T>
void Reduce(const Context& context, T* values, int64_t count, Operation operation, void (*reduce)(T*, int64_t)) {
  std::vector<T> copy = context.OnGpu() ? Download(context, values, count) : std::vector<T>();
  CheckInStep(operation, count);
  reduce(context.OnGpu() ? copy.data() : values, count);
  if (context.OnGpu()) UploadBytes(context, values, copy.data(), count * sizeof(T));
}

// `before_sending` runs after the parts are allocated, because the allocation can fail in a single process.
template <class Callback>
std::vector<std::vector<uint8_t>> Gather(const void* own, int64_t bytes, Callback before_sending) {
  std::vector<int64_t> sizes(mpi::Size());
  sizes[mpi::Rank()] = bytes;
  mpi::Sum(sizes.data(), mpi::Size());
  std::vector<std::vector<uint8_t>> parts(sizes.begin(), sizes.end());
  if (bytes > 0) memcpy(parts[mpi::Rank()].data(), own, bytes);
  before_sending(std::accumulate(sizes.begin(), sizes.end(), int64_t{0}));
  for (int rank = 0; rank < mpi::Size(); ++rank) mpi::Broadcast(parts[rank].data(), sizes[rank], rank);
  return parts;
}

std::vector<std::vector<uint8_t>> GatherErrors(const std::vector<uint8_t>& own) {
  stopped = false;
  return Gather(own.data(), static_cast<int64_t>(own.size()), [](int64_t /*bytes*/) {});
}

// Each process's value, by rank.
std::vector<int64_t> ValuesByRank(const Context& context, int64_t own) {
  if (!mpi::IsRunning()) Fail(mpi::Obstacle());
  std::vector<int64_t> values(mpi::Size());
  values[mpi::Rank()] = own;
  SumAcrossProcesses(OnHost(context), values.data(), mpi::Size());
  return values;
}

}  // namespace

void SumAcrossProcesses(const Context& context, int64_t* values, int64_t count) {
  if (context.distributed) Reduce(context, values, count, Operation::kSum, mpi::Sum);
}

void MaxAcrossProcesses(const Context& context, uint64_t* values, int64_t count) {
  if (context.distributed) Reduce(context, values, count, Operation::kMaximum, mpi::Maximum);
}

// A long set is mostly empty words. So the processes first find which words any of them uses, in the same way.
void UniteAcrossProcesses(const Context& context, std::vector<uint64_t>* bits) {
  constexpr int64_t kFewWords = 4096;
  if (!context.distributed) return;
  std::vector<uint64_t>& words = *bits;
  const auto count = static_cast<int64_t>(words.size());
  if (count <= kFewWords) return Reduce(OnHost(context), words.data(), count, Operation::kUnion, mpi::BitwiseOr);
  std::vector<uint64_t> in_use(DivideUp(count, 64));
  for (int64_t i = 0; i < count; ++i) in_use[i / 64] |= static_cast<uint64_t>(words[i] != 0) << i % 64;
  UniteAcrossProcesses(context, &in_use);
  const auto for_each_used = [&](auto visit) {
    for (int64_t i = 0; i < count; ++i) {
      if ((in_use[i / 64] >> i % 64 & 1) != 0) visit(&words[i]);
    }
  };
  std::vector<uint64_t> used;
  for_each_used([&](const uint64_t* word) { used.push_back(*word); });
  Reduce(OnHost(context), used.data(), static_cast<int64_t>(used.size()), Operation::kUnion, mpi::BitwiseOr);
  for_each_used([next = used.begin()](uint64_t* word) mutable { *word = *next++; });
}

int64_t TotalAcrossProcesses(const Context& context, int64_t own) {
  SumAcrossProcesses(OnHost(context), &own, 1);
  return own;
}

int64_t LeastAcrossProcesses(const Context& context, int64_t own) {
  if (!context.distributed) return own;
  const std::vector<int64_t> values = ValuesByRank(context, own);
  return *std::min_element(values.begin(), values.end());
}

int64_t RowsBefore(const Context& context, int64_t rows) {
  if (!context.distributed) return 0;
  const std::vector<int64_t> values = ValuesByRank(context, rows);
  return std::accumulate(values.begin(), values.begin() + mpi::Rank(), int64_t{0});
}

std::vector<std::vector<uint8_t>> GatherBytes(const void* own, int64_t bytes) {
  CheckInStep(Operation::kGather);
  return Gather(own, bytes, [](int64_t all_bytes) { CheckInStep(Operation::kGather, DivideUp(all_bytes, 8)); });
}

std::vector<std::vector<uint8_t>> EndDistributedJob(const std::vector<uint8_t>& error) {
  if (!stopped && AllAgreeOn(error.empty() ? Operation::kEnd : Operation::kReportError) && error.empty()) return {};
  return GatherErrors(error);
}

bool WasStoppedByOthers() { return stopped; }

void LeaveProcesses(const std::vector<uint8_t>& error) {
  if (!mpi::IsRunning()) return;
  mpi::SetTimeout(kInfinity);  // Another process may have hours of work of its own left.
  while (stopped || !AllAgreeOn(Operation::kLeave)) GatherErrors(error);
  mpi::Stop();
}

Traffic TakeTraffic() { return std::exchange(traffic, {}); }

}  // namespace hb
