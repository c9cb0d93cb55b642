#pragma once

#include "population/strata.h"
#include "predict/encoding.h"
#include "predict/tuning.h"

namespace tcakit::prediction {

// A sample of bounded size from some strata of a population, with its labelled examples first. It
// serves every step but the sums over labelled rows, for which the population is asked.
//
// Rows that are equal in features, domain and label are one example with the sum of their weights,
// so a whole-number weight is the same as repeating the row.
struct Examples : Portion {
  // Up to `places` examples have labels, and as many have none. The population must outlive them,
  // and must fetch no other rows meanwhile.
  Examples(Population& everyone, const std::vector<Stratum>& strata, Index places,
           std::uint64_t seed);

  Index labelled() const { return length(labelled_numbers); }
  // What the labelled examples should score.
  Mat responses() const;

  // Of the strata as a whole.
  const Population& population;
  std::vector<std::uint8_t> has_domain;
  Index population_labelled = 0;
  RowVec label_weights, label_counts;  // for each class, or one entry for real targets

  // Of the sample.
  std::vector<Index> labelled_numbers;  // in increasing order
  Vec stands_for;                       // the weight that each example represents
};

// A sample's cells, a column at a time. The cost follows the values that are not 0.

struct OutlierBounds {
  double lowest = -HUGE_VAL, highest = HUGE_VAL;

  bool holds(double x) const { return x >= lowest && x <= highest && std::isfinite(x); }
};

// The distinct values of a column, without its missing values and in increasing order.
struct Distribution {
  struct Value {
    double x, weight;
    Index count;
  };
  std::vector<Value> values;

  // Joins equal values, and puts them in order.
  void tidy();
  void keep_within(OutlierBounds bounds);
  Index count() const;
  double median() const;
  // The median if enough rows share it, and else the mean around it, which is no row's value.
  double centre() const;
  // The bounds would give away the extreme cells. This moves them outwards, or inwards if the
  // `direction` is −1, to a distance from the centre that is a power of √2 times a usual one.
  OutlierBounds rounded(OutlierBounds bounds, double direction) const;
  // The outlier bounds that keep out a code for a missing value, such as −1, at either end. A code
  // lies outside the `usual` range, and is common among values that otherwise are not.
  OutlierBounds within_codes(OutlierBounds usual) const;
  // How many cells differ from the median.
  Index unusual() const;

  template <class Function>
  double mean_of(const Function& function) const {
    double sum = 0, total = 0;
    for (const Value& value : values) {
      sum += value.weight * function(value.x);
      total += value.weight;
    }
    return sum / total;
  }
};

// Weighted sums over some cells, as a scaling reads them. Missing values are left out.
struct ColumnMoments {
  double count = 0, weight = 0, sum = 0, squares = 0;
  double at_median = 0;  // the weight of the cells that are read as 0

  void add(double value, double cell_weight, double cells);
  double mean() const { return weight > 0 ? sum / weight : 0; }
  double variance() const;
};

class SampleColumns {
 public:
  // The examples must outlive the cells.
  SampleColumns(const Context& context, const Examples& examples);

  const Examples& examples() const { return examples_; }
  // Those that hold anything but 0, in increasing order.
  const std::vector<Index>& columns() const { return columns_; }

  Vec values(Index column) const;
  // How many of its cells are not 0.
  Index stored(Index column) const;
  OutlierBounds range(Index column) const;
  Distribution distribution(Index column) const;
  // The examples whose cell is missing, or is not 0 and lies outside the outlier bounds.
  std::vector<Index> missing(Index column, OutlierBounds bounds) const;
  // Where the outliers begin, if there are values enough to tell.
  std::optional<OutlierBounds> bounds(Index column, const Distribution& all_cells) const;

  // For each of these features, its moments in each group of the examples.
  std::vector<std::vector<ColumnMoments>> moments(const Context& context, const Encoding& encoding,
                                                  const ColumnScaling& scaling,
                                                  const std::vector<Index>& features,
                                                  const std::vector<Index>& groups) const;

 private:
  // The values outside the outlier bounds that the labels follow, and that are therefore real.
  std::vector<double> real_extremes(Index column, OutlierBounds bounds) const;

  // Calls visit(example, value) for each cell that is not 0.
  template <class Visit>
  void for_each(Index column, const Visit& visit) const;

  const Examples& examples_;
  double total_weight_;
  std::vector<Index> columns_;
  SparseMatrix by_column_;
};

}  // namespace tcakit::prediction
