// Finds the GPUs and starts them.
#include <map>

#include "runtime/error.h"
#include "runtime/gpu.h"
#include "runtime/gpu_state.cuh"
#include "runtime/portable.h"
#include "runtime/system.h"

namespace hb::gpu {
namespace {

constexpr int kLeastCapability = 75;
constexpr const char* kForked =
    "CUDA cannot be used in a forked process whose parent has used it. Use the CPU there, or a PSOCK cluster.";

int64_t first_user = 0;
std::map<int, State> states;

__global__ void EmptyKernel() {}

State Start(int device) {
  State state;
  cudaFuncAttributes attributes{};
  Check(cudaFuncGetAttributes(&attributes, EmptyKernel), "load this build's code");
  int driver = 0;
  Check(cudaDriverGetVersion(&driver), "start");
  // The kernels wait for one another only if they were compiled for Hopper or later, whatever card they run on. Graphs
  // can record the overlap from CUDA 12.3 on.
  state.can_overlap_launches = Min(CUDART_VERSION, driver) >= 12030 && attributes.ptxVersion >= 90;
  Check(cudaStreamCreateWithFlags(&state.stream, cudaStreamNonBlocking), "start");
  Check(cudaDeviceGetAttribute(&state.multiprocessors, cudaDevAttrMultiProcessorCount, device), "start");
  Check(cudaDeviceGetAttribute(&state.shared_bytes_per_block, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
        "start");
  int has_pools = 0;
  Check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device), "start");
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  if (has_pools != 0) Check(cudaMemPoolCreate(&state.pool, &properties), "create a memory pool");
  return state;
}

const Driver& UsableDriver() {
  if (InForkedChild()) Fail(kForked);
  if (first_user == 0) first_user = os::ProcessId();
  return Driver::Installed();
}

State& MakeCurrent(int device) {
  Check(cudaSetDevice(device), "start");
  const auto found = states.find(device);
  return found != states.end() ? found->second : states.emplace(device, Start(device)).first->second;
}

// Empty if this build can run on it.
std::string ArchitectureObstacle(const DeviceInfo& device) {
  std::vector<int> built;
  std::string listed;
  for (const int architecture : {__CUDA_ARCH_LIST__}) {
    built.push_back(architecture / 10);
    listed += (listed.empty() ? "" : " ") + std::to_string(built.back());
  }
  const std::string has = device.name + " has architecture " + std::to_string(device.capability);
  if (device.capability < kLeastCapability) return has + ", and histboost needs 75 or later.";
  if (CanRunOn(device.capability, built)) return "";
  return has + ", and this build is for " + listed + ". Add it to HISTBOOST_CUDA_ARCHS and reinstall histboost.";
}

Inventory AskDriver() {
  Inventory inventory;
  inventory.toolkit = std::to_string(CUDART_VERSION / 1000) + "." + std::to_string(CUDART_VERSION % 1000 / 10);
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) {
    cudaGetLastError();
    inventory.obstacle = status == cudaErrorInsufficientDriver
                             ? "No NVIDIA driver for CUDA " + inventory.toolkit + " was found. Install or update it."
                             : std::string("CUDA reports: ") + cudaGetErrorString(status) +
                                   ". Check nvidia-smi and CUDA_VISIBLE_DEVICES.";
    return inventory;
  }
  first_user = os::ProcessId();
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties{};
    Check(cudaGetDeviceProperties(&properties, ordinal), "report its properties");
    const DeviceInfo device{ordinal, properties.name, properties.major * 10 + properties.minor,
                            static_cast<double>(properties.totalGlobalMem)};
    const std::string obstacle = ArchitectureObstacle(device);
    if (obstacle.empty()) {
      inventory.usable.push_back(device);
    } else {
      inventory.obstacle = obstacle;
    }
  }
  return inventory;
}

}  // namespace

bool InForkedChild() { return first_user != 0 && first_user != os::ProcessId(); }

Current::Current(int device) : keeper_(UsableDriver()), state_(&MakeCurrent(device)) {}

Current::Current(int device, std::nothrow_t) noexcept
    : keeper_(Driver::Installed()), state_(&states.find(device)->second) {
  cudaSetDevice(device);
}

Use::Use(int device) : keeper_(UsableDriver()) { static_cast<Device&>(*this) = MakeCurrent(device); }

void Check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, which the next launch would otherwise report.
  Fail("The GPU failed to ", action, ": ", cudaGetErrorString(status), ".");
}

Inventory Survey() {
  static const Inventory inventory = AskDriver();
  return InForkedChild() ? Inventory{{}, kForked, inventory.toolkit} : inventory;
}

std::string StartObstacle(int device, bool keeps_it) {
  try {
    if (!keeps_it && states.count(device) == 0) return ContextObstacle(UsableDriver(), device);
    const Current started(device);
    return "";
  } catch (const Error& error) {
    const std::string obstacle = InForkedChild() ? "" : ContextObstacle(Driver::Installed(), device);
    return obstacle.empty() ? error.what() : obstacle;
  }
}

bool Started() { return !states.empty() && !InForkedChild(); }

}  // namespace hb::gpu
