#include "runtime/thread_pool.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <fstream>
#include <mutex>
#include <thread>
#include <utility>

#include "runtime/interrupt.h"
#include "runtime/portable.h"

namespace hb {
namespace {

// Waits without a system call at first, since the steps of a tree follow each other faster than one returns. False if
// `is_ready` has not come true in `patience`.
template <class Condition>
bool SpinUntil(std::chrono::microseconds patience, Condition is_ready) {
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    for (int spin = 0; spin < 64; ++spin) {
      if (is_ready()) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#elif defined(__aarch64__)
      asm volatile("yield");
#endif
    }
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > patience) return false;
    if (waited > std::chrono::microseconds(30)) std::this_thread::yield();
  }
}

class Pool {
 public:
  Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  ~Pool() {
    stopping_ = true;
    for (Worker& worker : workers_) Wake(&worker);
    for (Worker& worker : workers_) worker.thread.join();
  }

  bool BelongsToThisProcess() const { return owner_ == getpid(); }

  bool IsBusy() const { return unfinished_ != 0; }

  void Run(int threads, int64_t tasks, const std::function<void(int64_t, int)>& body) {
    const auto wanted = static_cast<int>(std::min<int64_t>(threads, tasks));
    Hire(wanted - 1);
    body_ = &body;
    tasks_ = tasks;
    failed_ = false;
    unfinished_ = tasks;
    offer_ = int64_t{wanted} << kThreadsShift | tasks;
    for (int i = 0; i < Min(wanted - 1, static_cast<int>(workers_.size())); ++i) {
      if (workers_[i].asleep) Wake(&workers_[i]);
    }
    Work(0);
    SpinUntil(std::chrono::hours(1 << 16), [&] { return unfinished_ == 0; });
    if (failed_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  static constexpr int kThreadsShift = 48;
  static constexpr int64_t kTasksMask = (int64_t{1} << kThreadsShift) - 1;

  struct Worker {
    std::thread thread;
    std::mutex mutex;
    std::condition_variable wake;
    std::atomic<bool> asleep{false};
  };

  static bool IsFor(int64_t offer, int worker) { return (offer & kTasksMask) > 0 && worker < offer >> kThreadsShift; }

  static void Wake(Worker* worker) {
    { const std::lock_guard<std::mutex> lock(worker->mutex); }
    worker->wake.notify_one();
  }

  // No result depends on the number of threads, so a system that refuses one gets the work done by fewer.
  void Hire(int count) {
    while (static_cast<int>(workers_.size()) < count) {
      Worker& worker = workers_.emplace_back();
      try {
        worker.thread = std::thread(&Pool::Serve, this, &worker, static_cast<int>(workers_.size()));
      } catch (const std::system_error&) {
        workers_.pop_back();
        return;
      }
    }
  }

  // The job's fields are read only while holding one of its tasks, so they cannot yet belong to the next job.
  void Work(int worker) {
    for (int64_t offer = offer_; IsFor(offer, worker);) {
      if (!offer_.compare_exchange_weak(offer, offer - 1)) continue;
      try {
        if (!failed_) (*body_)(tasks_ - (offer & kTasksMask), worker);
        if (!failed_) PollInterrupt();
      } catch (...) {
        if (!failed_.exchange(true)) failure_ = std::current_exception();
      }
      --unfinished_;
      offer = offer_;
    }
  }

  void Serve(Worker* self, int number) {
    const auto is_needed = [&] { return IsFor(offer_, number) || stopping_; };
    while (!stopping_) {
      if (!SpinUntil(std::chrono::microseconds(500), is_needed)) {
        std::unique_lock<std::mutex> lock(self->mutex);
        self->asleep = true;
        if (!is_needed()) self->wake.wait(lock);  // Woken too late for this job, it spins for the next.
        self->asleep = false;
      }
      Work(number);
    }
  }

  alignas(64) std::atomic<int64_t> offer_{0};  // The threads that may take part, and the tasks not yet taken.
  std::atomic<bool> stopping_{false};
  alignas(64) std::atomic<int64_t> unfinished_{0};
  alignas(64) const std::function<void(int64_t, int)>* body_ = nullptr;
  int64_t tasks_ = 0;
  std::exception_ptr failure_;
  std::deque<Worker> workers_;
  pid_t owner_ = getpid();
  std::atomic<bool> failed_{false};
};

// Never destroyed in a forked child, which has the parent's pool in memory but none of its threads.
Pool* pool = nullptr;

int QuotaCores() {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<int>(DivideUp(quota, period)) : std::numeric_limits<int>::max();
}

}  // namespace

int AvailableCores() {
  static const int quota = QuotaCores();
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return Clamp(CPU_COUNT(&allowed), 1, quota);
#endif
  return Clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, quota);
}

void RunTasks(int threads, int64_t tasks, const std::function<void(int64_t, int)>& body) {
  if (threads > 1 && tasks > 1) {
    if (pool == nullptr || !pool->BelongsToThisProcess()) pool = new Pool;
    // The handler of an interrupt can call the engine from inside a job.
    if (!pool->IsBusy()) return pool->Run(threads, tasks, body);
  }
  for (int64_t task = 0; task < tasks; ++task) {
    body(task, 0);
    PollInterrupt();
  }
}

void RunRanges(int threads, int64_t n, int64_t grain, const std::function<void(int64_t, int64_t, int)>& body) {
  const int64_t length = std::max({grain, DivideUp(n, int64_t{16} * threads), int64_t{1}});
  RunTasks(threads, DivideUp(n, length),
           [&](int64_t task, int worker) { body(task * length, std::min(n, (task + 1) * length), worker); });
}

void StopThreads() {
  if (pool != nullptr && pool->BelongsToThisProcess()) delete pool;
  pool = nullptr;
}

}  // namespace hb
