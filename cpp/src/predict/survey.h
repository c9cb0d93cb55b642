#pragma once

#include "predict/examples.h"
#include "predict/rescaling.h"

namespace tcakit::prediction {

// What the columns of all examples together are like.
struct Survey {
  Survey(const Context& context, const Examples& examples);
  static double bytes(const Rows& rows);
  // Columns are mostly zero if centring would multiply their non-zero values by more than this.
  static constexpr Index most_dense_ratio = 10;

  // Whether the columns' units differ so much that a few of them may drown the rest.
  bool units_differ() const;
  Rescaling as_given() const;
  Rescaling in_common_units() const;

  Columns columns;
  RowVec means;
  // Variance over mean absolute deviation. For a bell curve that is 1.25 standard deviations. For
  // an indicator it is 1/2 however rare the ones are, so dividing by it inflates no rare value.
  RowVec units;
  Index widest_row = 0;  // in non-zero values
};

}  // namespace tcakit::prediction
