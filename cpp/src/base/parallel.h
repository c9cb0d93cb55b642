#pragma once

#include "base/context.h"

namespace tcakit {

enum class Order : std::uint8_t {
  // Each thread starts on its own stretch of the tasks, so that from one loop to the next it finds
  // the same rows in its cache. It then helps the others.
  by_thread,
  ascending,
};

// Runs body(task, worker) for each task below `count`, with worker < context.threads(). A task
// that starts is run to its end. The calling thread polls between its tasks. The first exception
// stops the loop and is thrown again here.
void parallel_for(const Context& context, Index count, const std::function<void(Index, int)>& body,
                  Order order = Order::by_thread);

// Runs body() on this thread, while the others stand ready for its loops: see ThreadPool. It pays
// for a call that has many short loops. The body is inside an OpenMP region, where other libraries'
// loops get one thread, so it should not call the user's own numerical code.
void with_thread_pool(const Context& context, const std::function<void()>& body);

// The same for a body that gives a result.
template <class Body>
auto result_with_thread_pool(const Context& context, const Body& body) {
  using Result = decltype(body());
  std::unique_ptr<Result> result;
  with_thread_pool(context, [&] { result = std::make_unique<Result>(body()); });
  return Result(std::move(*result));
}

// Runs body(first, size, worker) over `count` items in blocks of `block`.
template <class Body>
void parallel_blocks(const Context& context, Index count, Index block, const Body& body) {
  parallel_for(context, (count + block - 1) / block, [&](Index task, int worker) {
    body(task * block, std::min(block, count - task * block), worker);
  });
}

// The sum of part(first, size) over such blocks, or of one empty block. The parts are added in
// order, so the threads do not change the result.
template <class Part>
auto sum_of_blocks(const Context& context, Index count, Index block, const Part& part) {
  if (count <= block) return part(0, count);
  std::vector<decltype(part(Index{}, Index{}))> parts((count + block - 1) / block);
  parallel_blocks(context, count, block,
                  [&](Index first, Index size, int) { parts[first / block] = part(first, size); });
  for (std::size_t k = 1; k < parts.size(); ++k) parts[0] += parts[k];
  return std::move(parts[0]);
}

// Rows in a block that is worth a task, for a simple sweep over rows of this width.
inline Index rows_per_task(Index cols) {
  return std::max<Index>(1, 4096 / std::max<Index>(cols, 1));
}

// Runs body(i) for each row of a matrix of this width.
template <class Body>
void parallel_rows(const Context& context, Index rows, Index cols, const Body& body) {
  parallel_blocks(context, rows, rows_per_task(cols), [&](Index first, Index size, int) {
    for (Index i = first; i < first + size; ++i) body(i);
  });
}

// What must be known of the process before OpenMP is asked for threads.

// The size of the OpenMP team to start on this thread: `wanted`, or less if the system has no room
// for so many threads. libgomp ends the process when it fails to start one.
int affordable_team(int wanted);

// Runs work(0) on this thread, and work(1), work(2) and so on beside it, on at most `size` threads
// in all. The work must not throw.
void run_team(int size, const std::function<void(int)>& work);

}  // namespace tcakit
