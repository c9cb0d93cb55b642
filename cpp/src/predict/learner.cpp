#include "predict/learner.h"

#include "base/parallel.h"
#include "graph/neighbors.h"
#include "kernel/gamma.h"
#include "linalg/multiply.h"
#include "linalg/symmetric_eigen.h"

namespace tcakit::prediction {
namespace {

using Groups = std::vector<std::vector<Index>>;

// Each row's coordinate on a random direction.
Vec projections(const Rows& rows, std::uint64_t direction) {
  Vec found = Vec::Zero(rows.count());
  std::vector<Entry> entries;
  for (Index i = 0; i < rows.count(); ++i) {
    rows.read(i, entries);
    for (const auto& [column, x] : entries) found(i) += x * Random(direction + column).symmetric();
  }
  return found;
}

// The seed is stored, so draws from it alone could be undone. This key cannot be told without the
// rows. Each bit compares two of them, which rounding hardly ever changes.
std::uint64_t secret_key(const Rows& rows, Random& random) {
  const Vec values = projections(rows, random.next());
  std::uint64_t key = 0;
  for (int bit = 0; bit < 64; ++bit) {
    const double first = values(random.below(rows.count()));
    key = 2 * key + (first < values(random.below(rows.count())) ? 1 : 0);
  }
  return key;
}

// A copy of a copy counts as long as the steps back to the original add up to no more than `reach`.
std::vector<Index> find_originals(const Neighbors& nearest, Index count, double reach) {
  std::vector<Index> originals(count, -1);
  for (Index first = 0; first < count; ++first) {
    if (originals[first] >= 0) continue;
    originals[first] = first;
    for (std::vector<Entry> waiting{{first, reach}}; !waiting.empty();) {
      const auto [i, left] = waiting.back();
      waiting.pop_back();
      for (Index e = i * nearest.k; e < (i + 1) * nearest.k; ++e) {
        const double step = std::sqrt(nearest.squared_distances[e]);
        if (step > left || originals[nearest.indices[e]] >= 0) continue;
        originals[nearest.indices[e]] = first;
        waiting.push_back({nearest.indices[e], left - step});
      }
    }
  }
  return originals;
}

// Each free row takes its nearest free ones, and those that are left over search again among
// themselves. The last few join the last group.
Groups group_rows(const Context& context, const Rows& rows, Neighbors nearest,
                  const std::vector<Index>& originals, Index size) {
  std::vector<Index> searched = positions(rows.count());
  std::vector<bool> is_free(rows.count());
  for (const Index i : originals) is_free[i] = true;
  for (Groups groups;;) {
    for (Index s = 0; s < length(searched); ++s) {
      std::vector<Index> group{searched[s]};
      for (Index e = s * nearest.k; e < (s + 1) * nearest.k && length(group) < size; ++e) {
        if (is_free[searched[nearest.indices[e]]]) group.push_back(searched[nearest.indices[e]]);
      }
      if (!is_free[searched[s]] || length(group) < size) continue;
      for (const Index i : group) is_free[i] = false;
      groups.push_back(std::move(group));
    }
    const auto is_taken = [&](Index i) { return !is_free[i]; };
    searched.erase(std::remove_if(searched.begin(), searched.end(), is_taken), searched.end());
    if (length(searched) < size) {
      if (groups.empty()) groups.emplace_back();
      groups.back().insert(groups.back().end(), searched.begin(), searched.end());
      return groups;
    }
    const Index k = std::min(nearest.k, length(searched) - 1);
    nearest = neighbors_within(context, rows.select(searched), k);
  }
}

// A group's mean, plus a random mixture of the directions in which all rows leave their groups'
// means. That noise has the group's own size.
void draw_dense(const Context& context, const OwnedRows& block, const Groups& groups,
                Random& random, Landmarks& landmarks) {
  const auto rows = as_eigen(block.dense());
  const Index count = landmarks.parts.rows();
  Mat means(length(groups), rows.cols()), directions = Mat::Zero(rows.rows(), rows.cols());
  Vec radii(length(groups)), inverse_lengths(rows.rows());
  double members = 0;
  for (Index g = 0; g < length(groups); ++g) {
    means.row(g) = rows(groups[g], all).colwise().mean();
    const Mat residuals = rows(groups[g], all).rowwise() - means.row(g);
    radii(g) = residuals.norm() / std::sqrt(residuals.rows());
    inverse_lengths(groups[g]) = (residuals.rowwise().norm().array() + radii(g) + 1e-150).inverse();
    directions(groups[g], all) = residuals;
    members += real(residuals.rows());
  }
  Mat points(count, rows.cols());
  for (Index l = 0; l < count; ++l) {
    context.poll();
    const Index own = l * length(groups) / count;
    // A uniform draw has a variance of 1/3, and a direction a length of about 1/2.
    const double size = radii(own) * std::sqrt(12 / members);
    for (const std::vector<Index>& group : groups) {
      for (const Index i : group)
        landmarks.parts(l, i) = size * inverse_lengths(i) * random.symmetric();
    }
    points.row(l) = means.row(own);
  }
  const Mat noise = product(context, landmarks.parts, directions);
  landmarks.points = OwnedRows(to_matrix(points + noise));
  landmarks.noise = RowVec::Zero(rows.cols());
  for (Index l = 0; l < count; ++l)
    landmarks.noise += random.symmetric() * std::sqrt(3 / real(count)) * noise.row(l);
}

// Each word is taken from a random row of the group. A value would show which words share a row, so
// it is the group's mean if enough of its rows have the word, and else the word's usual size.
void draw_sparse(const Task& task, const OwnedRows& block, const Groups& groups, Random& random,
                 Landmarks& landmarks) {
  const SparseMatrix& rows = block.sparse();
  std::vector<ColumnMoments> words(rows.cols);
  for (Index e = 0; e < length(rows.values); ++e) words[rows.columns[e]].add(rows.values[e], 1, 1);
  SparseMatrix points{landmarks.parts.rows(), rows.cols, {0}, {}, {}};
  std::vector<Entry> entries;
  for (Index l = 0; l < points.rows; ++l) {
    task.context.poll();
    const std::vector<Index>& group = groups[l * length(groups) / points.rows];
    std::map<Index, ColumnMoments> held;
    for (const Index i : group) {
      block.rows().read(i, entries);
      for (const auto& [column, x] : entries) held[column].add(x, 1, 1);
    }
    entries.clear();
    for (const auto& [column, own] : held) {
      if (real(random.below(length(group))) >= own.count) continue;
      const double usual = std::sqrt(words[column].squares / words[column].count);
      const bool is_shared = own.count >= tuning::fewest_rows;
      entries.push_back({column, is_shared ? own.mean() : std::copysign(usual, own.sum)});
    }
    append_row(points, entries);
  }
  landmarks.points = OwnedRows(std::move(points));
}

// Errors within this ratio count as equal, or rounding would choose among ridges that interpolate.
constexpr double equal_errors = 1.0001;
// A leverage of 1 would divide a residual of 0 by 0.
constexpr double most_leverage = 1 - 1e-8;

}  // namespace

Landmarks::Landmarks(const Task& task, const OwnedRows& block, Index count)
    : originals(block.rows().count()) {
  const Context& context = task.context;
  const Index n = block.rows().count(), size = std::lround(tuning::group_rows);
  require(first_distinct_row(context, block.rows()).has_value(),
          "all rows of X are equal on the sample of labelled rows; raise n_landmarks");
  Random random(task.options.seed);
  const std::vector<Index> order = descending_order(projections(block.rows(), random.next()));
  const Rows rows = block.rows().select(order);
  const Neighbors nearest = neighbors_within(context, rows, std::min(3 * size, n - 1));
  const double typical =
      1 / with_gamma(context, rows, {KernelType::exponential, {}}).gamma.value_or(1);
  const std::vector<Index> firsts = find_originals(nearest, n, tuning::copy_distance * typical);
  for (Index k = 0; k < n; ++k) originals[order[k]] = order[firsts[k]];
  Groups groups = group_rows(context, rows, nearest, firsts, size);
  for (std::vector<Index>& group : groups) {
    for (Index& i : group) i = order[i];
  }

  // Among more columns than rows, random points span less than as many rows do. So there are more,
  // where that is cheap.
  const Index wanted = rows.cols() > n ? std::max(n, std::min(2 * n, smooth_features(count))) : n;
  parts = Mat::Zero(std::min(count, wanted), n);
  Random secret(secret_key(rows, random));
  if (rows.sparse()) {
    draw_sparse(task, block, groups, secret, *this);
  } else {
    draw_dense(context, block, groups, secret, *this);
  }
  for (Index l = 0; l < parts.rows(); ++l) {
    const std::vector<Index>& group = groups[l * length(groups) / parts.rows()];
    // A row is in its group's mean, and it also chose the others.
    parts.row(l)(group).array() += 2 / real(length(group) + 1);
  }
}

RidgeTrainer::RidgeTrainer(const Task& task, const Examples& examples,
                           const Preprocessing& preprocessing, Index n_landmarks,
                           const std::vector<Index>& rows, bool is_trial)
    : task_(task),
      examples_(examples),
      preprocessing_(preprocessing),
      is_trial_(is_trial),
      block_(encode(task.context, preprocessing.encoding, preprocessing.scaling,
                    preprocessing.aligned, examples, rows)),
      landmarks_(task, block_, n_landmarks),
      responses_(examples.Portion::responses(rows)) {
  const Index count = length(rows);
  const Vec own = examples.weights(rows), stands_for = examples.stands_for(rows);
  RowVec totals = RowVec::Zero(examples.label_weights.size()), counts = totals;
  for (Index k = 0; k < count; ++k) {
    totals(examples.labels[rows[k]]) += stands_for(k);
    counts(examples.labels[rows[k]]) += 1;
  }
  const double classes = real((counts.array() > 0).count());
  factors_ = (counts.array() > 0).select(totals.cwiseInverse() / classes, 0);
  weights_ = is_trial_ ? stands_for : own;
  judging_ = stands_for;
  copies_weight_ = left_out_ = Vec::Zero(count);
  // If every row has several copies, the fewest count as one, so a common factor changes nothing.
  const double fewest_copies = std::max(own.minCoeff(), 1.0);
  for (Index k = 0; k < count; ++k) {
    const Index label = examples.labels[rows[k]], original = landmarks_.originals[k];
    weights_(k) *= factors_(label);
    // The sums of a class of a row or two would give them away, so such rows get noise.
    if (examples.classifies && counts(label) < tuning::fewest_rows && landmarks_.noise.size() > 0)
      as_eigen(block_.dense()).row(k) += landmarks_.noise;
    // The only row of a class cannot be predicted without itself, so it says nothing of the fit.
    judging_(k) *= factors_(label) * (counts(label) - 1 + 1e-6) / (counts(label) + 2);
    copies_weight_(original) += weights_(k);
    const double one_copy = weights_(k) / std::max(own(k) / fewest_copies, 1.0);
    // With few distinct rows, leaving out all of a row's copies would leave out the whole problem.
    left_out_(original) = std::max({left_out_(original), one_copy, tuning::rare_share});
  }
  left_out_ = left_out_.cwiseMin(copies_weight_);
  judging_ /= judging_.sum();
  const RowVec mean = judging_.transpose() * responses_;
  variance_ = judging_.dot((responses_.rowwise() - mean).rowwise().squaredNorm()) + epsilon;
}

OwnedRows RidgeTrainer::unclipped_block() const {
  std::vector<ColumnScaling> aligned = preprocessing_.aligned;
  for (ColumnScaling& scaling : aligned) scaling = scaling.unclipped();
  return encode(task_.context, preprocessing_.encoding, preprocessing_.scaling.unclipped(), aligned,
                examples_, positions(examples_.count()));
}

// Leaving out a row's copies adds h / (1 − h) times their mean residual to its own. Their leverage
// is h = w (1 + fᵀA⁻¹f), where the 1 is the intercept's part, and `distances` has the fᵀA⁻¹f.
Mat RidgeTrainer::leave_one_out(Mat residuals, const Mat& distances) const {
  const std::vector<Index>& originals = landmarks_.originals;
  Mat means = Mat::Zero(residuals.rows(), residuals.cols());
  for (Index i = 0; i < residuals.rows(); ++i) {
    means.row(originals[i]) += weights_(i) / copies_weight_(originals[i]) * residuals.row(i);
  }
  for (Index i = 0; i < residuals.rows(); ++i) {
    const auto leverage =
        (left_out_(originals[i]) * (1 + distances.row(i).array())).min(most_leverage);
    residuals.row(i).array() += leverage / (1 - leverage) * means.row(originals[i]).array();
  }
  return residuals;
}

RidgeTrainer::Trained RidgeTrainer::learn(const PcaKernel& kernel) const {
  const Context& context = task_.context;
  Trained result{
      {KernelPca(context, block_, landmarks_.points, kernel), {}, {}, {}, {}}, {}, {}, 0};
  Learner& learner = result.learner;
  KernelPca& pca = learner.pca;
  Mat features = pca.features(context, block_);
  LabelledSums sums = is_trial_
                          ? LabelledSums(pca.width(), responses_.cols())
                          : sums_beyond(task_, examples_, preprocessing_, pca, factors_, block_);
  sums.add(context, features, responses_, weights_);
  mirror(sums.scatter);

  context.enter("solve");
  sums.scatter.noalias() -= sums.features.transpose() * sums.features;
  sums.moment.noalias() -= sums.features.transpose() * sums.responses;
  const EigenPairs pairs = largest_eigenpairs(context, sums.scatter, pca.width());
  learner.variances = pairs.values.cwiseMax(0);
  learner.moment = product(context, pairs.vectors.transpose(), sums.moment);
  pca.axes = product(context, pca.axes, pairs.vectors);
  pca.centre = (pca.centre + sums.features) * pairs.vectors;
  features.rowwise() -= sums.features;
  features = product(context, features, pairs.vectors);
  result.mean_response = sums.responses;

  const bool classifies = examples_.classifies;
  const double least = classifies ? std::sqrt(tuning::least_ridge) : tuning::least_ridge;
  // The ridges run down from the features' whole variance, in two steps to a factor of ten.
  const Index steps = std::lround(-2 * std::log10(least)) + 1;
  const auto ridge_at = [](Index step) { return std::pow(10, -real(step) / 2); };
  Mat inverses(pca.width(), steps);
  for (Index s = 0; s < steps; ++s) {
    inverses.col(s) = (learner.variances.array() + ridge_at(s)).inverse();
  }
  const Mat distances = product(context, Mat(features.cwiseAbs2()), inverses);
  // Gives each output's error with the ridge of its step.
  const auto use = [&](const std::vector<Index>& own) {
    learner.ridges = RowVec::NullaryExpr(length(own), [&](Index k) { return ridge_at(own[k]); });
    const Mat scores = product(context, features, learner.weights());
    result.residuals =
        leave_one_out((responses_ - scores).rowwise() - sums.responses, distances(all, own));
    const RowVec errors =
        judging_.transpose() * result.residuals.cwiseAbs2() * real(length(own)) / variance_;
    result.error = errors.mean();
    return classifies ? RowVec::Constant(errors.size(), result.error) : errors;
  };
  std::vector<Index> chosen(responses_.cols());
  Mat errors(steps, length(chosen));
  for (Index s = 0; s < steps; ++s) errors.row(s) = use(std::vector<Index>(chosen.size(), s));
  for (Index k = 0; k < length(chosen); ++k) {
    const double best = errors.col(k).minCoeff();
    // Real values need more digits, the better they are known. A line extrapolates, and needs all.
    double tolerance = tuning::ridge_tolerance * (classifies ? 1 : std::sqrt(best));
    if (kernel.type == KernelType::linear) tolerance = 0;
    while (errors(chosen[k], k) > equal_errors * best + tolerance) ++chosen[k];
  }
  use(chosen);
  return result;
}

}  // namespace tcakit::prediction
