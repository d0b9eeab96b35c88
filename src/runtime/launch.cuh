// What a file needs in order to launch kernels.
#pragma once

#include <cuda_runtime.h>

namespace hb::gpu {

struct Device {
  cudaStream_t stream = nullptr;
  int multiprocessors = 0;
  int shared_bytes_per_block = 0;
};

// Makes the device current, starting it if need be.
const Device& Use(int device);

// Throws an Error that names `action`, unless the call succeeded.
void Check(cudaError_t status, const char* action);

inline void CheckLaunch() { Check(cudaGetLastError(), "launch a kernel"); }

}  // namespace hb::gpu
