#pragma once

// What must be known of the process before OpenMP is asked for threads.

#include <functional>

namespace tcakit {

// The size of the OpenMP team to start on this thread: `wanted`, or less if the system has no room
// for so many threads. libgomp ends the process when it fails to start one.
int affordable_team(int wanted);

// Runs work(0) on this thread, and work(1), work(2) and so on beside it, on at most `size` threads
// in all. The work must not throw.
void run_team(int size, const std::function<void(int)>& work);

}  // namespace tcakit
