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
class Watch {
 public:
  explicit Watch(std::function<void()> poll) : poll_(std::move(poll)) {}

  // Cheap enough for every step of a loop.
  void tick() {
    if (++ticks_ % kTicksPerLook == 0) look();
  }

  // For steps that are long enough to be worth a look at the clock.
  void look() {
    if (Clock::now() < next_poll_) return;
    poll_();
    next_poll_ = Clock::now() + kInterval;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr unsigned kTicksPerLook = 8;
  static constexpr std::chrono::milliseconds kInterval{50};

  std::function<void()> poll_;
  unsigned ticks_ = 0;
  Clock::time_point next_poll_ = Clock::now() + kInterval;
};

}  // namespace exactune
