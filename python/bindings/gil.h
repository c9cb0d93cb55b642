#pragma once

// Leaving and entering the interpreter. Once Python is shutting down, it ends any daemon thread
// that asks for the GIL by unwinding its stack. That aborts the process if it crosses a destructor
// or an OpenMP region, as it would with pybind11's guards. Here such a thread sleeps instead.

#include <pybind11/pybind11.h>

#include <chrono>
#include <exception>
#include <thread>

namespace tcakit::python {

template <class Work>
auto sleeping_if_ended(const Work& work) {
  try {
    return work();
  } catch (...) {
    // The unwinding that ends a thread is the only one that carries no C++ exception.
    if (std::current_exception()) throw;
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

// The core calls back on the calling thread, so a callback finds its Python state here.
inline thread_local PyThreadState* released_state = nullptr;

inline void release_gil() { released_state = PyEval_SaveThread(); }

inline void take_gil() {
  sleeping_if_ended([] { PyEval_RestoreThread(released_state); });
}

struct Unlocked {
  Unlocked() { release_gil(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { take_gil(); }
};

struct Locked {
  Locked() { take_gil(); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { release_gil(); }
};

template <class Work>
auto released(const Work& work) {
  const Unlocked unlocked;
  return work();
}

// For a callback from work that was released.
template <class Work>
auto in_python(const Work& work) {
  const Locked locked;
  return sleeping_if_ended(work);
}

// Calls a Python function. Should Python end the thread in there, it sleeps before any of these
// objects is destroyed, which would need the GIL.
template <class... Arguments>
pybind11::object call_python(const pybind11::object& function, const Arguments&... arguments) {
  const pybind11::tuple packed = pybind11::make_tuple(arguments...);
  PyObject* const result =
      sleeping_if_ended([&] { return PyObject_CallObject(function.ptr(), packed.ptr()); });
  if (result == nullptr) throw pybind11::error_already_set();
  return pybind11::reinterpret_steal<pybind11::object>(result);
}

}  // namespace tcakit::python
