#include "runtime/gpu.h"

#ifndef HISTBOOST_WITH_CUDA
namespace hb::gpu {

Inventory Survey() {
  return {{}, "histboost was built without CUDA. Install the CUDA Toolkit, set CUDA_HOME and reinstall histboost.", ""};
}

}  // namespace hb::gpu
#endif
