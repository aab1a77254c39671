#include "runtime/threads.hpp"

#include <atomic>
#include <future>
#include <vector>

namespace exactune {
namespace {

// Thrown to end a thread's task after another thread has failed.
struct Abandoned {};

constexpr std::chrono::milliseconds kWaitBetweenPolls{20};

}  // namespace

void share_tasks(std::size_t count, int threads, Interrupts& interrupts, const ThreadTask& task) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> has_failed = false;
  // Each thread takes the next task that nobody has, until none is left.
  const auto work = [&](int thread, Interrupts& own_interrupts) {
    for (std::size_t number; !has_failed && (number = next++) < count;) {
      task(number, thread, own_interrupts);
    }
  };
  const auto help = [&](int thread) {
    Interrupts own_interrupts([&] {
      if (has_failed) throw Abandoned();
    });
    try {
      work(thread, own_interrupts);
    } catch (const Abandoned&) {
    } catch (...) {
      has_failed = true;
      throw;
    }
  };

  // Destroying a future waits for its thread.
  std::vector<std::future<void>> helpers;
  try {
    for (int thread = 1; thread < threads; ++thread) {
      helpers.push_back(std::async(std::launch::async, help, thread));
    }
    work(0, interrupts);
    for (std::future<void>& helper : helpers) {
      while (helper.wait_for(kWaitBetweenPolls) != std::future_status::ready) interrupts.poll_now();
      helper.get();
    }
  } catch (...) {
    has_failed = true;
    throw;
  }
}

}  // namespace exactune
