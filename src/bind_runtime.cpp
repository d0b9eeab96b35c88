#include "convert.h"
#include "runtime/gpu.h"
#include "runtime/system.h"

// [[Rcpp::export(rng = false)]]
Rcpp::List engine_devices() {
  const hb::gpu::Inventory inventory = hb::gpu::Survey();
  Rcpp::IntegerVector ordinal;
  Rcpp::CharacterVector name;
  Rcpp::IntegerVector capability;
  Rcpp::NumericVector memory;
  for (const hb::gpu::DeviceInfo& device : inventory.usable) {
    ordinal.push_back(device.ordinal);
    name.push_back(device.name);
    capability.push_back(device.capability);
    memory.push_back(device.memory_bytes);
  }
  return Rcpp::List::create(Rcpp::_["ordinal"] = ordinal, Rcpp::_["name"] = name, Rcpp::_["capability"] = capability,
                            Rcpp::_["memory"] = memory, Rcpp::_["obstacle"] = inventory.obstacle,
                            Rcpp::_["toolkit"] = inventory.toolkit);
}

// [[Rcpp::export(rng = false)]]
bool engine_gpu_started() {
  if constexpr (hb::kWithCuda) return hb::gpu::Started();
  return false;
}

// [[Rcpp::export(rng = false)]]
std::string engine_start_obstacle(int ordinal, bool keeps_it) {
  if constexpr (hb::kWithCuda) return hb::gpu::StartObstacle(ordinal, keeps_it);
  return hb::gpu::Survey().obstacle;
}

// [[Rcpp::export(rng = false)]]
int engine_cores() { return hb::os::UsableCores(); }

// [[Rcpp::export(rng = false)]]
std::vector<int> engine_allowed_cores() { return hb::os::AllowedCores(); }

// [[Rcpp::export(rng = false)]]
void engine_stop_threads() { hb::StopThreads(); }

// A negative number lifts the cap.
// [[Rcpp::export(rng = false)]]
void engine_cap_memory(double bytes) { hb::CapMemory(static_cast<int64_t>(hb::Min(bytes, 0x1p60))); }

// [[Rcpp::export(rng = false)]]
void engine_trim(const Rcpp::List& where) {
  [[maybe_unused]] const hb::Context context = hb::r::AsContext(where);
  if constexpr (hb::kWithCuda) {
    if (context.OnGpu()) hb::gpu::Trim(context.device);
  }
}
