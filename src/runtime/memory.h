// How much memory the engine holds on a device, and how much more it could have.
#pragma once

#include <cstddef>

#include "runtime/context.h"

namespace hb {

struct MemoryUse {
  int64_t bytes = 0;          // In all buffers, on the host or on all GPUs.
  int64_t peak = 0;           // Since the last call.
  int64_t reserved_peak = 0;  // As the GPU driver counts it, including rounding and cached buffers.
};

MemoryUse TakeMemoryUse(const Context& context);

// On the host, the least of the system's free memory and what its control groups and `ulimit -v` allow.
int64_t AvailableBytes(const Context& context);

// The most that the buffers on all GPUs may hold, or a negative number for no cap. Tests can cap the CPU's instead.
void CapMemory(int64_t bytes);
void CapTheCpuInstead(bool instead);
bool IsCapped(const Context& context);
// Whether the device has memory of its own, apart from the host's.
bool HasOwnMemory(const Context& context);

// The part of a cap that is kept for histograms and temporary buffers: `wanted` bytes, but at most a quarter of the
// cap, and 2 GiB. It is 0 without a cap.
int64_t WorkspaceUnderCap(const Context& context, double wanted);

// Throws unless `bytes` more are available. `purpose` completes the message, as in "binning the data". Under a cap it
// does not throw, but places enough of the next kDeviceIfRoom arrays on the host to leave room for the workspace.
void RequireMemory(const Context& context, double bytes, const char* purpose, double workspace = kInfinity);

// Returns `wanted` bytes, or fewer if the device has less free. Under a cap it leaves room for the workspace.
int64_t RoomForData(const Context& context, int64_t wanted, double workspace);

// Returns `wanted` bytes, or `fraction` of the available memory if that is less.
int64_t Affordable(const Context& context, int64_t wanted, double fraction);

// For tests. A negative number turns each off.
void PretendMemoryIs(int64_t bytes);
void FailAllocationNumber(int64_t from_now);

// Call it on a large host array before writing to it. Huge pages mean fewer page faults and TLB misses.
void PreferHugePages(void* pointer, size_t bytes);

// Where to allocate. A GPU can use an array on the host through the same pointer, but slowly and without atomics.
enum class Place : uint8_t { kDevice, kDeviceIfRoom, kHost };

bool HasArraysOnHost();

void* AllocateBytes(const Context& context, size_t bytes, Place place = Place::kDevice);
void FreeBytes(const Context& context, void* pointer, size_t bytes) noexcept;

}  // namespace hb
