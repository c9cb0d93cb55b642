#pragma once

#include <initializer_list>

#include "solver/basis.h"

namespace tcakit {

// A rotation onto at most `size` directions: those of the blocks of coordinates, in order, then
// those in which K is largest. Without the latter, each later residual would have to cancel them.
// A block may be shorter than the basis, if that has grown since.
Mat restart_rotation(const Context& context, const Basis& basis,
                     std::initializer_list<const Mat*> blocks, Index size);

}  // namespace tcakit
