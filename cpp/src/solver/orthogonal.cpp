#include "solver/orthogonal.h"

#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit {
namespace {

// Left singular vectors from the Gram matrix, which resolves values down to 1e-7 of the largest.
Mat singular_directions(const Context& context, const Mat& block, const Mat& gram, double threshold,
                        Index most) {
  const EigenPairs pairs = largest_eigenpairs(context, gram, std::min(most, gram.rows()));
  Index count = 0;
  while (count < pairs.values.size() &&
         pairs.values(count) > std::max(threshold * threshold, 1e-14 * pairs.values(0))) {
    ++count;
  }
  const Mat scaled = pairs.vectors.leftCols(count) *
                     pairs.values.head(count).cwiseSqrt().cwiseInverse().asDiagonal();
  return product(context, block, scaled);
}

Mat gram_of(const Context& context, const Mat& block) {
  return symmetric_product(context, block.transpose(), block);
}

// Normalising magnified the rounding errors of the first projection, so it is done once more.
Mat reorthogonalised(const Context& context, const ConstMatRef& basis, Mat directions) {
  project_out(context, basis, directions);
  const Mat gram = gram_of(context, directions);
  if (gram.isIdentity(1e-13)) return directions;
  return singular_directions(context, directions, gram, 0.1, directions.cols());
}

// For a block from whose columns parts of the lengths `inside` have been taken out.
Mat directions_left(const Context& context, const ConstMatRef& basis, Mat& block,
                    const RowVec& inside, Index most) {
  const RowVec outside = column_norms(block);
  // Columns count alike whatever their length, unless only rounding is left of them.
  const RowVec scales = (outside.array() > 1e-13 * inside.array() && outside.array() > 1e-150)
                            .select(outside.cwiseInverse(), 0);
  scale_columns(block, scales);
  return leading_directions(context, basis, block, 0, most);
}

}  // namespace

Mat project_out(const Context& context, const ConstMatRef& basis, MatRef block) {
  Mat coordinates = product(context, basis.transpose(), block);
  if (basis.cols() > 0) add_product(context, basis, coordinates, block, -1);
  return coordinates;
}

Mat leading_directions(const Context& context, const ConstMatRef& basis, const Mat& block,
                       double threshold, Index most) {
  return reorthogonalised(
      context, basis,
      singular_directions(context, block, gram_of(context, block), threshold, most));
}

Mat new_directions(const Context& context, const ConstMatRef& basis, Mat block, Index most) {
  const RowVec inside = column_norms(project_out(context, basis, block));
  return directions_left(context, basis, block, inside, most);
}

Mat next_krylov_block(const Context& context, const ConstMatRef& basis, Mat images, Index width) {
  if (basis.cols() <= 4 * width) return new_directions(context, basis, std::move(images), width);
  Mat inside = project_out(context, basis.leftCols(width), images);
  append_rows(inside, project_out(context, basis.rightCols(2 * width), images));
  return directions_left(context, basis, images, column_norms(inside), width);
}

}  // namespace tcakit
