// What only CUDA's driver API can do. It needs no toolkit to compile, and tests pass a stub for the driver.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace hb::gpu {

// Functions of libcuda, which return 0 if they succeed.
struct Driver {
  int (*get_error_string)(int status, const char** text);
  int (*device_get)(int* device, int ordinal);
  int (*retain_primary_context)(void** context, int device);
  int (*release_primary_context)(int device);
  int (*get_current_context)(void** context);
  int (*set_current_context)(void* context);
  int (*get_address_range)(uint64_t* base, size_t* size, uint64_t address);
  int (*get_pointer_attribute)(void* value, int attribute, uint64_t address);

  // It throws if there is none.
  static const Driver& Installed();
};

// Whether code that was built for these architectures, such as 86 and 120, can run on a card of this one.
bool CanRunOn(int capability, const std::vector<int>& built);

// Why the process cannot have a context on this card now, or an empty string. It keeps nothing on the card.
std::string ContextObstacle(const Driver& driver, int ordinal);

// Whether [address, address + bytes) is all mapped, and is part of one allocation or reserved range of addresses.
bool IsOneAllocation(const Driver& driver, uint64_t address, size_t bytes);

// Gives the thread its current CUDA context back when it ends, even if that was none. Other libraries in the process,
// such as torch, take their current device from that context.
class ContextKeeper {
 public:
  explicit ContextKeeper(const Driver& driver) : driver_(driver) { driver_.get_current_context(&found_); }
  ContextKeeper(const ContextKeeper&) = delete;
  ContextKeeper& operator=(const ContextKeeper&) = delete;
  ~ContextKeeper() { driver_.set_current_context(found_); }

 private:
  const Driver& driver_;
  void* found_ = nullptr;
};

}  // namespace hb::gpu
