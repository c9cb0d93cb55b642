#include "base/context.h"

#include "base/machine.h"
#include "base/matrix.h"
#include "base/parallel.h"

namespace tcakit {

Context::Context(const Runtime& runtime)
    : simd_(&chosen_table()),
      threads_(thread_count(runtime.n_jobs)),
      monitor_(std::make_unique<Monitor>()) {
  monitor_->runtime = runtime;
}

int Context::team() const {
  if (monitor_->team == 0) monitor_->team = affordable_team(threads_);
  return monitor_->team;
}

void Context::enter(const char* phase) const {
  monitor_->seconds = seconds();
  monitor_->phase = phase;
  monitor_->phase_start = Clock::now();
  cover(0, 1);
  call_back();
}

void Context::cover(double from, double to) const {
  monitor_->from = from;
  monitor_->to = to;
  advance(0);
}

void Context::advance(double fraction) const {
  if (monitor_) monitor_->fraction.store(fraction, std::memory_order_relaxed);
}

void Context::poll() const {
  if (monitor_ && monitor_->runtime.on_progress && seconds_since(monitor_->last_call) > 0.05) {
    call_back();
  }
}

void Context::call_back() const {
  Monitor& monitor = *monitor_;
  if (!monitor.runtime.on_progress || monitor.phase == nullptr) return;
  const double fraction = monitor.from + (monitor.to - monitor.from) * monitor.fraction;
  if (!monitor.runtime.on_progress({monitor.phase, fraction})) throw Cancelled();
  monitor.last_call = Clock::now();
}

void Context::warn(Warning::Kind kind, const std::string& message) const {
  monitor_->warnings.push_back({kind, message});
  if (monitor_->said.insert(message).second && monitor_->runtime.on_warning) {
    monitor_->runtime.on_warning(monitor_->warnings.back());
  }
}

void add_time(Phases& phases, const std::string& phase, double seconds) {
  auto found = std::find_if(phases.begin(), phases.end(),
                            [&](const auto& total) { return total.first == phase; });
  if (found == phases.end()) found = phases.emplace(found, phase, 0);
  found->second += seconds;
}

Phases Context::seconds() const {
  Phases totals = monitor_->seconds;
  if (monitor_->phase != nullptr) {
    add_time(totals, monitor_->phase, seconds_since(monitor_->phase_start));
  }
  return totals;
}

void Context::hand_over(Report& report) const {
  report.seconds = seconds();
  report.warnings = std::exchange(monitor_->warnings, {});
  monitor_->seconds.clear();
  monitor_->phase = nullptr;
}

Config config() {
  Config config{};
  config.version = TCAKIT_VERSION;
  config.compiler = TCAKIT_COMPILER;
#if EIGEN_MAJOR_VERSION >= \
    5  // Its version no longer starts with the "world" number, which stays 3.
  config.eigen = text(EIGEN_MAJOR_VERSION, '.', EIGEN_MINOR_VERSION, '.', EIGEN_PATCH_VERSION);
#else
  config.eigen = text(EIGEN_WORLD_VERSION, '.', EIGEN_MAJOR_VERSION, '.', EIGEN_MINOR_VERSION);
#endif
#ifdef _OPENMP
  config.openmp = true;
#endif
  config.isa = chosen_table().name;
  for (const simd::Table* table : supported_tables()) config.isas.emplace_back(table->name);
  config.threads = thread_count(0);
  config.max_memory = default_memory_budget();
  return config;
}

}  // namespace tcakit
