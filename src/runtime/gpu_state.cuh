// What the process keeps for each GPU that it has started. Only the files gpu*.cu use it.
#pragma once

#include <array>
#include <new>

#include "runtime/launch.cuh"

namespace hb::gpu {

struct Slot {
  void* pinned = nullptr;
  cudaEvent_t sent = nullptr;
};

struct State : Device {
  bool can_overlap_launches = false;
  cudaMemPool_t pool = nullptr;  // Null on a card that has none, as some virtual GPUs.
  size_t bytes_in_use = 0;
  size_t peak_bytes = 0;
  std::array<Slot, 3> slots;
  size_t next_slot = 0;
  std::array<cudaStream_t, 8> side_streams{};
  cudaEvent_t handover = nullptr;
  cudaStream_t copy_stream = nullptr;
  cudaEvent_t copy_may_start = nullptr;
  std::array<cudaEvent_t, 2> copied{};
};

bool InForkedChild();

// Like Use, with all the device's state.
class Current {
 public:
  explicit Current(int device);
  // For a device that has started. A failure is left for the next launch to report.
  Current(int device, std::nothrow_t) noexcept;

  State* operator->() const { return state_; }

 private:
  ContextKeeper keeper_;
  State* state_;
};

}  // namespace hb::gpu
