// What a file needs in order to launch kernels.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "runtime/gpu_driver.h"

namespace hb::gpu {

struct Device {
  cudaStream_t stream = nullptr;
  int multiprocessors = 0;
  int shared_bytes_per_block = 0;
  bool overlaps_launches = false;  // A kernel may start before the one before it has finished.
};

// A device that is the thread's current one for as long as this exists. It is started if need be.
class Use : public Device {
 public:
  explicit Use(int device);

 private:
  ContextKeeper keeper_;
};

// Throws an Error that names `action`, unless the call succeeded.
void Check(cudaError_t status, const char* action);

// Every kernel calls this before it touches global memory. From Hopper on, it also lets the next kernel start up.
__device__ inline void AwaitEarlierKernels() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

struct LaunchShape {
  int64_t blocks;
  int threads;
  int64_t shared_bytes = 0;
};

template <class... Parameters, class... Arguments>
void Launch(const Device& device, void (*kernel)(Parameters...), LaunchShape shape, const Arguments&... arguments) {
  // A kernel has 48 KiB unless it asks for more, and its static arrays count towards that.
  constexpr int64_t kSharedBytesWithoutAsking = 30 * 1024;
  if (shape.shared_bytes > kSharedBytesWithoutAsking) {
    Check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shape.shared_bytes),
          "reserve shared memory");
  }
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(shape.blocks);
  config.blockDim = dim3(shape.threads);
  config.dynamicSmemBytes = shape.shared_bytes;
  config.stream = device.stream;
  config.attrs = &overlap;
  config.numAttrs = device.overlaps_launches ? 1 : 0;
  Check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

}  // namespace hb::gpu
