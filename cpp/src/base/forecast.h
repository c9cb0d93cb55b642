#pragma once

#include <algorithm>
#include <cmath>

#include "base/check.h"
#include "base/context.h"
#include "tcakit/views.h"

namespace tcakit {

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
