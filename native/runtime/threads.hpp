#pragma once

#include <cstddef>
#include <functional>

#include "runtime/watch.hpp"

namespace exactune {

// Takes a task's number, the number of the thread that runs it, and that thread's watch.
using Task = std::function<void(std::size_t, int, Watch&)>;

// Runs the tasks from 0 up to `count`. The caller is thread 0, and only it polls `watch`. The first
// exception stops all threads and is thrown on.
void share_tasks(std::size_t count, int threads, Watch& watch, const Task& task);

}  // namespace exactune
