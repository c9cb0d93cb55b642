#pragma once

#include <cmath>

#include "base/check.h"
#include "base/context.h"
#include "tcakit/views.h"

namespace tcakit {

// Work on fewer rows is over before a forecast could matter.
constexpr Index forecast_rows = 5000;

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
