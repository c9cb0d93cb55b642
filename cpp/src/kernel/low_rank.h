#pragma once

// Products with a kernel matrix of low numerical rank, in time that is linear in the rows.
// docs/solver.md has the method.

#include <optional>

#include "kernel/pivots.h"

namespace tcakit {

// Grows the pivots until the remainder's norm is under the goal, as a survey of all rows confirms,
// and gives that norm. There is none if that would take over `most` pivots.
std::optional<double> cover(Pivots& pivots, double goal, Index most);

// Some functions, as k(x, pivots) · weights.
struct Interpolant {
  PackedRows<double> pivots;
  Mat weights;
  Mat errors;  // Dᵀ S D over all rows, for the errors D and the rows' weights S
};

// Takes the true values of the functions k(x, anchors) · factors at more and more pivots, until
// those at other rows show that no column of D · mix is longer than 1. There is none if that would
// take over `most` pivots.
std::optional<Interpolant> interpolate(const Context& context, Pivots& pivots,
                                       const PackedRows<double>& anchors,
                                       const ConstMatRef& factors, const Mat& mix, Index most);

// With more pivots, functions that are sums over so many anchors are sooner taken at all rows.
Index most_useful_pivots(Index rows, Index anchors);

// The memory of the pivots, and of interpolating so many functions.
double interpolation_bytes(const Context& context, const Rows& rows, Index most, Index functions);

}  // namespace tcakit
