#pragma once

#include "predict/examples.h"
#include "predict/rescaling.h"

namespace tcakit::prediction {

// Weighted sums of the rows and of their squares, for each of several sets of rows.
struct SetSums {
  SetSums() = default;
  SetSums(Index sets, Index cols);

  void fields(Message& message) { message(counts, weights, values, squares); }
  void add(Index set, double weight, const Eigen::Ref<const RowVec>& row);
  void add(const SetSums& other);
  RowVec mean(Index set) const { return values.row(set) / weights(set); }
  RowVec mean_square(Index set) const { return squares.row(set) / weights(set); }

  Vec counts, weights;
  Mat values, squares;
};

struct DomainSums {
  SetSums groups;
  SetSums domains;  // and last, all targets together

  void fields(Message& message) { message(groups, domains); }
};

struct SumDomains : Asking<Topic::domain_sums, DomainSums> {
  Columns columns;
  Rescaling rescaling;
  Grouping grouping;
  Vec reference_weights;  // in each domain

  void fields(Message& message) { message(columns, rescaling, grouping, reference_weights); }
  Answer answer(const Context& context, const Portion& portion) const;
  static void join(Answer& total, const Answer& later);
};

// Standardises each domain by itself, without erasing a change in the groups' shares: a domain gets
// the mean and spread that the reference examples would have if their groups had its shares.
class Alignment {
 public:
  // The columns must not be mostly zero.
  Alignment(const Examples& examples, const Columns& columns, Rescaling common);

  enum class Match : std::uint8_t { means, means_and_spreads };
  // `target_shares` has a row for each target.
  Rescaling rescaling(const Mat& target_shares, Match match) const;

 private:
  Rescaling common_;
  Index n_targets_;
  DomainSums sums_;
  Mat shares_;  // of the groups in each source
};

}  // namespace tcakit::prediction
