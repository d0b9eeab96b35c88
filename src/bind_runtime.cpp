#include "convert.h"
#include "runtime/gpu.h"
#include "runtime/random.h"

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
int engine_cores() { return hb::AvailableCores(); }

// [[Rcpp::export(rng = false)]]
void engine_stop_threads() { hb::StopThreads(); }

// Uniform draws that leave R's generator alone.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_hold_out_draws(double seed, int n) {
  const hb::RandomStream random(static_cast<int64_t>(seed), hb::Purpose::kHoldOut, 0, 0);
  Rcpp::NumericVector draws(n);
  for (int i = 0; i < n; ++i) draws[i] = random.Uniform(i);
  return draws;
}

// For benchmarks and tests: the bytes that the engine holds, and the most that it has held since the last call.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_memory_use(const Rcpp::List& where) {
  const hb::MemoryUse use = hb::TakeMemoryUse(hb::r::AsContext(where));
  return Rcpp::NumericVector::create(Rcpp::_["bytes"] = use.bytes, Rcpp::_["peak"] = use.peak,
                                     Rcpp::_["reserved_peak"] = use.reserved_peak);
}

// For tests. A negative number turns each off.
// [[Rcpp::export(rng = false)]]
void engine_inject_faults(double memory = -1, double allocation = -1) {
  hb::PretendMemoryIs(static_cast<int64_t>(memory));
  hb::FailAllocationNumber(static_cast<int64_t>(allocation));
}
