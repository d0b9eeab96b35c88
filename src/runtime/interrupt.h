// Lets the caller stop a long computation.
#pragma once

namespace hb {

// While this lives, the thread that made it calls `check` between its tasks, twenty times a second. To stop the
// computation, `check` throws. It is never called from another thread.
class InterruptScope {
 public:
  explicit InterruptScope(void (*check)());
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

 private:
  void (*outer_)();
};

void PollInterrupt();

}  // namespace hb
