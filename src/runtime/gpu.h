// The CUDA runtime, for code that nvcc does not compile. Work on a device runs in the order it is given.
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
  std::string obstacle;  // Why a GPU cannot be used, and what to do; empty if nothing stands in the way.
  std::string toolkit;   // The CUDA version of the build; empty without CUDA.
};

// Starts the driver, but no device.
Inventory Survey();

// Whether this process has already paid for starting a device.
bool Started();

// Null if there is too little memory.
void* Allocate(int device, size_t bytes);
void Free(int device, void* pointer, size_t bytes) noexcept;
// Pinned memory on the host, which kernels can also read and write in place. Null if there is too little.
void* AllocateOnHost(int device, size_t bytes);
void FreeOnHost(int device, void* pointer) noexcept;
// Whether freed memory may stay with the process, for its next use.
void KeepFreedMemory(bool keep);
size_t FreeBytes(int device);
// The most that the driver has set aside for this process's buffers, freed ones included, since the last call.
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

// A copy from AllocateOnHost()'s memory that comes after all earlier work, and runs beside later work up to
// AwaitCopy(). Two can be under way, in turns 0 and 1.
void StartCopy(int device, int turn, void* to, const void* from, size_t bytes);
void AwaitCopy(int device, int turn) noexcept;

// Sends `bytes` through pinned buffers. fill(offset, length, out) writes one piece while the last one travels.
// Offsets are multiples of 1 MiB.
void Stage(int device, void* to, size_t bytes, const std::function<void(size_t, size_t, void*)>& fill);

// Calls steps(0) to steps(count - 1), whose launches may then run at the same time. They come after all earlier work
// and before all later work, and may not allocate or free. Then it calls meanwhile(), whose work does not wait for
// them.
void RunTogether(int device, int64_t count, const std::function<void(int64_t)>& steps,
                 const std::function<void()>& meanwhile);

// Records the launches that `steps` makes, without running them. The result launches them all at once.
std::function<void()> Record(int device, const std::function<void()>& steps);

}  // namespace hb::gpu
