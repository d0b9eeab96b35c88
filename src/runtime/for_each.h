// A loop over independent items, on either device. configure gives nvcc every file that includes this one.
#pragma once

#include "runtime/context.h"
#include "runtime/thread_pool.h"
#include "runtime/vectorised.h"

#ifdef __CUDACC__
#include "runtime/launch.cuh"
#elif defined(HISTBOOST_WITH_CUDA)
#error "In a CUDA build, nvcc must compile each file that includes for_each.h. Run configure again."
#endif

namespace hb {

#ifdef __CUDACC__
template <class Body>
__global__ void __launch_bounds__(256) ForEachKernel(int64_t n, Body body) {
  gpu::AwaitEarlierKernels();
  const int64_t stride = int64_t{gridDim.x} * blockDim.x;
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < n; i += stride) body(i);
}
#endif

// Calls body(i) for each i in [0, n), in any order. A CPU thread takes at least `grain` items. It does not wait for a
// GPU to finish.
template <class Body>
void ForEach(const Context& context, int64_t n, Body body, int64_t grain = 4096) {
  if (n <= 0) return;
#ifdef __CUDACC__
  if (context.OnGpu()) {
    const int64_t blocks = Min<int64_t>(DivideUp(n, 256), 1 << 20);
    return gpu::Launch(gpu::Use(context.device), ForEachKernel<Body>, {blocks, 256}, n, body);
  }
#endif
  RunRanges(context.threads, n, grain, [&](int64_t begin, int64_t end, int /*worker*/) {
    RunLoopOf<Body>([&] {
      for (int64_t i = begin; i < end; ++i) body(i);
    });
  });
}

}  // namespace hb
