#include "runtime/thread_pool.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <fstream>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/portable.h"

namespace hb {
namespace {

struct Job {
  const std::function<void(int64_t, int)>* body = nullptr;
  int64_t tasks = 0;
  int threads = 0;
  std::atomic<int64_t> next{0};
  std::atomic<int64_t> finished{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;

  // A worker that arrives after the last task was claimed never touches `body`, which may be gone by then.
  void Work(int worker) {
    if (worker >= threads) return;
    for (int64_t task = next++; task < tasks; task = next++) {
      try {
        if (!failed) (*body)(task, worker);
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
      ++finished;
    }
  }
};

class Pool {
 public:
  Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  ~Pool() {
    Publish(nullptr);
    for (std::thread& worker : workers_) worker.join();
  }

  bool BelongsToThisProcess() const { return owner_ == getpid(); }

  void Run(const std::shared_ptr<Job>& job) {
    while (static_cast<int>(workers_.size()) + 1 < job->threads) {
      workers_.emplace_back(&Pool::Serve, this, static_cast<int>(workers_.size()) + 1, generation_.load());
    }
    Publish(job);
    job->Work(0);
    while (job->finished < job->tasks) std::this_thread::yield();
    if (job->failure) std::rethrow_exception(job->failure);
  }

 private:
  void Publish(const std::shared_ptr<Job>& job) {
    std::atomic_store(&job_, job);
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      ++generation_;
    }
    wake_.notify_all();
  }

  void Serve(int worker, uint64_t seen) {
    while (true) {
      // The steps of a tree follow each other faster than a sleeping thread wakes.
      const auto give_up = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
      while (generation_ == seen && std::chrono::steady_clock::now() < give_up) std::this_thread::yield();
      if (generation_ == seen) {
        std::unique_lock<std::mutex> lock(mutex_);
        wake_.wait(lock, [&] { return generation_ != seen; });
      }
      seen = generation_;
      const std::shared_ptr<Job> job = std::atomic_load(&job_);
      if (!job) return;
      job->Work(worker);
    }
  }

  pid_t owner_ = getpid();
  std::vector<std::thread> workers_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::atomic<uint64_t> generation_{0};
  std::shared_ptr<Job> job_;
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
  if (threads <= 1 || tasks <= 1) {
    for (int64_t task = 0; task < tasks; ++task) body(task, 0);
    return;
  }
  if (pool == nullptr || !pool->BelongsToThisProcess()) pool = new Pool;
  const auto job = std::make_shared<Job>();
  job->body = &body;
  job->tasks = tasks;
  job->threads = static_cast<int>(std::min<int64_t>(threads, tasks));
  pool->Run(job);
}

void RunRanges(int threads, int64_t n, int64_t grain, const std::function<void(int64_t, int64_t, int)>& body) {
  const int64_t length = std::max({grain, DivideUp(n, threads == 1 ? 1 : int64_t{16} * threads), int64_t{1}});
  RunTasks(threads, DivideUp(n, length),
           [&](int64_t task, int worker) { body(task * length, std::min(n, (task + 1) * length), worker); });
}

void StopThreads() {
  if (pool != nullptr && pool->BelongsToThisProcess()) delete pool;
  pool = nullptr;
}

}  // namespace hb
