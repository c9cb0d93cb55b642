#include "solver/restart.h"

#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"
#include "solver/orthogonal.h"

namespace tcakit {

Mat restart_rotation(const Context& context, const Basis& basis,
                     std::initializer_list<const Mat*> blocks, Index size) {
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

}  // namespace tcakit
