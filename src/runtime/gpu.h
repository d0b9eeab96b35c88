// The CUDA runtime, for code that nvcc does not compile. Work on a device runs in the order it is given.
// No function changes the thread's current device.
// Only Survey() exists in a build without CUDA, so call the rest under `if constexpr (kWithCuda)`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace hb::gpu {

struct DeviceInfo {
  int ordinal = 0;
  std::string name;
  int capability = 0;  // 90 for compute capability 9.0.
  double memory_bytes = 0;
};

struct Inventory {
  std::vector<DeviceInfo> usable;
  std::string obstacle;  // Why a GPU cannot be used, and what to do. Empty if there is no problem.
  std::string toolkit;   // The CUDA version of the build; empty without CUDA.
};

// Lists the GPUs. It initialises the driver, but no device.
Inventory Survey();

// Why a listed GPU cannot start now, or an empty string. Unless it has started already, this takes a few tenths of a
// second. It is left started only if `keeps_it`.
std::string StartObstacle(int device, bool keeps_it);

// Whether this process has already initialised a device, which is slow.
bool Started();

// Null if there is too little memory.
void* Allocate(int device, size_t bytes);
void Free(int device, void* pointer, size_t bytes) noexcept;
// Pinned memory on the host, which kernels can also read and write in place. Null if there is too little.
void* AllocateOnHost(int device, size_t bytes);
void FreeOnHost(int device, void* pointer) noexcept;
// For tests: treats cards as if they had no memory pools. No memory may be allocated at the time.
void PretendNoPools(bool pretend);
// Whether the process may cache freed memory for reuse.
void KeepFreedMemory(bool keep);
size_t FreeBytes(int device);
// The peak memory that the driver has reserved since the last call, including freed buffers.
size_t TakePeakBytes(int device);
// Gives freed memory back to the driver.
void Trim(int device);

// The device on which [pointer, pointer + bytes) lies within one allocation, or -1.
int DeviceHolding(const void* pointer, size_t bytes);

// Waits for every stream of this process on the device, other libraries' included.
void WaitForAll(int device);

void Zero(int device, void* pointer, size_t bytes);

// Either side may be on the host. The source may be reused on return, and a host destination is ready.
void CopyToDevice(int device, void* to, const void* from, size_t bytes);
void CopyToHost(int device, void* to, const void* from, size_t bytes);

// Starts a copy from pinned memory. It runs after all earlier work, and overlaps later work until AwaitCopy(). Two
// copies can be in flight, with `turn` 0 and 1.
void StartCopy(int device, int turn, void* to, const void* from, size_t bytes);
void AwaitCopy(int device, int turn) noexcept;

// Uploads `bytes` through pinned buffers. fill(offset, length, out) writes one piece while the previous one is copied.
// Offsets are multiples of 1 MiB.
void Stage(int device, void* to, size_t bytes, const std::function<void(size_t, size_t, void*)>& fill);

// Calls steps(0) to steps(count - 1) on separate streams, so that their kernels may overlap. They run after all earlier
// work and before all later work, and may not allocate or free. It then calls meanwhile(), whose work does not wait for
// them.
void RunTogether(int device, int64_t count, const std::function<void(int64_t)>& steps,
                 const std::function<void()>& meanwhile);

// Records the launches that `steps` makes in a CUDA graph, without running them. The result launches the graph.
std::function<void()> Record(int device, const std::function<void()>& steps);

}  // namespace hb::gpu
