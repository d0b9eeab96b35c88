#include "runtime/gpu_driver.h"

#include <algorithm>

#include "runtime/error.h"
#include "runtime/system.h"

namespace hb::gpu {
namespace {

Driver Load() {
  std::string obstacle;
  void* library = os::OpenLibrary("libcuda.so.1", &obstacle);
  if (library == nullptr) Fail("The NVIDIA driver could not be loaded (", obstacle, "). Install it.");
  const auto find = [&](auto* function, const char* name) {
    *function = reinterpret_cast<std::remove_pointer_t<decltype(function)>>(os::FindSymbol(library, name));
    if (*function == nullptr) Fail("The NVIDIA driver has no ", name, ". Update it.");
  };
  Driver driver{};
  find(&driver.get_error_string, "cuGetErrorString");
  find(&driver.device_get, "cuDeviceGet");
  find(&driver.retain_primary_context, "cuDevicePrimaryCtxRetain");
  find(&driver.release_primary_context, "cuDevicePrimaryCtxRelease_v2");
  find(&driver.get_current_context, "cuCtxGetCurrent");
  find(&driver.set_current_context, "cuCtxSetCurrent");
  find(&driver.get_address_range, "cuMemGetAddressRange_v2");
  find(&driver.get_pointer_attribute, "cuPointerGetAttribute");
  return driver;
}

}  // namespace

const Driver& Driver::Installed() {
  static const Driver driver = Load();
  return driver;
}

// Machine code runs on later cards of its own major version. Only the newest architecture is also embedded as PTX,
// which runs on every later card.
bool CanRunOn(int capability, const std::vector<int>& built) {
  const int newest = *std::max_element(built.begin(), built.end());
  return std::any_of(built.begin(), built.end(),
                     [&](int one) { return one <= capability && (one / 10 == capability / 10 || one == newest); });
}

std::string ContextObstacle(const Driver& driver, int ordinal) {
  constexpr int kDeviceUnavailable = 46;
  int device = 0;
  void* context = nullptr;
  int status = driver.device_get(&device, ordinal);
  if (status == 0) status = driver.retain_primary_context(&context, device);
  if (status == 0) {
    driver.release_primary_context(device);
    return "";
  }
  if (status == kDeviceUnavailable)
    return "It is in exclusive mode and another process is using it, or its compute mode is prohibited. See "
           "nvidia-smi.";
  const char* text = nullptr;
  driver.get_error_string(status, &text);
  return "CUDA reports: " + (text != nullptr ? text : "error " + std::to_string(status)) + ". See nvidia-smi.";
}

// Virtual memory, as in torch's expandable segments, is a reserved range into which segments are mapped. The driver
// reports one segment at a time, and any two allocations may be neighbours, so each must start the same range.
bool IsOneAllocation(const Driver& driver, uint64_t address, size_t bytes) {
  constexpr int kRangeStart = 11;
  uint64_t first_range = 0;
  for (uint64_t at = address; at == address || at - address < bytes;) {
    uint64_t base = 0;
    size_t size = 0;
    uint64_t range = 0;
    if (driver.get_address_range(&base, &size, at) != 0 || base + size <= at) return false;
    if (driver.get_pointer_attribute(&range, kRangeStart, at) != 0) return false;
    if (at == address) first_range = range;
    if (range != first_range) return false;
    at = base + size;
  }
  return true;
}

}  // namespace hb::gpu
