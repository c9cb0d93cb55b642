#pragma once

// A domain's column is offset + gain · (a value from a reference whose classes have the domain's
// shares). The corrector and the classifier both standardise by this model.

#include "base/matrix.h"

namespace tcakit {

// Of a reference's columns, with a row for each class.
struct ClassMoments {
  Mat means, variances;

  RowVec variances_with(const RowVec& shares) const {
    const RowVec overall = shares * means;
    return shares * (variances + (means.rowwise() - overall).cwiseAbs2());
  }
};

struct ColumnEffects {
  RowVec offsets, gains;
};

// From the domain's means and spreads. Each column's effects count as far as its `trust`, from 0
// to 1. The `floor` is added to both spreads before they are compared.
inline ColumnEffects column_effects(const ClassMoments& reference, const RowVec& shares,
                                    const RowVec& means, const RowVec& spreads, const RowVec& trust,
                                    double floor) {
  const RowVec wanted = reference.variances_with(shares).cwiseSqrt();
  const RowVec found = wanted + trust.cwiseProduct(spreads - wanted);
  return {trust.cwiseProduct(means - shares * reference.means),
          (found.array() + floor) / (wanted.array() + floor)};
}

}  // namespace tcakit
