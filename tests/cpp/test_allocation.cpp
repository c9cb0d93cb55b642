// Fails the k-th allocation of a fit, for k across the whole fit. Each failure must come out as
// std::bad_alloc. Under the address sanitizer, a double free or a leak fails the test too.

#include <atomic>
#include <cstdlib>
#include <new>

#include "testing.h"

namespace {

std::atomic<long> allocations{0};
std::atomic<long> doomed{-1};

bool may_allocate() { return allocations++ != doomed; }

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names
extern "C" {
void* __real_malloc(std::size_t bytes);
void* __real_calloc(std::size_t count, std::size_t size);
void* __real_realloc(void* memory, std::size_t bytes);

void* __wrap_malloc(std::size_t bytes) { return may_allocate() ? __real_malloc(bytes) : nullptr; }
void* __wrap_calloc(std::size_t count, std::size_t size) {
  return may_allocate() ? __real_calloc(count, size) : nullptr;
}
void* __wrap_realloc(void* memory, std::size_t bytes) {
  return may_allocate() ? __real_realloc(memory, bytes) : nullptr;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return __wrap_malloc(bytes + 1);
}
void* operator new(std::size_t bytes) {
  void* const memory = operator new(bytes, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  void* memory = nullptr;
  if (!may_allocate() ||
      posix_memalign(&memory, static_cast<std::size_t>(alignment), bytes + 1) != 0) {
    throw std::bad_alloc();
  }
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  operator delete(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  operator delete(memory);
}

namespace {

using namespace tcakit;
using namespace testing;

// TCAKIT_FAILURES raises the number of allocations that are failed in each fit.
long failures_per_fit() {
  const char* const given = std::getenv("TCAKIT_FAILURES");
  return given != nullptr ? std::stol(given) : 150;
}

void fail_each_allocation(const Dataset& data, Options options) {
  options.max_memory = 100'000'000;  // the default would read the system's files
  const auto work = [&] {
    return Model::from_bytes(fit(data, options).to_bytes()).transform(data.X);
  };
  const Matrix expected = work();
  allocations = 0;
  work();
  const long total = allocations;
  long refused = 0;
  long tried = 0;
  for (long k = 0; k < total; k += 1 + total / failures_per_fit(), ++tried) {
    allocations = 0;
    doomed = k;
    try {
      // A stable sort, for one, goes on without its buffer.
      const Matrix found = work();
      doomed = -1;
      EXPECT(distance(found, expected) < 1e-9);
    } catch (const std::bad_alloc&) {
      ++refused;
    }
    doomed = -1;
  }
  std::cout << refused << " of " << tried << " failures among " << total
            << " allocations were thrown\n";
  EXPECT(refused > tried * 9 / 10);
}

void iterated_fits() {
  const Problem problem(400, 3);
  for (const Method method :
       {Method::tca, Method::sstca, Method::jda, Method::mida, Method::local_tca}) {
    Options options = options_for(2, method);
    options.max_iter = 2;
    fail_each_allocation(problem.dataset(), options);
  }
}

void summed_fits() {
  Problem problem(60, 4);
  std::vector<double> weights(60, 2);
  weights[7] = 0;
  for (Index i = 0; i < 60; ++i) problem.X(i, 0) *= 1e7;
  const SparseMatrix sparse = to_sparse(problem.X);
  Dataset data = problem.dataset();
  data.weights = weights;
  for (const KernelType type : {KernelType::linear, KernelType::rbf}) {
    Options options = options_for(3, Method::sstca);
    options.kernel.type = type;
    options.n_landmarks = 20;
    options.estimate_shares = true;
    fail_each_allocation(data, options);
    data.X = sparse;
  }
}

}  // namespace

int main() { return run({{"iterated", iterated_fits}, {"summed", summed_fits}}); }
