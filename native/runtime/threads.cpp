#include "runtime/threads.hpp"

#include <atomic>
#include <future>
#include <vector>

namespace exactune {
namespace {

// Ends a helper's task after another thread has failed.
struct Abandoned {};

constexpr std::chrono::milliseconds kWaitBetweenLooks{20};

}  // namespace

void share_tasks(std::size_t count, int threads, Watch& watch, const Task& task) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> has_failed = false;
  const auto work = [&](int thread, Watch& own_watch) {
    for (std::size_t number; !has_failed && (number = next++) < count;) {
      task(number, thread, own_watch);
    }
  };
  const auto help = [&](int thread) {
    Watch own_watch([&] {
      if (has_failed) throw Abandoned();
    });
    try {
      work(thread, own_watch);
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
    work(0, watch);
    for (std::future<void>& helper : helpers) {
      while (helper.wait_for(kWaitBetweenLooks) != std::future_status::ready) watch.look();
      helper.get();
    }
  } catch (...) {
    has_failed = true;
    throw;
  }
}

}  // namespace exactune
