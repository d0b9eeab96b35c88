#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <map>

#include "runtime/error.h"
#include "runtime/gpu.h"
#include "runtime/launch.cuh"
#include "runtime/portable.h"

namespace hb::gpu {
namespace {

constexpr size_t kMiB = size_t{1} << 20;
constexpr size_t kStageBytes = 16 * kMiB;
// Freed memory up to this much stays with the process, so that repeated calls do not wait for the driver.
constexpr uint64_t kCachedBytes = 512 * kMiB;
constexpr int kLeastCapability = 75;
constexpr const char* kForked =
    "CUDA cannot be used in a forked process whose parent has used it. Use the CPU there, or a PSOCK cluster.";

struct Slot {
  void* pinned = nullptr;
  cudaEvent_t sent = nullptr;
};

struct State : Device {
  cudaMemPool_t pool = nullptr;
  std::array<Slot, 3> slots;
  std::array<cudaStream_t, 8> side_streams{};
  cudaEvent_t handover = nullptr;
  cudaStream_t copy_stream = nullptr;
  cudaEvent_t copy_may_start = nullptr;
  std::array<cudaEvent_t, 2> copied{};
  size_t next_slot = 0;
  size_t bytes_in_use = 0;
};

pid_t first_user = 0;
bool keeps_freed_memory = true;
std::map<int, State> states;

bool InForkedChild() { return first_user != 0 && first_user != getpid(); }

// The pool's threshold counts memory in use as well as freed memory.
void SetBytesInUse(State* state, size_t bytes) {
  state->bytes_in_use = bytes;
  uint64_t threshold = bytes + (keeps_freed_memory ? kCachedBytes : 0);
  cudaMemPoolSetAttribute(state->pool, cudaMemPoolAttrReleaseThreshold, &threshold);
}

State Start(int device) {
  State state;
  Check(cudaStreamCreateWithFlags(&state.stream, cudaStreamNonBlocking), "start");
  Check(cudaDeviceGetAttribute(&state.multiprocessors, cudaDevAttrMultiProcessorCount, device), "start");
  Check(cudaDeviceGetAttribute(&state.shared_bytes_per_block, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
        "start");
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  Check(cudaMemPoolCreate(&state.pool, &properties), "create a memory pool");
  return state;
}

State& StateOf(int device) {
  if (InForkedChild()) Fail(kForked);
  first_user = getpid();
  Check(cudaSetDevice(device), "start");
  const auto found = states.find(device);
  return found != states.end() ? found->second : states.emplace(device, Start(device)).first->second;
}

// Code for one architecture runs on every later one, since the newest is also embedded as PTX.
int OldestBuiltCapability() {
  int oldest = std::numeric_limits<int>::max();
  for (const int architecture : {__CUDA_ARCH_LIST__}) oldest = Min(oldest, architecture / 10);
  return Max(oldest, kLeastCapability);
}

__global__ void EmptyKernel() {}

// The kernels wait for one another only if they were compiled for Hopper or later, whatever card they run on. Graphs
// can record the overlap from CUDA 12.3 on.
bool CanOverlapLaunches() {
  cudaFuncAttributes attributes{};
  Check(cudaFuncGetAttributes(&attributes, EmptyKernel), "report its properties");
  int driver = 0;
  Check(cudaDriverGetVersion(&driver), "report its properties");
  return Min(CUDART_VERSION, driver) >= 12030 && attributes.ptxVersion >= 90;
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
  first_user = getpid();
  for (int device = 0; device < count; ++device) {
    cudaDeviceProp properties{};
    Check(cudaGetDeviceProperties(&properties, device), "report its properties");
    const int capability = properties.major * 10 + properties.minor;
    if (capability >= OldestBuiltCapability()) {
      inventory.usable.push_back({device, properties.name, capability, static_cast<double>(properties.totalGlobalMem)});
    } else {
      inventory.obstacle = std::string(properties.name) + " has architecture " + std::to_string(capability) +
                           ", and this build needs " + std::to_string(OldestBuiltCapability()) +
                           " or later. If it is 75 or later, set HISTBOOST_CUDA_ARCHS to it and reinstall histboost.";
    }
  }
  return inventory;
}

}  // namespace

void Check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, which the next launch would otherwise report.
  Fail("The GPU failed to ", action, ": ", cudaGetErrorString(status), ".");
}

const Device& Use(int device) { return StateOf(device); }

Inventory Survey() {
  static const Inventory inventory = AskDriver();
  return InForkedChild() ? Inventory{{}, kForked, inventory.toolkit} : inventory;
}

bool Started() { return !states.empty() && !InForkedChild(); }

void* Allocate(int device, size_t bytes) {
  State& state = StateOf(device);
  void* pointer = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&pointer, bytes, state.pool, state.stream);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  Check(status, "allocate memory");
  SetBytesInUse(&state, state.bytes_in_use + bytes);
  return pointer;
}

void Free(int device, void* pointer, size_t bytes) noexcept {
  if (InForkedChild()) return;
  cudaSetDevice(device);
  State& state = states.find(device)->second;
  cudaFreeAsync(pointer, state.stream);
  SetBytesInUse(&state, state.bytes_in_use - bytes);
  // The pool returns memory to the driver only when the stream is synchronised.
  if (state.bytes_in_use == 0) cudaStreamSynchronize(state.stream);
}

void* AllocateOnHost(int device, size_t bytes) {
  StateOf(device);
  void* pointer = nullptr;
  const cudaError_t status = cudaMallocHost(&pointer, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  Check(status, "pin host memory");
  return pointer;
}

void FreeOnHost(int device, void* pointer) noexcept {
  if (InForkedChild()) return;
  cudaSetDevice(device);
  cudaStreamSynchronize(states.find(device)->second.stream);
  cudaFreeHost(pointer);
}

void KeepFreedMemory(bool keep) { keeps_freed_memory = keep; }

size_t FreeBytes(int device) {
  const State& state = StateOf(device);
  size_t free = 0;
  size_t total = 0;
  Check(cudaMemGetInfo(&free, &total), "report its memory");
  uint64_t reserved = 0;
  Check(cudaMemPoolGetAttribute(state.pool, cudaMemPoolAttrReservedMemCurrent, &reserved), "report its memory");
  return free + (Max<size_t>(reserved, state.bytes_in_use) - state.bytes_in_use);
}

size_t TakePeakBytes(int device) {
  const State& state = StateOf(device);
  uint64_t peak = 0;
  uint64_t none = 0;
  Check(cudaMemPoolGetAttribute(state.pool, cudaMemPoolAttrReservedMemHigh, &peak), "report its memory");
  Trim(device);
  Check(cudaMemPoolSetAttribute(state.pool, cudaMemPoolAttrReservedMemHigh, &none), "report its memory");
  return peak;
}

void Trim(int device) {
  const State& state = StateOf(device);
  Check(cudaStreamSynchronize(state.stream), "finish its work");
  Check(cudaMemPoolTrimTo(state.pool, 0), "free memory");
}

int DeviceHolding(const void* pointer, size_t bytes) {
  const Inventory inventory = Survey();
  if (inventory.usable.empty()) Fail("There is no usable GPU. ", inventory.obstacle);
  cudaPointerAttributes attributes{};
  if (cudaPointerGetAttributes(&attributes, pointer) != cudaSuccess) cudaGetLastError();
  if (attributes.type != cudaMemoryTypeDevice && attributes.type != cudaMemoryTypeManaged) return -1;
  StateOf(attributes.device);
  // Only the driver API knows an allocation's size. The runtime has already loaded the driver.
  using FindRange = int (*)(uint64_t * base, size_t * size, uint64_t address);
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  static const auto find_range = reinterpret_cast<FindRange>(dlsym(driver, "cuMemGetAddressRange_v2"));
  if (find_range == nullptr) Fail("The NVIDIA driver cannot tell the size of an allocation. Update it.");
  const auto address = reinterpret_cast<uint64_t>(pointer);
  uint64_t base = 0;
  size_t size = 0;
  return find_range(&base, &size, address) == 0 && bytes <= base + size - address ? attributes.device : -1;
}

void WaitForAll(int device) {
  StateOf(device);
  Check(cudaDeviceSynchronize(), "finish its work");
}

void Zero(int device, void* pointer, size_t bytes) {
  Check(cudaMemsetAsync(pointer, 0, bytes, Use(device).stream), "clear memory");
}

void CopyToDevice(int device, void* to, const void* from, size_t bytes) {
  Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, Use(device).stream), "receive data");
}

void CopyToHost(int device, void* to, const void* from, size_t bytes) {
  const State& state = StateOf(device);
  Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, state.stream), "send data");
  Check(cudaStreamSynchronize(state.stream), "finish its work");
}

void StartCopy(int device, int turn, void* to, const void* from, size_t bytes) {
  State& state = StateOf(device);
  if (state.copy_stream == nullptr)
    Check(cudaStreamCreateWithFlags(&state.copy_stream, cudaStreamNonBlocking), "start");
  for (cudaEvent_t* event : {&state.copy_may_start, &state.copied[turn]}) {
    if (*event == nullptr) Check(cudaEventCreateWithFlags(event, cudaEventDisableTiming), "create an event");
  }
  Check(cudaEventRecord(state.copy_may_start, state.stream), "synchronise its streams");
  Check(cudaStreamWaitEvent(state.copy_stream, state.copy_may_start), "synchronise its streams");
  Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, state.copy_stream), "receive a page");
  Check(cudaEventRecord(state.copied[turn], state.copy_stream), "synchronise its streams");
}

// It cannot throw, so any error is left for the next launch to report.
void AwaitCopy(int device, int turn) noexcept {
  const State& state = states.find(device)->second;
  if (state.copied[turn] != nullptr) cudaStreamWaitEvent(state.stream, state.copied[turn]);
}

void Stage(int device, void* to, size_t bytes, const std::function<void(size_t, size_t, void*)>& fill) {
  State& state = StateOf(device);
  if (bytes <= 2 * kMiB && state.slots[0].pinned == nullptr) {  // Pinning would take longer than the copy.
    std::vector<uint64_t> pageable(bytes / sizeof(uint64_t) + 1);
    fill(0, bytes, pageable.data());
    CopyToDevice(device, to, pageable.data(), bytes);
    return;
  }
  for (Slot& slot : state.slots) {
    if (slot.sent == nullptr) Check(cudaEventCreateWithFlags(&slot.sent, cudaEventDisableTiming), "create an event");
    if (slot.pinned == nullptr) Check(cudaMallocHost(&slot.pinned, kStageBytes), "pin host memory");
  }
  for (size_t offset = 0; offset < bytes; offset += kStageBytes) {
    Slot& slot = state.slots[state.next_slot++ % state.slots.size()];

    Check(cudaEventSynchronize(slot.sent), "receive data");
    const size_t length = Min(kStageBytes, bytes - offset);
    fill(offset, length, slot.pinned);
    CopyToDevice(device, static_cast<char*>(to) + offset, slot.pinned, length);
    Check(cudaEventRecord(slot.sent, state.stream), "receive data");
  }
}

void RunTogether(int device, int64_t count, const std::function<void(int64_t)>& steps,
                 const std::function<void()>& meanwhile) {
  State& state = StateOf(device);
  if (state.handover == nullptr)
    Check(cudaEventCreateWithFlags(&state.handover, cudaEventDisableTiming), "create an event");
  const cudaStream_t main = state.stream;
  const auto used = Min<int64_t>(count, state.side_streams.size());
  Check(cudaEventRecord(state.handover, main), "synchronise its streams");
  for (int64_t k = 0; k < used; ++k) {
    cudaStream_t& side = state.side_streams[k];
    if (side == nullptr) Check(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking), "start");
    Check(cudaStreamWaitEvent(side, state.handover), "synchronise its streams");
  }
  std::exception_ptr failure;
  try {
    for (int64_t i = 0; i < count; ++i) {
      state.stream = state.side_streams[i % used];
      steps(i);
    }
    state.stream = main;
    meanwhile();
  } catch (...) {
    failure = std::current_exception();
  }
  state.stream = main;
  for (int64_t k = 0; k < used; ++k) {
    Check(cudaEventRecord(state.handover, state.side_streams[k]), "synchronise its streams");
    Check(cudaStreamWaitEvent(main, state.handover), "synchronise its streams");
  }
  if (failure) std::rethrow_exception(failure);
}

std::function<void()> Record(int device, const std::function<void()>& steps) {
  State& state = StateOf(device);
  const cudaStream_t stream = state.stream;
  const bool overlaps = CanOverlapLaunches();
  cudaGraph_t graph = nullptr;
  Check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "record a CUDA graph");
  try {
    state.overlaps_launches = overlaps;
    steps();
    state.overlaps_launches = false;
  } catch (...) {
    state.overlaps_launches = false;
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    throw;
  }
  Check(cudaStreamEndCapture(stream, &graph), "record a CUDA graph");
  cudaGraphExec_t launchable = nullptr;
  const cudaError_t status = cudaGraphInstantiateWithFlags(&launchable, graph, 0);
  cudaGraphDestroy(graph);
  Check(status, "record a CUDA graph");
  const std::shared_ptr<CUgraphExec_st> owner(launchable, cudaGraphExecDestroy);
  return [owner, device] { Check(cudaGraphLaunch(owner.get(), Use(device).stream), "launch a CUDA graph"); };
}

}  // namespace hb::gpu
