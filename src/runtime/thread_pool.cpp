#include "runtime/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/assert.h"
#include "runtime/interrupt.h"
#include "runtime/long_task.h"
#include "runtime/portable.h"
#include "runtime/system.h"

namespace hb {
namespace {

// Spins before it yields, because the steps of a tree are shorter than a system call. Returns false if `is_ready` is
// still false after `patience`.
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

// A thread that waits for another's long task looks for an interrupt this often.
constexpr std::chrono::milliseconds kPollInterval{10};

// Ends a task whose job has already failed. The job rethrows its first exception, never this one.
struct Abandoned : std::exception {};

class Job;

// The job of the task that this thread is running.
thread_local const Job* running_job = nullptr;

// Tasks that one thread offers to others. A worker reads the job's fields only while it holds a task, so the next offer
// cannot have overwritten them.
class Job {
 public:
  bool IsBusy() const { return unfinished_ != 0; }

  bool IsFor(int worker) const { return IsFor(offer_, worker); }

  bool HasFailed() const { return failed_ || (outer_ != nullptr && outer_->HasFailed()); }

  void Offer(int threads, int64_t tasks, const std::function<void(int64_t, int)>& body) {
    outer_ = running_job;
    body_ = &body;
    tasks_ = tasks;
    failed_ = false;
    unfinished_ = tasks;
    offer_ = threads * kOneThread + tasks;
  }

  // Called by the thread that made the offer.
  void Finish() {
    Work(0);
    while (!SpinUntil(kPollInterval, [&] { return unfinished_ == 0; })) {
      ++unfinished_;  // An interrupt handler that calls the engine must find this job busy.
      Attempt(PollInterrupt);
      --unfinished_;
    }
    if (failed_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  void Work(int worker) {
    if (const int64_t left = Take(worker)) DoFrom(left, worker);
  }

  // Takes the highest free worker number and runs tasks. Returns false if there is no free number or no task.
  bool Join() {
    int64_t offer = offer_;
    if (!IsFor(offer, 1) || !offer_.compare_exchange_strong(offer, offer - kOneThread - 1)) return false;
    DoFrom(offer % kOneThread, static_cast<int>(offer / kOneThread - 1));
    return true;
  }

 private:
  static constexpr int64_t kOneThread = int64_t{1} << 48;

  static bool IsFor(int64_t offer, int worker) { return offer % kOneThread > 0 && worker < offer / kOneThread; }

  // Takes a task. Returns the number that were left including it, or 0 if there is none for this worker.
  int64_t Take(int worker) {
    for (int64_t offer = offer_; IsFor(offer, worker);) {
      if (offer_.compare_exchange_weak(offer, offer - 1)) return offer % kOneThread;
    }
    return 0;
  }

  // Runs the task taken and any others that it can get. They are marked finished together, which reduces contention and
  // keeps the offer open, since the worker's number is valid only for this offer.
  void DoFrom(int64_t left, int worker) {
    int64_t done = 0;
    for (; left > 0; left = Take(0), ++done) Do(left, worker);
    unfinished_ -= done;
  }

  void Do(int64_t left, int worker) {
    const Job* const outer = std::exchange(running_job, this);
    Attempt([&] { (*body_)(tasks_ - left, worker); });
    Attempt(PollInterrupt);
    running_job = outer;
  }

  template <class Action>
  void Attempt(Action action) {
    try {
      if (!failed_) action();
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  alignas(64) std::atomic<int64_t> offer_{0};  // The threads that may take part, and the tasks not yet taken.
  alignas(64) std::atomic<int64_t> unfinished_{0};
  alignas(64) const std::function<void(int64_t, int)>* body_ = nullptr;
  const Job* outer_ = nullptr;  // The job whose task made this offer.
  int64_t tasks_ = 0;
  std::exception_ptr failure_;
  std::atomic<bool> failed_{false};
};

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

  bool BelongsToThisProcess() const { return owner_ == os::ProcessId(); }

  bool IsBusy() const { return job_.IsBusy(); }

  void Run(int threads, int64_t tasks, const std::function<void(int64_t, int)>& body) {
    StartWorkers(threads - 1);
    job_.Offer(threads, tasks, body);
    for (int i = 0; i < Min(threads - 1, static_cast<int>(workers_.size())); ++i) {
      if (workers_[i].asleep) Wake(&workers_[i]);
    }
    job_.Finish();
  }

 private:
  struct Worker {
    std::thread thread;
    std::mutex mutex;
    std::condition_variable wake;
    std::atomic<bool> asleep{false};
  };

  static void Wake(Worker* worker) {
    { const std::lock_guard<std::mutex> lock(worker->mutex); }
    worker->wake.notify_one();
  }

  // If the system refuses a thread, carry on with fewer. No result depends on their number.
  void StartWorkers(int count) {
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

  void Serve(Worker* self, int number) {
    const auto is_needed = [&] { return job_.IsFor(number) || stopping_; };
    while (!stopping_) {
      if (!SpinUntil(std::chrono::microseconds(500), is_needed)) {
        std::unique_lock<std::mutex> lock(self->mutex);
        self->asleep = true;
        if (!is_needed()) self->wake.wait(lock);  // If it wakes too late for this job, it spins for the next.
        self->asleep = false;
      }
      job_.Work(number);
    }
  }

  Job job_;
  std::atomic<bool> stopping_{false};
  std::deque<Worker> workers_;
  int64_t owner_ = os::ProcessId();
};

// Never destroyed in a forked child, which has the parent's pool in memory but none of its threads.
Pool* pool = nullptr;

// Where a thread offers its tasks while it runs a body of RunSideBySide().
thread_local Job* own_job = nullptr;

class SideBySide {
 public:
  SideBySide(int threads, int64_t count) : jobs_(std::min<int64_t>(threads, count)), count_(count) {}

  void Serve(size_t seat, const std::function<void(int64_t)>& body) {
    if (seat < jobs_.size()) Lead(&jobs_[seat], body);
    while (!IsOver()) {
      if (!SpinUntil(kPollInterval, [&] { return Help(seat) || IsOver(); })) PollInterrupt();
    }
  }

 private:
  void Lead(Job* job, const std::function<void(int64_t)>& body) {
    ++leaders_;
    Job* const outer = std::exchange(own_job, job);
    std::exception_ptr failure;
    try {
      for (int64_t k = next_++; k < count_; k = next_++) body(k);
    } catch (...) {
      failure = std::current_exception();
      next_ = count_;
    }
    own_job = outer;
    --leaders_;
    if (failure) std::rethrow_exception(failure);
  }

  // Each thread tries the same job first, so that a job's data stay in few caches.
  bool Help(size_t seat) {
    for (size_t i = 0; i < jobs_.size(); ++i) {
      if (jobs_[(seat + i) % jobs_.size()].Join()) return true;
    }
    return false;
  }

  bool IsOver() const { return next_ >= count_ && leaders_ == 0; }

  std::vector<Job> jobs_;
  int64_t count_;
  std::atomic<int64_t> next_{0};
  std::atomic<int> leaders_{0};
};

}  // namespace

void PollTask() {
  if (running_job != nullptr && running_job->HasFailed()) throw Abandoned();
  PollInterrupt();
}

void RunTasks(int threads, int64_t tasks, const std::function<void(int64_t, int)>& body) {
  const auto wanted = static_cast<int>(std::min<int64_t>(threads, tasks));
  // An interrupt handler can call the engine from inside a job. The pool is then busy, and the tasks run serially.
  if (wanted > 1 && own_job == nullptr) {
    if (pool == nullptr || !pool->BelongsToThisProcess()) pool = new Pool;
    if (!pool->IsBusy()) return pool->Run(wanted, tasks, body);
  } else if (wanted > 1 && !own_job->IsBusy()) {
    own_job->Offer(wanted, tasks, body);
    return own_job->Finish();
  }
  for (int64_t task = 0; task < tasks; ++task) {
    body(task, 0);
    PollInterrupt();
  }
}

void RunRanges(int threads, int64_t n, int64_t grain, const std::function<void(int64_t, int64_t, int)>& body) {
  HB_ASSERT(threads >= 1);
  const int64_t length = std::max({grain, DivideUp(n, int64_t{16} * threads), int64_t{1}});
  RunTasks(threads, DivideUp(n, length),
           [&](int64_t task, int worker) { body(task * length, std::min(n, (task + 1) * length), worker); });
}

void RunSideBySide(int threads, int64_t count, const std::function<void(int64_t)>& body) {
  SideBySide team(threads, count);
  RunTasks(threads, threads, [&](int64_t seat, int /*worker*/) { team.Serve(seat, body); });
}

void StopThreads() {
  if (pool != nullptr && pool->BelongsToThisProcess()) delete pool;
  pool = nullptr;
}

}  // namespace hb
