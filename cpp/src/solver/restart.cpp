#include "solver/restart.h"

#include <cmath>

#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"
#include "solver/orthogonal.h"

namespace tcakit {

namespace {

// The share of the capacity that is kept. The rest is room for several steps.
constexpr double kept_share = 0.6;

// A rotation onto at most `size` directions: those of the blocks of coordinates, in order, then
// those in which K is largest. A block may be shorter than the basis, if that has grown since.
Mat restart_rotation(const Context& context, const Basis& basis,
                     std::initializer_list<const Mat*> blocks, Index size) {
  size = std::min(size, basis.size());
  Mat rotation(basis.size(), size);
  Index used = 0;
  const auto keep = [&](const Mat& block) {
    Mat padded = Mat::Zero(basis.size(), block.cols());
    padded.topRows(block.rows()) = block;
    const Mat directions = new_directions(context, rotation.leftCols(used), padded, size - used);
    rotation.middleCols(used, directions.cols()) = directions;
    used += directions.cols();
  };
  for (const Mat* block : blocks) keep(*block);

  // Qᵀ S Q for the projector Q = I − R Rᵀ: what the kept directions leave of the scatter.
  Mat rest = basis.moments().scatter;
  project_out(context, rotation.leftCols(used), rest);
  rest.transposeInPlace();
  project_out(context, rotation.leftCols(used), rest);
  keep(largest_eigenpairs(context, rest, size - used).vectors);
  return rotation.leftCols(used);
}

}  // namespace

Trial restart(Search& search, const Trial& trial, const Mat& previous) {
  const Context& context = search.context;
  Basis& basis = search.basis;
  const Index count = search.request.count;
  // Under a graph the pairs next in line lie close to the wanted ones, and would slow them down.
  Mat runners_up;
  if (search.objective.roughness() != nullptr) {
    runners_up =
        solve_pencil(context, basis.moments(), search.objective, 2 * count, basis.data_noise())
            .coefficients;
  }
  const Index capacity = search.settings.capacity;
  const Index size =
      std::min<Index>(capacity - 2 * count, std::lround(kept_share * real(capacity)));
  RitzPairs ritz = trial.ritz;
  const Mat rotation = restart_rotation(
      context, basis, {&ritz.coefficients, &trial.inside, &previous, &runners_up}, size);
  basis.rotate(rotation);
  ritz.coefficients = product(context, rotation.transpose(), ritz.coefficients);
  ++search.log.restarts;
  return search.trial_of(std::move(ritz));
}

}  // namespace tcakit
