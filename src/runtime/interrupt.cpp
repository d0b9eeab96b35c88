#include "runtime/interrupt.h"

#include <chrono>
#include <utility>

namespace hb {
namespace {

using Clock = std::chrono::steady_clock;

thread_local void (*current_check)() = nullptr;
thread_local Clock::time_point last_check;

}  // namespace

InterruptScope::InterruptScope(void (*check)()) : outer_(std::exchange(current_check, check)) {
  last_check = Clock::now();
}

InterruptScope::~InterruptScope() { current_check = outer_; }

void PollInterrupt() {
  if (current_check == nullptr || Clock::now() - last_check < std::chrono::milliseconds(50)) return;
  last_check = Clock::now();
  current_check();
}

}  // namespace hb
