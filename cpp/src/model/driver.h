#pragma once

// The steps that every fit takes once its space is built, wherever its rows are.

#include "methods/formulation.h"
#include "model/state.h"

namespace tcakit {

// Solves the method's objective, and each one that the method renews it to. Warns of what is wrong
// with the last result. It stops at once if `gives_up` says so of a result's rounding error over
// tol.
Fitted solve(const Context& context, Formulation& method, Space& space, const Options& options,
             bool single_precision, const std::function<bool(double)>& gives_up = {});

// Makes a result a model, but for its signs.
Model::State finish(const Context& context, const Formulation& method, const Options& options,
                    Fitted& fitted);

void warn_if_nothing_to_adapt(const Context& context, const Formulation& method);

}  // namespace tcakit
