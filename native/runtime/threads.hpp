// Runs numbered tasks on several threads.
#pragma once

#include <cstddef>
#include <functional>

#include "runtime/interrupts.hpp"

namespace exactune {

// The work to do. The arguments are the task's number, its thread's number and that thread's
// interrupts.
using ThreadTask = std::function<void(std::size_t, int, Interrupts&)>;

// Runs the tasks from 0 up to `count`. The calling thread is thread 0, and it alone polls
// `interrupts`. The first exception stops all threads and is rethrown.
void share_tasks(std::size_t count, int threads, Interrupts& interrupts, const ThreadTask& task);

}  // namespace exactune
