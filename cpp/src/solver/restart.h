#pragma once

#include "solver/search.h"

namespace tcakit {

// Shrinks the basis, and gives the trial again in the new one. It keeps the components, their y,
// the `previous` components, and then the directions in which K is largest. Without those last,
// each later residual would have to cancel them.
Trial restart(Search& search, const Trial& trial, const Mat& previous);

}  // namespace tcakit
