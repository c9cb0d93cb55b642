#pragma once

#include "predict/examples.h"
#include "predict/rescaling.h"

namespace tcakit::prediction {

// Standardises each domain by itself, without erasing a change in the groups' shares: a domain gets
// the mean and spread that the reference examples would have if their groups had its shares.
class Alignment {
 public:
  // The columns must not be mostly zero.
  Alignment(const Context& context, const Examples& examples, const Columns& columns,
            Rescaling common);

  enum class Match : std::uint8_t { means, means_and_spreads };
  // `target_shares` has a row for each target.
  Rescaling rescaling(const Mat& target_shares, Match match) const;

 private:
  // Weighted sums of the rows and of their squares, for each of several sets of rows.
  struct Sums {
    Sums(Index sets, Index cols);
    void add(Index set, double weight, const Eigen::Ref<const RowVec>& row);
    RowVec mean(Index set) const { return values.row(set) / weights(set); }
    RowVec mean_square(Index set) const { return squares.row(set) / weights(set); }

    Vec counts, weights;
    Mat values, squares;
  };

  Rescaling common_;
  Index n_targets_;
  Sums groups_;
  Sums domains_;  // and last, all targets together
  Mat shares_;    // of the groups in each source
};

}  // namespace tcakit::prediction
