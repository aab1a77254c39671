#pragma once

#include <cstddef>
#include <functional>

#include "runtime/interrupts.hpp"

namespace exactune {

// Takes a task's number, the number of the thread that runs it, and that thread's watch.
using ThreadTask = std::function<void(std::size_t, int, Interrupts&)>;

// Runs the tasks from 0 up to `count`. The caller is thread 0, and only it polls `watch`. The first
// exception stops all threads and is thrown on.
void share_tasks(std::size_t count, int threads, Interrupts& interrupts, const ThreadTask& task);

}  // namespace exactune
