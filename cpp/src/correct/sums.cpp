// One pass over the rows, and the regression on the covariates that its sums allow.

#include <map>

#include "base/parallel.h"
#include "correct/corrector.h"
#include "linalg/factor.h"

namespace tcakit::correction {
namespace {

// A covariate adds nothing if the earlier ones leave this part of its scatter.
constexpr double dependent = 1e-9;

// The scatter of z about its mean, from a gram of u.
Mat scatter_of(const Mat& gram) {
  const Index width = gram.rows() - 1;
  return gram.bottomRightCorner(width, width) -
         gram.col(0).tail(width) * gram.row(0).tail(width) / gram(0, 0);
}

// A group's sums over the rows that have a value in one column, about their means.
struct CentredSums {
  CentredSums(const GroupSums& sums, Index j) {
    const Mat gram = sums.lacking[j].size() > 0 ? sums.gram - sums.lacking[j] : sums.gram;
    if (gram(0, 0) <= dependent * sums.gram(0, 0)) return;
    weight = gram(0, 0);
    x = sums.moment(0, j) / weight;
    z = gram.col(0).tail(gram.rows() - 1) / weight;
    xx = sums.squares(j) - weight * x * x;
    zx = sums.moment.col(j).tail(z.size()) - weight * x * z;
    zz = scatter_of(gram);
  }

  double weight = 0, x = 0, xx = 0;
  Vec z, zx;
  Mat zz;
};

// Eliminates the covariates in turn from their scatter over all rows, and from that within groups.
// Gives those that add something to the earlier ones.
std::vector<Index> independent_covariates(const std::vector<GroupSums>& groups,
                                          const Corrector& corrector) {
  Mat gram = 0 * groups[0].gram, within = 0 * scatter_of(groups[0].gram);
  for (const GroupSums& group : groups) {
    gram += group.gram;
    within += scatter_of(group.gram);
  }
  Mat total = scatter_of(gram);
  std::vector<Index> kept;
  for (Index k = 0; k < total.rows(); ++k) {
    if (total(k, k) <= dependent * gram(k + 1, k + 1)) continue;
    const Index owner = corrector.design.owners()[k];
    const std::vector<std::string>& names = corrector.info.options.covariate_names;
    require(within(k, k) > dependent * total(k, k), "the covariate ",
            names.empty() ? text(owner) : text('\'', names[owner], '\''),
            " is confounded with the domain or the class: it does not vary within them, so its "
            "effect cannot be told from theirs; leave it out");
    for (Mat* scatter : {&total, &within}) {
      *scatter -= Mat(scatter->col(k) * scatter->row(k) / (*scatter)(k, k));
    }
    kept.push_back(k);
  }
  return kept;
}

}  // namespace

std::vector<Index> CovariateDesign::owners() const {
  std::vector<Index> found;
  for (Index k = 0; k < length(levels); ++k) {
    found.insert(found.end(), levels[k] == 0 ? 1 : levels[k] - 1, k);
  }
  return found;
}

CovariateDesign design_of(const CorrectorOptions& options, Index n_covariates) {
  constexpr Index most = 100;
  require(n_covariates >= 0 && n_covariates <= most, "there are ", n_covariates,
          " covariates, but the limit is ", most);
  require(options.covariate_names.empty() || length(options.covariate_names) == n_covariates,
          "covariate_names must have an entry for each covariate");
  CovariateDesign design{std::vector<Index>(n_covariates), {}};
  for (const auto& [k, names] : options.covariate_levels) {
    require(k >= 0 && k < n_covariates, "covariate_levels names no covariate");
    design.levels[k] = length(names);
  }
  design.origin.setZero(length(design.owners()));
  require(design.origin.size() <= most, "with their levels the covariates make ",
          design.origin.size(), " columns, but the limit is ", most);
  return design;
}

void CovariateDesign::read(const Rows& covariates, Index row, RowVec& u) const {
  u.setZero(origin.size() + 1);
  u(0) = 1;
  if (levels.empty()) return;
  RowVec raw(length(levels));
  covariates.read(row, raw.data());
  for (Index k = 0, place = 1; k < raw.size(); ++k) {
    if (levels[k] == 0) {
      u(place++) = raw(k);
      continue;
    }
    require(raw(k) >= 0 && raw(k) < real(levels[k]) && raw(k) == std::floor(raw(k)), "covariate ",
            k, " has a level that the fit did not see, whose effect is unknown");
    if (raw(k) > 0) u(place + static_cast<Index>(raw(k)) - 1) = 1;
    place += levels[k] - 1;
  }
  u.tail(origin.size()) -= origin;
}

void GroupSums::operator+=(const GroupSums& other) {
  gram += other.gram;
  moment += other.moment;
  squares += other.squares;
  for (Index j = 0; j < length(lacking); ++j) {
    if (other.lacking[j].size() == 0) continue;
    lacking[j] = lacking[j].size() > 0 ? lacking[j] + other.lacking[j] : other.lacking[j];
  }
}

std::vector<GroupSums> SumColumns::answer(const Context& context, const Portion& portion) const {
  std::map<std::pair<std::int32_t, std::int32_t>, std::vector<Index>> groups;
  for (Index i = 0; i < portion.count(); ++i) {
    groups[{portion.domains[i], portion.classifies ? portion.labels[i] : -1}].push_back(i);
  }
  const Index cols = lowest.cols(), width = design.origin.size() + 1;
  Answer found;
  for (const auto& group : groups) {
    const std::vector<Index>& members = group.second;
    const std::int32_t domain = group.first.first;
    const auto sum_rows = [&](Index first, Index count) {
      GroupSums sums{domain,
                     group.first.second,
                     Mat::Zero(width, width),
                     Mat::Zero(width, cols + 1),
                     RowVec::Zero(cols + 1),
                     std::vector<Mat>(cols + 1)};
      RowVec x(cols + 1), u;
      for (const Index i : Span(&members[first], count)) {
        const double weight = portion.weights(i);
        portion.rows.read(i, x.data());
        design.read(portion.covariates, i, u);
        for (Index j = 0; j < cols; ++j) {
          const bool counts = x(j) >= lowest(domain, j) && x(j) <= highest(domain, j);
          x(j) = counts ? x(j) - origins(domain, j) : 0;
          if (counts) continue;
          if (sums.lacking[j].size() == 0) sums.lacking[j].setZero(width, width);
          sums.lacking[j].noalias() += weight * u.transpose() * u;
        }
        x(cols) = x.head(cols).dot(scales.row(domain));
        sums.gram.noalias() += weight * u.transpose() * u;
        for (Index k = 0; k < width; ++k) sums.moment.row(k) += weight * u(k) * x;
        sums.squares += weight * x.cwiseAbs2();
      }
      return sums;
    };
    const Index block = std::max(ceil_div(length(members), 64), 64 * rows_per_task(cols));
    found.push_back(sum_of_blocks(context, length(members), block, sum_rows));
  }
  return found;
}

void SumColumns::join(Answer& total, const Answer& later) {
  for (const GroupSums& group : later) {
    const auto same = std::find_if(total.begin(), total.end(), [&](const GroupSums& other) {
      return other.domain == group.domain && other.label == group.label;
    });
    same == total.end() ? total.push_back(group) : * same += group;
  }
}

Mat covariate_slopes(const Context& context, const std::vector<GroupSums>& groups,
                     const Corrector& corrector) {
  const std::vector<Index> kept = independent_covariates(groups, corrector);
  Mat slopes = Mat::Zero(corrector.design.origin.size(), groups[0].squares.size());
  parallel_rows(context, kept.empty() ? 0 : slopes.cols(), 64, [&](Index j) {
    Mat zz = Mat::Zero(length(kept), length(kept)), zx = Mat::Zero(length(kept), 1);
    for (const GroupSums& group : groups) {
      const CentredSums sums(group, j);
      // Missing values can leave a column too few rows for its slopes, which then stay 0.
      zz.diagonal() += dependent * dependent * Vec(group.gram.diagonal().tail(slopes.rows()))(kept);
      if (sums.weight == 0) continue;
      zz += sums.zz(kept, kept);
      zx += sums.zx(kept);
    }
    const Context serial = context.serial();
    if (!cholesky(serial, zz)) return;
    solve_lower(serial, zz, zx);
    solve_lower_transposed(serial, zz, zx);
    slopes(kept, j) = zx;
  });
  return slopes;
}

std::vector<GroupMoments> group_moments(const Context& context,
                                        const std::vector<GroupSums>& groups, const Mat& origins,
                                        const Mat& slopes) {
  std::vector<GroupMoments> found(groups.size());
  parallel_for(context, length(groups), [&](Index g, int) {
    const RowVec zeros = RowVec::Zero(slopes.cols());
    GroupMoments& moments = found[g] = {groups[g].domain, groups[g].label, zeros, zeros, zeros};
    for (Index j = 0; j < slopes.cols(); ++j) {
      const CentredSums sums(groups[g], j);
      if (sums.weight == 0) continue;
      const Vec slope = slopes.col(j);
      const double squares = sums.xx - slope.dot(2 * sums.zx - sums.zz * slope);
      moments.weights(j) = sums.weight;
      moments.means(j) = origins(moments.domain, j) + sums.x - slope.dot(sums.z);
      moments.squares(j) = squares > 1e-12 * groups[g].squares(j) ? squares : 0;
    }
  });
  return found;
}

}  // namespace tcakit::correction
