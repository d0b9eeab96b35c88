// How much memory the engine holds on a device, and how much more it could have.
#pragma once

#include <cstddef>

#include "runtime/context.h"

namespace hb {

struct MemoryUse {
  int64_t bytes = 0;          // In all buffers, on the host or on all GPUs.
  int64_t peak = 0;           // Since the last call.
  int64_t reserved_peak = 0;  // As a GPU's driver counts it, with rounding and freed buffers kept for reuse.
};

MemoryUse TakeMemoryUse(const Context& context);

// On the host, the least that the system, a container's limit and `ulimit -v` leave.
int64_t AvailableBytes(const Context& context);

// Throws unless so many more bytes are available. `purpose` is as in "binning the data".
void RequireMemory(const Context& context, double bytes, const char* purpose);

// `wanted` bytes, or fewer if that is more than `share` of what is available.
int64_t Affordable(const Context& context, int64_t wanted, double share);

// For tests. A negative number turns each off.
void PretendMemoryIs(int64_t bytes);
void FailAllocationNumber(int64_t from_now);

// For a large host array that is about to be written: fewer page faults, and fewer misses when it is read out of order.
void PreferHugePages(void* pointer, size_t bytes);

void* AllocateBytes(const Context& context, size_t bytes);
void FreeBytes(const Context& context, void* pointer, size_t bytes) noexcept;

}  // namespace hb
