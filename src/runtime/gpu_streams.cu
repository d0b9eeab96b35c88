// Copies, and the order of the work on a GPU.
#include "runtime/gpu.h"
#include "runtime/gpu_state.cuh"
#include "runtime/portable.h"

namespace hb::gpu {
namespace {

constexpr size_t kMiB = size_t{1} << 20;
constexpr size_t kStageBytes = 16 * kMiB;

}  // namespace

void WaitForAll(int device) {
  const Current state(device);
  Check(cudaDeviceSynchronize(), "finish its work");
}

void Zero(int device, void* pointer, size_t bytes) {
  Check(cudaMemsetAsync(pointer, 0, bytes, Use(device).stream), "clear memory");
}

void CopyToDevice(int device, void* to, const void* from, size_t bytes) {
  Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, Use(device).stream), "receive data");
}

void CopyToHost(int device, void* to, const void* from, size_t bytes) {
  const Current state(device);
  Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, state->stream), "send data");
  Check(cudaStreamSynchronize(state->stream), "finish its work");
}

void StartCopy(int device, int turn, void* to, const void* from, size_t bytes) {
  const Current state(device);
  if (state->copy_stream == nullptr)
    Check(cudaStreamCreateWithFlags(&state->copy_stream, cudaStreamNonBlocking), "start");
  for (cudaEvent_t* event : {&state->copy_may_start, &state->copied[turn]}) {
    if (*event == nullptr) Check(cudaEventCreateWithFlags(event, cudaEventDisableTiming), "create an event");
  }
  Check(cudaEventRecord(state->copy_may_start, state->stream), "synchronise its streams");
  Check(cudaStreamWaitEvent(state->copy_stream, state->copy_may_start), "synchronise its streams");
  Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, state->copy_stream), "receive a page");
  Check(cudaEventRecord(state->copied[turn], state->copy_stream), "synchronise its streams");
}

// It cannot throw, so any error is left for the next launch to report.
void AwaitCopy(int device, int turn) noexcept {
  const Current state(device, std::nothrow);
  if (state->copied[turn] != nullptr) cudaStreamWaitEvent(state->stream, state->copied[turn]);
}

void Stage(int device, void* to, size_t bytes, const std::function<void(size_t, size_t, void*)>& fill) {
  const Current state(device);
  if (bytes <= 2 * kMiB && state->slots[0].pinned == nullptr) {  // Pinning would take longer than the copy.
    std::vector<uint64_t> pageable(bytes / sizeof(uint64_t) + 1);
    fill(0, bytes, pageable.data());
    CopyToDevice(device, to, pageable.data(), bytes);
    return;
  }
  for (Slot& slot : state->slots) {
    if (slot.sent == nullptr) Check(cudaEventCreateWithFlags(&slot.sent, cudaEventDisableTiming), "create an event");
    if (slot.pinned == nullptr) Check(cudaMallocHost(&slot.pinned, kStageBytes), "pin host memory");
  }
  for (size_t offset = 0; offset < bytes; offset += kStageBytes) {
    Slot& slot = state->slots[state->next_slot++ % state->slots.size()];
    Check(cudaEventSynchronize(slot.sent), "receive data");
    const size_t length = Min(kStageBytes, bytes - offset);
    fill(offset, length, slot.pinned);
    CopyToDevice(device, static_cast<char*>(to) + offset, slot.pinned, length);
    Check(cudaEventRecord(slot.sent, state->stream), "receive data");
  }
}

void RunTogether(int device, int64_t count, const std::function<void(int64_t)>& steps,
                 const std::function<void()>& meanwhile) {
  const Current state(device);
  if (state->handover == nullptr)
    Check(cudaEventCreateWithFlags(&state->handover, cudaEventDisableTiming), "create an event");
  const cudaStream_t main = state->stream;
  const auto used = Min<int64_t>(count, state->side_streams.size());
  Check(cudaEventRecord(state->handover, main), "synchronise its streams");
  for (int64_t k = 0; k < used; ++k) {
    cudaStream_t& side = state->side_streams[k];
    if (side == nullptr) Check(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking), "start");
    Check(cudaStreamWaitEvent(side, state->handover), "synchronise its streams");
  }
  std::exception_ptr failure;
  try {
    for (int64_t i = 0; i < count; ++i) {
      state->stream = state->side_streams[i % used];
      steps(i);
    }
    state->stream = main;
    meanwhile();
  } catch (...) {
    failure = std::current_exception();
  }
  state->stream = main;
  for (int64_t k = 0; k < used; ++k) {
    Check(cudaEventRecord(state->handover, state->side_streams[k]), "synchronise its streams");
    Check(cudaStreamWaitEvent(main, state->handover), "synchronise its streams");
  }
  if (failure) std::rethrow_exception(failure);
}

std::function<void()> Record(int device, const std::function<void()>& steps) {
  const Current state(device);
  const cudaStream_t stream = state->stream;
  cudaGraph_t graph = nullptr;
  Check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "record a CUDA graph");
  try {
    state->overlaps_launches = state->can_overlap_launches;
    steps();
    state->overlaps_launches = false;
  } catch (...) {
    state->overlaps_launches = false;
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    throw;
  }
  Check(cudaStreamEndCapture(stream, &graph), "record a CUDA graph");
  cudaGraphExec_t launchable = nullptr;
  const cudaError_t status = cudaGraphInstantiateWithFlags(&launchable, graph, 0);
  cudaGraphDestroy(graph);
  Check(status, "record a CUDA graph");
  const std::shared_ptr<CUgraphExec_st> owner(launchable, [device](cudaGraphExec_t finished) {
    const Current current(device, std::nothrow);
    cudaGraphExecDestroy(finished);
  });
  return [owner, device] { Check(cudaGraphLaunch(owner.get(), Use(device).stream), "launch a CUDA graph"); };
}

}  // namespace hb::gpu
