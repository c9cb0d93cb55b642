#include "linalg/rounded_block.h"

#include "linalg/triangle.h"

namespace tcakit {

void RoundedBlock::add_gram(const Context& context, const RoundedBlock& other, double scale,
                            MatRef c) const {
  const RoundedBlock scratch(band_width, context.threads() * band_width);
  for_lower_blocks(context, c.rows(), band_width, [&](const MatrixPart& part, int worker) {
    Band sums = scratch.band(worker);
    const float* const left = band(part.top / band_width).data() + part.top % band_width;
    const float* const right = other.band(part.left / band_width).data() + part.left % band_width;
    context.simd().f32.product({part.rows,
                                part.cols,
                                rows_,
                                {left, 1, stride},
                                {right, stride, 1},
                                sums.data(),
                                stride,
                                1,
                                false,
                                nullptr,
                                0});
    for (Index i = 0; i < part.rows; ++i) {
      context.simd().add_scaled(scale, &sums(i, 0), part.cols, &c(part.top + i, part.left));
    }
  });
}

}  // namespace tcakit
