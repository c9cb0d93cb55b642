#pragma once

// From the caller's columns to the numbers that a predictor's kernel sees.

#include "population/population.h"

namespace tcakit::prediction {

// What one of those numbers says about a column: its value, whether it is missing, whether it is
// one level of a category, or its level's effect on a response.
struct Feature {
  static constexpr Index number = -1, missing = -2, first_effect = -3;  // and down, by response

  Index column = 0;
  Index level = number;
  // A heavy-tailed number becomes asinh((x − origin) / knee). Others have no knee. The origin of an
  // effect is the mean response.
  double origin = 0, knee = 0;

  // A level's effect is the sum of its rows' centred responses, over a count that shrinks it.
  RowVec sums{}, counts{};
  // During a fit, the positions of the targets' other spellings of the level.
  std::vector<Index> spellings{};

  void fields(Message& message) { message(column, level, origin, knee, sums, counts, spellings); }
  double compressed(double x) const { return knee > 0 ? std::asinh((x - origin) / knee) : x; }
};

constexpr Index most_word_slots = 1 << 16;

// It is learnt from the source, and serves every domain.
struct Encoding {
  std::vector<Feature> features;  // in the order of their columns
  // Such rows are held sparse. The values decide this, not their storage, so that a sparse matrix
  // and its dense copy give the same model.
  bool mostly_zero = false;

  // A word that has no feature is counted in one of these further places, by its column's
  // remainder.
  Index word_slots = 0;

  void fields(Message& message) { message(features, mostly_zero, word_slots); }
  Index count() const { return length(features); }
  Index width() const { return count() + word_slots; }
  bool reads(Index column) const;
  // How many rows to encode at a time.
  Index block_rows() const;
  static constexpr Index most_block_rows = 1024;
};

// How one domain's rows are brought to the source's scale. Each list has an entry for each feature.
// A cell outside its outlier bounds is an outlier, and counts as a missing value. A number becomes
// (x − centre) · factor, and a missing value becomes 0, which is the source's median.
struct ColumnScaling {
  RowVec lowest, highest, centres, factors;
  // The factor of words that the source lacks, and the columns that are none, in increasing order.
  double word_factor = 0;
  std::vector<Index> no_words{};
  // Unless these are empty, dense rows are then clipped to about the range of the source's. A
  // kernel knows nothing beyond it, and so a far row gets the class of the edge on its side.
  RowVec floors{}, ceilings{};

  void fields(Message& message) {
    message(lowest, highest, centres, factors, word_factor, no_words, floors, ceilings);
  }
  bool is_missing(Index j, double x) const {
    return !(x >= lowest(j) && x <= highest(j)) || std::isinf(x);
  }
  double value(const Encoding& encoding, Index j, double x) const;
  ColumnScaling unclipped() const {
    return {lowest, highest, centres, factors, word_factor, no_words};
  }
};

OwnedRows encode(const Context& context, const Encoding& encoding, const ColumnScaling& scaling,
                 const Rows& rows);
// Labelled rows, each in the scaling of its domain if there are any `aligned` scalings. The effect
// of a row's level leaves out the row's own label.
OwnedRows encode(const Context& context, const Encoding& encoding, const ColumnScaling& scaling,
                 const std::vector<ColumnScaling>& aligned, const Portion& portion,
                 const std::vector<Index>& members);

inline Eigen::Map<const RowVec> as_row(const std::vector<double>& values) {
  return {values.data(), length(values)};
}

// Runs body(first, size) over a count in blocks, between which the caller may cancel.
template <class Body>
void for_each_block(const Context& context, Index count, Index block, const Body& body) {
  for (Index first = 0; first < count; first += block) {
    const Index size = std::min(block, count - first);
    context.cover(real(first) / real(count), real(first + size) / real(count));
    context.poll();
    body(first, size);
  }
}

}  // namespace tcakit::prediction
