// The two ways in which a long computation ends early: a request from outside, and a size limit.
#pragma once

#include <chrono>
#include <functional>
#include <stdexcept>
#include <utility>

namespace exactune {

// Thrown when a computation outgrows its limit on the number of cells.
struct TooManyCells : std::runtime_error {
  TooManyCells() : std::runtime_error("too many cells") {}
};

// Lets Ctrl-C or a limit stop a long loop. The loop calls `poll`, which runs `check` about every 50
// ms, and `check` throws to stop the loop.
class Interrupts {
 public:
  explicit Interrupts(std::function<void()> check) : check_(std::move(check)) {}

  // Cheap enough for every step of a loop, since only some calls read the clock.
  void poll() {
    if (++polls_ % kPollsPerClockRead == 0) poll_now();
  }

  // Reads the clock on every call, which suits loops with slow steps.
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
