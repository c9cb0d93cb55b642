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

SetSums::SetSums(Index sets, Index cols)
    : counts(Vec::Zero(sets)),
      weights(Vec::Zero(sets)),
      values(Mat::Zero(sets, cols)),
      squares(Mat::Zero(sets, cols)) {}

void SetSums::add(Index set, double weight, const Eigen::Ref<const RowVec>& row) {
  counts(set) += 1;
  weights(set) += weight;
  values.row(set) += weight * row;
  squares.row(set) += weight * row.cwiseAbs2();
}

void SetSums::add(const SetSums& other) {
  counts += other.counts;
  weights += other.weights;
  values += other.values;
  squares += other.squares;
}

DomainSums SumDomains::answer(const Context& context, const Portion& portion) const {
  DomainSums sums{{grouping.count, columns.count()}, {portion.n_domains + 1, columns.count()}};
  for_each_block(context, 0, portion.count(), columns.block_rows(), [&](Index first, Index size) {
    const Block block(context, columns, portion.rows.slice(first, size), rescaling,
                      &portion.domains[first]);
    for (Index i = first; i < first + size; ++i) {
      const auto row = as_eigen(block.dense()).row(i - first);
      const Index domain = portion.domains[i];
      const double weight = portion.weights(i);
      const Index group = grouping.group_of(portion, i);
      if (group >= 0) sums.groups.add(group, weight, row);
      // A source's shares are those of its labelled rows, so its moments must be theirs too.
      if (group >= 0 || portion.is_target(i) || reference_weights(domain) == 0) {
        sums.domains.add(domain, weight, row);
      }
      if (portion.is_target(i)) sums.domains.add(portion.n_domains, weight, row);
    }
  });
  return sums;
}

void SumDomains::join(DomainSums& total, const DomainSums& later) {
  total.groups.add(later.groups);
  total.domains.add(later.domains);
}

Alignment::Alignment(const Examples& examples, const Columns& columns, Rescaling common)
    : common_(std::move(common)),
      n_targets_(examples.n_targets),
      shares_(examples.group_shares.transpose().replicate(examples.n_domains + 1, 1)) {
  const Vec known = examples.group_weights.rowwise().sum();
  for (Index d = 0; d < examples.n_domains; ++d) {
    if (known(d) > 0) shares_.row(d) = examples.group_weights.row(d) / known(d);
  }
  sums_ = examples.population.ask(SumDomains{{}, columns, common_, examples.grouping, known});
}

Rescaling Alignment::rescaling(const Mat& target_shares, Match match) const {
  const Index pooled = shares_.rows() - 1;
  Mat shares = shares_;
  shares.topRows(n_targets_) = target_shares;
  shares.row(pooled) = sums_.domains.weights.head(n_targets_).transpose() * target_shares /
                       sums_.domains.weights(pooled);
  const auto wanted_for = [&](Index domain) {
    const RowVec mix = shares.row(domain).cwiseQuotient(sums_.groups.weights.transpose());
    return Moments(mix * sums_.groups.values, mix * sums_.groups.squares);
  };
  const auto found_in = [&](Index domain) {
    return Moments(sums_.domains.mean(domain), sums_.domains.mean_square(domain));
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
    const double trust = 1 / (1 + std::pow(half_trusted_rows / sums_.domains.counts(d), 2));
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
