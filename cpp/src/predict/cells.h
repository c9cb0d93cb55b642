#pragma once

// A sample's cells, a column at a time. The cost follows the values that are not 0.

#include <optional>
#include <vector>

#include "predict/encoding.h"
#include "predict/examples.h"
#include "predict/tuning.h"

namespace tcakit::prediction {

struct Fences {
  double lowest = -HUGE_VAL, highest = HUGE_VAL;

  bool holds(double x) const { return x >= lowest && x <= highest && std::isfinite(x); }
};

// The distinct values of a column, without its gaps and in increasing order.
struct Distribution {
  struct Value {
    double x, weight;
    Index count;
  };
  std::vector<Value> values;

  // Joins equal values, and puts them in order.
  void tidy();
  void keep_within(Fences fences);
  Index count() const;
  double median() const;
  // The median if enough rows share it, and else the mean around it, which is no row's value.
  double centre() const;
  // The bounds would give away the extreme cells. This moves them outwards, or inwards if the
  // `direction` is −1, to a distance from the centre that is a power of √2 times a usual one.
  Fences rounded(Fences bounds, double direction) const;
  // The fences that keep out a code for a missing value, such as −1, at either end. A code lies
  // outside the `usual` range, and is common among values that otherwise are not.
  Fences within_codes(Fences usual) const;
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

// Weighted sums over some cells, as a frame reads them. Gaps are left out.
struct Moments {
  double count = 0, weight = 0, sum = 0, squares = 0;
  double at_median = 0;  // the weight of the cells that are read as 0

  void add(double value, double cell_weight, double cells);
  double mean() const { return weight > 0 ? sum / weight : 0; }
  double variance() const;
};

class Cells {
 public:
  // The examples must outlive the cells.
  Cells(const Context& context, const Examples& examples);

  const Examples& examples() const { return examples_; }
  // Those that hold anything but 0, in increasing order.
  const std::vector<Index>& columns() const { return columns_; }

  Vec values(Index column) const;
  // How many of its cells are not 0.
  Index stored(Index column) const;
  Fences range(Index column) const;
  Distribution distribution(Index column) const;
  // The examples whose cell is a gap, or is not 0 and lies outside the fences.
  std::vector<Index> gaps(Index column, Fences fences) const;
  // Where the wild cells begin, if there are values enough to tell.
  std::optional<Fences> fences(Index column, const Distribution& all_cells) const;

  // For each of these features, its moments in each group of the examples.
  std::vector<std::vector<Moments>> moments(const Context& context, const Encoding& encoding,
                                            const Frame& frame, const std::vector<Index>& features,
                                            const std::vector<Index>& groups) const;

 private:
  // The values outside the fences that the labels follow, and that are therefore real.
  std::vector<double> real_extremes(Index column, Fences fences) const;

  // Calls visit(example, value) for each cell that is not 0.
  template <class Visit>
  void for_each(Index column, const Visit& visit) const;

  const Examples& examples_;
  double total_weight_;
  std::vector<Index> columns_;
  SparseMatrix by_column_;
};

}  // namespace tcakit::prediction
