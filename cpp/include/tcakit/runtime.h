#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tcakit/export.h"

namespace tcakit {

struct Progress {
  const char* phase;
  double fraction;  // of this phase; an estimate while the solver iterates
};

struct Warning {
  enum class Kind : std::uint8_t { data, convergence, long_fit };
  Kind kind;
  std::string message;
};

// How one call runs. Callbacks are made on the calling thread, and may throw.
struct Runtime {
  // 0: OpenMP's limit, within the container's CPU quota. -1: every processor; -2: all but one.
  int n_jobs = 0;
  // Called at each phase and about every 50 ms. Return false to stop the call with Cancelled.
  std::function<bool(const Progress&)> on_progress;
  // Called as each warning arises, so that a long fit can be cancelled on its forecast.
  std::function<void(const Warning&)> on_warning;
};

struct Config {
  std::string version;
  std::string compiler;
  std::string eigen;
  bool openmp;
  std::string isa;                // in use, after TCAKIT_ISA
  std::vector<std::string> isas;  // compiled in, and supported by this processor
  int threads;                    // for n_jobs = 0
  std::int64_t max_memory;        // the default budget at this moment
};

TCAKIT_API Config config();

}  // namespace tcakit
