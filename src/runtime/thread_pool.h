// The host's worker threads. They start on first use, and afresh in a forked child.
#pragma once

#include <cstdint>
#include <functional>

namespace hb {

// Calls body(task, worker) for each task in [0, tasks), with worker in [0, threads), and rethrows the first exception.
// Only one thread may call it at a time. The exception is a body of RunSideBySide(), whose tasks go to the spare
// threads. A nested call runs its tasks on the calling thread.
void RunTasks(int threads, int64_t tasks, const std::function<void(int64_t, int)>& body);

// Calls body(begin, end, worker) on ranges that cover [0, n). Only the last is shorter than `grain`.
void RunRanges(int threads, int64_t n, int64_t grain, const std::function<void(int64_t, int64_t, int)>& body);

// Calls body(k) for each k in [0, count), up to `threads` at once, and rethrows the first exception. Threads that have
// no k left help with the tasks that the others pass to RunTasks().
void RunSideBySide(int threads, int64_t count, const std::function<void(int64_t)>& body);

// Joins the workers, so that the library can be unloaded.
void StopThreads();

}  // namespace hb
