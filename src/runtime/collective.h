// Collective operations among the MPI processes of a distributed fit. They do nothing unless `context.distributed`.
//
// Every process must call the same operations in the same order. Each operation first checks that all processes agree
// on it. If one has failed instead, the others throw, so no process is left waiting.
#pragma once

#include <vector>

#include "runtime/context.h"

namespace hb {

// The same context, for values that are in host memory.
inline Context OnHost(Context context) {
  context.device = Context::kCpu;
  return context;
}

// The same context without communication, for values that every process already has in full.
inline Context Alone(Context context) {
  context.distributed = false;
  return context;
}

// Like SumAcrossProcesses(), but takes the maximum.
void MaxAcrossProcesses(const Context& context, uint64_t* values, int64_t count);

// Replaces a set of bits with the union of every process's.
void UniteAcrossProcesses(const Context& context, std::vector<uint64_t>* bits);

int64_t TotalAcrossProcesses(const Context& context, int64_t own);
int64_t LeastAcrossProcesses(const Context& context, int64_t own);
// The global number of this process's first row.
int64_t RowsBefore(const Context& context, int64_t rows);

// Each process's bytes, by rank. It needs MPI to be running.
std::vector<std::vector<uint8_t>> GatherBytes(const void* own, int64_t bytes);

// The host values of all processes, concatenated in rank order.
template <class T>
std::vector<T> GatherAcrossProcesses(const Context& context, const std::vector<T>& own) {
  if (!context.distributed) return own;
  std::vector<T> all;
  for (const std::vector<uint8_t>& part : GatherBytes(own.data(), own.size() * sizeof(T))) {
    all.resize(all.size() + part.size() / sizeof(T));
    if (!part.empty()) memcpy(all.data() + all.size() - part.size() / sizeof(T), part.data(), part.size());
  }
  return all;
}

// Ends a distributed job, whether it succeeded or not. `error` is empty unless this process raised an error itself.
// Returns every process's error if any failed or their calls did not match, and otherwise nothing.
std::vector<std::vector<uint8_t>> EndDistributedJob(const std::vector<uint8_t>& error);

// Whether another process's failure has stopped this one's job.
bool WasStoppedByOthers();

// Waits until all processes are ready to stop MPI. Any job that the others start meanwhile fails with `error`.
void LeaveProcesses(const std::vector<uint8_t>& error);

struct Traffic {
  int64_t exchanges = 0;
  int64_t bytes = 0;  // Of the results.
};

// The traffic since the last call.
Traffic TakeTraffic();

}  // namespace hb
