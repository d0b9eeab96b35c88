#include "runtime/memory.h"

#include <array>
#include <cmath>
#include <memory>
#include <mutex>
#include <set>

#include "runtime/atomics.h"
#include "runtime/error.h"
#include "runtime/gpu.h"
#include "runtime/system.h"

namespace hb {
namespace {

constexpr int64_t kMiB = int64_t{1} << 20;
constexpr size_t kHugePage = 2 * kMiB;
// For less than this, querying the free memory would take longer than the job.
constexpr int64_t kLeastWorthAsking = 32 * kMiB;

struct Account {
  uint64_t bytes = 0;
  uint64_t peak = 0;
};

std::array<Account, 2> accounts;
int64_t pretended_bytes = -1;
int64_t allocations_to_failure = -1;

int64_t cap = -1;
bool caps_the_cpu = false;
int64_t shortfall = 0;
double wanted_workspace = kInfinity;

// Device arrays that were placed on the host instead. They count towards neither account.
std::mutex moved_mutex;
std::set<void*> moved;
int64_t moved_count = 0;

Account& AccountOf(const Context& context) { return accounts[context.OnGpu() ? 1 : 0]; }

int64_t BytesHeld(const Context& context) { return static_cast<int64_t>(RelaxedLoad(&AccountOf(context).bytes)); }

int64_t LeftUnderCap(const Context& context) { return Max<int64_t>(cap - BytesHeld(context), 0); }

[[noreturn]] void FailForMemory(const Context& context, double bytes, const char* purpose) {
  if (IsCapped(context) && bytes > static_cast<double>(LeftUnderCap(context))) {
    Fail("The option histboost.gpu_memory leaves too little memory for ", purpose, ": ",
         static_cast<int64_t>(std::ceil(bytes / kMiB)), " MiB are needed, and ", LeftUnderCap(context) / kMiB,
         " MiB are left. Raise it, or use device = \"cpu\".");
  }
  Fail(context.OnGpu() ? "The GPU" : "The host", " has too little memory for ", purpose, ": ",
       static_cast<int64_t>(std::ceil(bytes / kMiB)), " MiB are needed, and ", AvailableBytes(context) / kMiB,
       " MiB are free. Use less data", context.OnGpu() ? ", or device = \"cpu\"." : ", or free some memory.");
}

void* TryToAllocate(const Context& context, size_t bytes) {
  if (RelaxedLoad(&allocations_to_failure) >= 0 && AtomicAdd(&allocations_to_failure, int64_t{-1}) == 0) return nullptr;
  if (IsCapped(context) && static_cast<int64_t>(bytes) > LeftUnderCap(context)) return nullptr;
  if (pretended_bytes >= 0 && static_cast<int64_t>(bytes) > AvailableBytes(context)) return nullptr;
  if constexpr (kWithCuda) {
    if (context.OnGpu()) return gpu::Allocate(context.device, bytes);
  }
  void* pointer = os::AllocateAligned(bytes >= 2 * kHugePage ? kHugePage : 64, bytes);
  if (pointer != nullptr) PreferHugePages(pointer, bytes);
  return pointer;
}

bool IsWorthAsking(const Context& context, double bytes) {
  return bytes >= kLeastWorthAsking || pretended_bytes >= 0 || IsCapped(context);
}

int64_t AvailableWithoutCap(const Context& context) {
  if (pretended_bytes >= 0) return Max<int64_t>(pretended_bytes - BytesHeld(context), 0);
  if constexpr (kWithCuda) {
    if (context.OnGpu()) return static_cast<int64_t>(gpu::FreeBytes(context.device));
  }
  return os::AvailableMemory();
}

bool MovesToHost(const Context& context, int64_t bytes, Place place) {
  if (place != Place::kDeviceIfRoom) return place == Place::kHost;
  if (!IsCapped(context) ||
      (shortfall <= 0 && bytes + WorkspaceUnderCap(context, wanted_workspace) / 2 <= LeftUnderCap(context)))
    return false;
  shortfall -= bytes;
  return true;
}

void* AllocateOnHost(const Context& context, size_t bytes) {
  void* pointer = nullptr;
  if (bytes < kMiB || static_cast<int64_t>(bytes) <= os::AvailableMemory()) {
    if constexpr (kWithCuda) {
      if (context.OnGpu()) pointer = gpu::AllocateOnHost(context.device, bytes);
    }
    if (!context.OnGpu()) pointer = os::AllocateAligned(64, bytes);
  }
  if (pointer == nullptr) FailForMemory(Context{}, static_cast<double>(bytes), "the data that do not fit on the GPU");
  const std::lock_guard<std::mutex> lock(moved_mutex);
  moved.insert(pointer);
  AtomicAdd(&moved_count, int64_t{1});
  return pointer;
}

bool FreeIfOnHost(const Context& context, void* pointer) {
  if (!HasArraysOnHost()) return false;
  const std::lock_guard<std::mutex> lock(moved_mutex);
  if (moved.erase(pointer) == 0) return false;
  AtomicAdd(&moved_count, int64_t{-1});
  if constexpr (kWithCuda) {
    if (context.OnGpu()) gpu::FreeOnHost(context.device, pointer);
  }
  if (!context.OnGpu()) os::FreeAligned(pointer);
  return true;
}

}  // namespace

MemoryUse TakeMemoryUse(const Context& context) {
  Account& account = AccountOf(context);
  MemoryUse use{static_cast<int64_t>(account.bytes), static_cast<int64_t>(account.peak)};
  account.peak = account.bytes;
  if constexpr (kWithCuda) {
    if (context.OnGpu()) use.reserved_peak = static_cast<int64_t>(gpu::TakePeakBytes(context.device));
  }
  return use;
}

int64_t AvailableBytes(const Context& context) {
  return IsCapped(context) ? Min(AvailableWithoutCap(context), LeftUnderCap(context)) : AvailableWithoutCap(context);
}

void CapMemory(int64_t bytes) {
  cap = bytes;
  shortfall = 0;
  wanted_workspace = kInfinity;
  if constexpr (kWithCuda) gpu::KeepFreedMemory(bytes < 0);
}

void CapTheCpuInstead(bool instead) { caps_the_cpu = instead; }

bool HasOwnMemory(const Context& context) { return context.OnGpu() != caps_the_cpu; }

bool IsCapped(const Context& context) { return cap >= 0 && HasOwnMemory(context); }

int64_t WorkspaceUnderCap(const Context& context, double wanted) {
  return IsCapped(context) ? static_cast<int64_t>(Min(wanted, static_cast<double>(Min(cap / 4, 2048 * kMiB)))) : 0;
}

void RequireMemory(const Context& context, double bytes, const char* purpose, double workspace) {
  if (IsCapped(context)) {
    wanted_workspace = workspace;
    shortfall = static_cast<int64_t>(bytes) + WorkspaceUnderCap(context, workspace) - AvailableBytes(context);
  } else if (IsWorthAsking(context, bytes) && bytes > static_cast<double>(AvailableBytes(context))) {
    FailForMemory(context, bytes, purpose);
  }
}

int64_t RoomForData(const Context& context, int64_t wanted, double workspace) {
  if (!IsWorthAsking(context, static_cast<double>(wanted))) return wanted;
  return Min(wanted, Max<int64_t>(AvailableBytes(context) - WorkspaceUnderCap(context, workspace), 0));
}

int64_t Affordable(const Context& context, int64_t wanted, double fraction) {
  if (!IsWorthAsking(context, static_cast<double>(wanted))) return wanted;
  return Min(wanted, static_cast<int64_t>(fraction * static_cast<double>(AvailableBytes(context))));
}

void PretendMemoryIs(int64_t bytes) { pretended_bytes = bytes; }

void FailAllocationNumber(int64_t from_now) { allocations_to_failure = from_now; }

void PreferHugePages(void* pointer, size_t bytes) {
  if (bytes >= 2 * kHugePage && std::align(kHugePage, kHugePage, pointer, bytes) != nullptr)
    os::AdviseHugePages(pointer, bytes / kHugePage * kHugePage);
}

bool HasArraysOnHost() { return RelaxedLoad(&moved_count) > 0; }

void* AllocateBytes(const Context& context, size_t bytes, Place place) {
  if (bytes == 0) return nullptr;
  if (MovesToHost(context, static_cast<int64_t>(bytes), place)) return AllocateOnHost(context, bytes);
  void* pointer = TryToAllocate(context, bytes);
  if (pointer == nullptr) FailForMemory(context, static_cast<double>(bytes), "a working buffer");
  Account& account = AccountOf(context);
  AtomicMax(&account.peak, AtomicAdd(&account.bytes, uint64_t{bytes}) + bytes);
  return pointer;
}

void FreeBytes(const Context& context, void* pointer, size_t bytes) noexcept {
  if (pointer == nullptr || FreeIfOnHost(context, pointer)) return;
  AtomicAdd(&AccountOf(context).bytes, 0 - uint64_t{bytes});
  if constexpr (kWithCuda) {
    if (context.OnGpu()) return gpu::Free(context.device, pointer, bytes);
  }
  os::FreeAligned(pointer);
}

}  // namespace hb
