// The few calls of MPI that a fit needs. The library is loaded when it is first wanted, so the package builds and loads
// without it. Every buffer is on the host.
//
// A call throws if MPI reports an error, or if the other processes take too long. No later call can then be made.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hb::mpi {

// Joins the other processes. It uses whichever of these files the process has loaded already, or else the first that
// can be loaded. Later calls do nothing.
void Start(const std::vector<std::string>& libraries);
// Why MPI cannot be used, or an empty string if it is running.
std::string Obstacle();
inline bool IsRunning() { return Obstacle().empty(); }
// Every process must call it.
void Stop();

int Rank();
int Size();

// The longest that a call may wait. MPI itself cannot tell a cut link from a slow process.
void SetTimeout(double seconds);

// Each replaces `values` with the result over all processes.
void Sum(int64_t* values, int64_t count);
void Maximum(uint64_t* values, int64_t count);
void BitwiseOr(uint64_t* values, int64_t count);
// Like Maximum(), for a call that other processes may reach much later. It sleeps while it waits, to free the core.
void MaximumWithBackoff(uint64_t* values, int count);

void Broadcast(void* bytes, int64_t count, int from_rank);

}  // namespace hb::mpi
