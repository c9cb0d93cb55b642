#include "predict/alignment.h"

#include <utility>

namespace tcakit::prediction {
namespace {

// Spreads are compared after adding this share of the mean spread, so that a column that is nearly
// constant in one domain is not blown up.
constexpr double spread_floor = 0.1;
// A domain of this many rows is moved half of the way, since its moments are mostly noise.
constexpr double half_trusted_rows = 10;

struct Moments {
  RowVec mean, spread;

  Moments(const RowVec& first, const RowVec& second)
      : mean(first), spread((second - first.cwiseAbs2()).cwiseMax(0).cwiseSqrt()) {}
};

}  // namespace

Alignment::Sums::Sums(Index sets, Index cols)
    : counts(Vec::Zero(sets)),
      weights(Vec::Zero(sets)),
      values(Mat::Zero(sets, cols)),
      squares(Mat::Zero(sets, cols)) {}

void Alignment::Sums::add(Index set, double weight, const Eigen::Ref<const RowVec>& row) {
  counts(set) += 1;
  weights(set) += weight;
  values.row(set) += weight * row;
  squares.row(set) += weight * row.cwiseAbs2();
}

Alignment::Alignment(const Context& context, const Examples& examples, const Columns& columns,
                     Rescaling common)
    : common_(std::move(common)),
      n_targets_(examples.n_targets),
      groups_(examples.group_shares.size(), columns.count()),
      domains_(examples.n_domains + 1, columns.count()),
      shares_(Mat::Zero(examples.n_domains + 1, examples.group_shares.size())) {
  for (Index i = 0; i < examples.count(); ++i) {
    if (examples.groups[i] >= 0)
      shares_(examples.domains[i], examples.groups[i]) += examples.weights(i);
  }
  const Vec known = shares_.rowwise().sum();
  for (Index d = 0; d < examples.n_domains; ++d) {
    shares_.row(d) = known(d) > 0 ? RowVec(shares_.row(d) / known(d))
                                  : RowVec(examples.group_shares.transpose());
  }

  for_each_block(context, 0, examples.count(), columns.block_rows(), [&](Index first, Index size) {
    const Block block(context, columns, examples.rows.slice(first, size), common_,
                      &examples.domains[first]);
    for (Index i = first; i < first + size; ++i) {
      const auto row = as_eigen(block.dense()).row(i - first);
      const Index domain = examples.domains[i];
      const double weight = examples.weights(i);
      const bool grouped = examples.groups[i] >= 0;
      if (grouped) groups_.add(examples.groups[i], weight, row);
      // A source's shares are those of its labelled rows, so its moments must be theirs too.
      if (grouped || examples.is_target(i) || known(domain) == 0) domains_.add(domain, weight, row);
      if (examples.is_target(i)) domains_.add(examples.n_domains, weight, row);
    }
  });
}

Rescaling Alignment::rescaling(const Mat& target_shares, Match match) const {
  const Index pooled = shares_.rows() - 1;
  Mat shares = shares_;
  shares.topRows(n_targets_) = target_shares;
  shares.row(pooled) =
      domains_.weights.head(n_targets_).transpose() * target_shares / domains_.weights(pooled);
  const auto wanted_for = [&](Index domain) {
    const RowVec mix = shares.row(domain).cwiseQuotient(groups_.weights.transpose());
    return Moments(mix * groups_.values, mix * groups_.squares);
  };
  const auto found_in = [&](Index domain) {
    return Moments(domains_.mean(domain), domains_.mean_square(domain));
  };

  // The domains meet between the source's spread and the target's, so that a column which varies in
  // only one of them keeps some weight.
  const RowVec source_spread = wanted_for(pooled).spread;
  const RowVec middle =
      ((source_spread.cwiseAbs2() + found_in(pooled).spread.cwiseAbs2()) / 2).cwiseSqrt();
  const double floor = spread_floor * middle.mean() + epsilon;
  const auto ratio = [&](const RowVec& to, const RowVec& from) -> RowVec {
    if (match == Match::means) return RowVec::Ones(to.size());
    return (to.array() + floor) / (from.array() + floor);
  };
  const RowVec to_middle = ratio(middle, source_spread);

  const RowVec common_factors = as_eigen(common_.factors);
  Rescaling result{Matrix(pooled + 1, middle.size()), Matrix(pooled + 1, middle.size())};
  for (Index d = 0; d <= pooled; ++d) {
    const Moments wanted = wanted_for(d);
    const Moments found = found_in(d);
    const double trust = 1 / (1 + std::pow(half_trusted_rows / domains_.counts(d), 2));
    const RowVec mean = wanted.mean + trust * (found.mean - wanted.mean);
    const RowVec stretch =
        ratio(wanted.spread, wanted.spread + trust * (found.spread - wanted.spread));
    // (x − mean) ∘ stretch + wanted.mean, as one centre and one factor on the caller's columns.
    const RowVec centre = mean - wanted.mean.cwiseQuotient(stretch);
    as_eigen(result.centres).row(d) =
        as_eigen(common_.centres) + centre.cwiseQuotient(common_factors);
    as_eigen(result.factors).row(d) = common_factors.cwiseProduct(stretch).cwiseProduct(to_middle);
  }
  return result;
}

}  // namespace tcakit::prediction
