#include "base/parallel.h"
#include "model/driver.h"

namespace tcakit {
namespace {

// Above the solver's error in a standardised moment, in single precision too.
constexpr double tie = 1e-3;

// E[(x − mean)^order], from E[x^p] by the binomial theorem.
double central_moment(const Vec& raw, int order) {
  double moment = 0;
  double factor = 1;
  for (int k = 0; k <= order; ++k) {
    moment += factor * raw(order - k);
    factor *= -raw(1) * (order - k) / (k + 1);
  }
  return moment;
}

}  // namespace

SignRule::SignRule(Mat reference)
    : reference_(std::move(reference)), origin_(reference_.colwise().mean()) {
  reference_.rowwise() -= origin_;
  const RowVec unit =
      reference_.cwiseAbs().colwise().maxCoeff().cwiseMax(1e-9 * origin_.cwiseAbs());
  inverse_unit_ = (unit.array() > 0).select(unit.cwiseInverse(), 1);
}

Mat SignRule::power_sums(const Context& context, const ConstMatRef& embedding,
                         Span<double> weights) const {
  constexpr Index rows_per_block = 512;
  return sum_of_blocks(context, embedding.rows(), rows_per_block, [&](Index first, Index rows) {
    Mat sums = Mat::Zero(powers, embedding.cols());
    RowVec x;
    RowVec power;
    for (Index i = first; i < first + rows; ++i) {
      x = (embedding.row(i) - origin_).cwiseProduct(inverse_unit_);
      power.setConstant(x.size(), weight_at(weights, i));
      for (Index p = 0; p < powers; ++p) {
        sums.row(p) += power;
        power.array() *= x.array();
      }
    }
    return sums;
  });
}

Mat SignRule::power_sums(const Context& context, const Mapping& mapping, const Rows& rows,
                         Span<double> weights) const {
  // A block's embedding must fit in the memory that the fit has just freed, even for many
  // components.
  const Index panels = std::clamp<Index>(512 / origin_.size(), 1, 16);
  const Index block = panels * tile_size * context.threads();
  Mat sums = Mat::Zero(powers, origin_.size());
  for (Index first = 0; first < rows.count(); first += block) {
    context.advance(static_cast<double>(first) / static_cast<double>(rows.count()));
    const Index size = std::min(block, rows.count() - first);
    sums += power_sums(context, mapping.apply(context, rows.slice(first, size)),
                       weights.empty() ? weights : Span(&weights[first], size));
  }
  return sums;
}

RowVec SignRule::signs(const Mat& sums) const {
  RowVec signs(sums.cols());
  for (Index j = 0; j < sums.cols(); ++j) {
    const Vec raw = sums.col(j) / sums(0, j);
    const double spread = std::sqrt(central_moment(raw, 2));
    double evidence = central_moment(raw, 3) / std::pow(spread, 3);
    if (std::abs(evidence) < tie) evidence = central_moment(raw, 5) / std::pow(spread, 5) / 10;
    for (Index i = 0; i < reference_.rows() && std::abs(evidence) < tie; ++i) {
      evidence = (reference_(i, j) * inverse_unit_(j) - raw(1)) / spread / 10;
    }
    signs(j) = evidence < 0 ? -1 : 1;
  }
  return signs;
}

}  // namespace tcakit
