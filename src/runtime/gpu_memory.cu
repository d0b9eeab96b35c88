#include "runtime/error.h"
#include "runtime/gpu.h"
#include "runtime/gpu_state.cuh"
#include "runtime/portable.h"

namespace hb::gpu {
namespace {

// Freed memory up to this much stays with the process, so that repeated calls do not wait for the driver.
constexpr uint64_t kCachedBytes = uint64_t{512} << 20;

bool keeps_freed_memory = true;
bool pretends_no_pools = false;

cudaMemPool_t PoolOf(const Current& state) { return pretends_no_pools ? nullptr : state->pool; }

void SetBytesInUse(const Current& state, size_t bytes) {
  state->bytes_in_use = bytes;
  state->peak_bytes = Max(state->peak_bytes, bytes);
  // The pool's threshold counts memory in use as well as freed memory.
  uint64_t threshold = bytes + (keeps_freed_memory ? kCachedBytes : 0);
  if (PoolOf(state) != nullptr) cudaMemPoolSetAttribute(state->pool, cudaMemPoolAttrReleaseThreshold, &threshold);
}

// False if there was too little memory.
bool Obtained(cudaError_t status, const char* action) {
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return false;
  }
  Check(status, action);
  return true;
}

}  // namespace

void* Allocate(int device, size_t bytes) {
  const Current state(device);
  void* pointer = nullptr;
  const cudaError_t status = PoolOf(state) != nullptr
                                 ? cudaMallocFromPoolAsync(&pointer, bytes, state->pool, state->stream)
                                 : cudaMalloc(&pointer, bytes);
  if (!Obtained(status, "allocate memory")) return nullptr;
  SetBytesInUse(state, state->bytes_in_use + bytes);
  return pointer;
}

void Free(int device, void* pointer, size_t bytes) noexcept {
  if (InForkedChild()) return;
  const Current state(device, std::nothrow);
  if (PoolOf(state) != nullptr) {
    cudaFreeAsync(pointer, state->stream);
  } else {
    cudaStreamSynchronize(state->stream);
    cudaFree(pointer);
  }
  SetBytesInUse(state, state->bytes_in_use - bytes);
  // The pool returns memory to the driver only when the stream is synchronised.
  if (state->bytes_in_use == 0) cudaStreamSynchronize(state->stream);
}

void* AllocateOnHost(int device, size_t bytes) {
  const Current state(device);
  void* pointer = nullptr;
  return Obtained(cudaMallocHost(&pointer, bytes), "pin host memory") ? pointer : nullptr;
}

void FreeOnHost(int device, void* pointer) noexcept {
  if (InForkedChild()) return;
  const Current state(device, std::nothrow);
  cudaStreamSynchronize(state->stream);
  cudaFreeHost(pointer);
}

void PretendNoPools(bool pretend) { pretends_no_pools = pretend; }

void KeepFreedMemory(bool keep) { keeps_freed_memory = keep; }

size_t FreeBytes(int device) {
  const Current state(device);
  size_t free = 0;
  size_t total = 0;
  Check(cudaMemGetInfo(&free, &total), "report its memory");
  if (PoolOf(state) == nullptr) return free;
  uint64_t reserved = 0;
  Check(cudaMemPoolGetAttribute(state->pool, cudaMemPoolAttrReservedMemCurrent, &reserved), "report its memory");
  return free + (Max<size_t>(reserved, state->bytes_in_use) - state->bytes_in_use);
}

size_t TakePeakBytes(int device) {
  const Current state(device);
  uint64_t peak = state->peak_bytes;
  state->peak_bytes = state->bytes_in_use;
  if (PoolOf(state) == nullptr) return peak;
  uint64_t none = 0;
  Check(cudaMemPoolGetAttribute(state->pool, cudaMemPoolAttrReservedMemHigh, &peak), "report its memory");
  Trim(device);
  Check(cudaMemPoolSetAttribute(state->pool, cudaMemPoolAttrReservedMemHigh, &none), "report its memory");
  return peak;
}

void Trim(int device) {
  const Current state(device);
  Check(cudaStreamSynchronize(state->stream), "finish its work");
  if (PoolOf(state) != nullptr) Check(cudaMemPoolTrimTo(state->pool, 0), "free memory");
}

int DeviceHolding(const void* pointer, size_t bytes) {
  const Inventory inventory = Survey();
  if (inventory.usable.empty()) Fail("There is no usable GPU. ", inventory.obstacle);
  const ContextKeeper keeper(Driver::Installed());
  cudaPointerAttributes attributes{};
  if (cudaPointerGetAttributes(&attributes, pointer) != cudaSuccess) cudaGetLastError();
  if (attributes.type != cudaMemoryTypeDevice && attributes.type != cudaMemoryTypeManaged) return -1;
  const Current state(attributes.device);
  return IsOneAllocation(Driver::Installed(), reinterpret_cast<uint64_t>(pointer), bytes) ? attributes.device : -1;
}

}  // namespace hb::gpu
