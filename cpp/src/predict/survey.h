#pragma once

#include <cmath>
#include <vector>

#include "predict/examples.h"
#include "predict/rescaling.h"

namespace tcakit::prediction {

// A column's non-zero values. Weights are shares of the whole population's.
struct Tally {
  Index column;
  Index count = 0;
  double weight = 0, mean = 0, lowest = HUGE_VAL, highest = -HUGE_VAL;

  void add(const Tally& other);
};

struct Tallies {
  std::vector<Tally> columns;  // in order, of those that hold a value
  Index widest_row = 0;

  void fields(Message& message) { message(columns, widest_row); }
};

struct TallyColumns : Asking<Topic::tallies, Tallies> {
  double population_weight;

  Answer answer(const Context& context, const Portion& portion) const;
  static void join(Answer& total, const Answer& later);
};

// For each column, the weighted absolute and squared deviations of its non-zero values.
struct SumDeviations : Asking<Topic::deviations, Mat> {
  double population_weight;
  std::vector<Tally> columns;

  void fields(Message& message) { message(population_weight, columns); }
  Answer answer(const Context& context, const Portion& portion) const;
};

// What the columns of all examples together are like.
struct Survey {
  explicit Survey(const Examples& examples);
  static double bytes(Index used_columns);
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
