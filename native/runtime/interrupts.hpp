#pragma once

#include <chrono>
#include <functional>
#include <stdexcept>
#include <utility>

namespace exactune {

// Work was given up because it outgrew a stated limit.
struct TooManyCells : std::runtime_error {
  TooManyCells() : std::runtime_error("too many cells") {}
};

// Lets a long loop be stopped from outside: `poll` runs every so often, and throws to stop it.
class Interrupts {
 public:
  explicit Interrupts(std::function<void()> check) : check_(std::move(check)) {}

  // Cheap enough for every step of a loop.
  void poll() {
    if (++polls_ % kPollsPerClockRead == 0) poll_now();
  }

  // For steps that are long enough to be worth a look at the clock.
  void poll_now() {
    if (Clock::now() < next_check_) return;
    check_();
    next_check_ = Clock::now() + kInterval;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr unsigned kPollsPerClockRead = 8;
  static constexpr std::chrono::milliseconds kInterval{50};

  std::function<void()> check_;
  unsigned polls_ = 0;
  Clock::time_point next_check_ = Clock::now() + kInterval;
};

}  // namespace exactune
