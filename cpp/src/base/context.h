#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <set>

#include "base/check.h"
#include "simd/table.h"
#include "tcakit/model.h"

namespace tcakit {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// The seconds that each phase took, in the order of their starts.
using Phases = std::vector<std::pair<std::string, double>>;
void add_time(Phases& phases, const std::string& phase, double seconds);

// What one public call runs with: its threads, its loops, and its line to the caller.
class Context {
 public:
  explicit Context(const Runtime& runtime);

  // For work inside a parallel_for: one thread, and no calls to the caller.
  Context serial() const { return Context(*simd_); }

  // For a public call inside this one, which the caller can cancel too.
  Runtime nested() const {
    return {threads_, [this](const Progress&) { return poll(), true; }, {}};
  }

  int threads() const { return threads_; }
  // How many of those the system lets this call start. The first use finds out.
  int team() const;
  const simd::Table& simd() const { return *simd_; }

  template <class T>
  const simd::TileLoops<T>& loops() const {
    if constexpr (std::is_same_v<T, double>) {
      return simd_->f64;
    } else {
      return simd_->f32;
    }
  }

  void enter(const char* phase) const;
  // The part of the phase that the next loop covers.
  void cover(double from, double to) const;
  // How much of that loop is done. Any thread may say.
  void advance(double fraction) const;
  // Lets the caller see progress and cancel, if it is time to.
  void poll() const;
  // The caller hears each message once, however many models the call makes.
  void warn(Warning::Kind kind, const std::string& message) const;

  // Moves the warnings and the phases' times into a report, and starts both afresh.
  void hand_over(Report& report) const;

 private:
  struct Monitor {
    Runtime runtime;
    int team = 0;
    const char* phase = nullptr;
    Clock::time_point phase_start, last_call;
    double from = 0, to = 1;
    std::atomic<double> fraction{0};
    Phases seconds;
    std::vector<Warning> warnings;
    std::set<std::string> said;
  };

  explicit Context(const simd::Table& table) : simd_(&table) {}
  void call_back() const;
  Phases seconds() const;

  const simd::Table* simd_;
  int threads_ = 1;
  std::unique_ptr<Monitor> monitor_;
};

// Work on fewer rows is over before a forecast could matter.
constexpr Index forecast_rows = 5000;

// The least of three times, since a busy core can only add to one.
template <class Work>
double least_seconds(const Work& work) {
  double seconds = HUGE_VAL;
  for (int trial = 0; trial < 3; ++trial) {
    const Clock::time_point start = Clock::now();
    work();
    seconds = std::min(seconds, seconds_since(start));
  }
  return seconds;
}

// Warns "<work> is expected to take about <time><advice>", if that is over 30 seconds.
inline void warn_if_long(const Context& context, double seconds, const std::string& work,
                         const char* advice) {
  if (seconds <= 30) return;
  const std::string time = seconds < 120    ? text(std::lround(seconds), " seconds")
                           : seconds < 7200 ? text(std::lround(seconds / 60), " minutes")
                                            : text(std::lround(seconds / 3600), " hours");
  context.warn(Warning::Kind::long_fit, text(work, " is expected to take about ", time, advice));
}

inline void warn_of_long_fit(const Context& context, Index rows, double seconds) {
  warn_if_long(context, seconds, text("an exact fit of ", rows, " rows"),
               "; n_landmarks=1024 gives an approximate fit in linear time");
}

}  // namespace tcakit
