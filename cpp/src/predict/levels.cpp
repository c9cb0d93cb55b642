#include "predict/column_analysis.h"

namespace tcakit::prediction {

SumLevels::Answer SumLevels::answer(const Context& context, const Portion& portion) const {
  Answer sums;
  for (const Index size : sizes) sums.push_back(Mat::Zero(size, 3 + portion.width));
  for_each_block(context, portion.count(), Encoding::most_block_rows, [&](Index first, Index size) {
    const Mat cells =
        Rows(take_columns(context, portion.rows.slice(first, size), columns)).to_dense(context);
    for (Index i = first; i < first + size; ++i) {
      RowVec row = RowVec::Zero(3 + portion.width);
      if (portion.labels[i] >= 0 && has_domain[portion.domains[i]] != 0) {
        row << 1, portion.weights(i), portion.weights(i) * portion.responses({i}), 0;
      } else if (portion.is_target(i)) {
        row(2 + portion.width) = portion.weights(i);
      }
      for (Index k = 0; k < cells.cols(); ++k) {
        const double level = cells(i - first, k);
        if (level >= 0 && level < real(sizes[k])) sums[k].row(std::lround(level)) += row;
      }
    }
  });
  return sums;
}

void SumLevels::join(Answer& total, const Answer& later) {
  for (Index k = 0; k < length(total); ++k) total[k] += later.at(k);
}

namespace {

// Kelley's ε²: the share of the variance between the levels, less the most that chance gives.
double explained_share(const Mat& sums, bool classifies) {
  const RowVec totals = sums.colwise().sum();
  const double levels = real((sums.col(0).array() > 0).count());
  if (levels < 2 || totals(0) <= levels) return 0;
  const RowVec means = totals.tail(sums.cols() - 2) / totals(1);
  const Mat centred = sums.rightCols(means.size()) - sums.col(1) * means;
  const RowVec between =
      sums.col(1).cwiseMax(1e-300).cwiseInverse().transpose() * centred.cwiseAbs2() / totals(1);
  // Real responses are z-scores.
  const double share =
      classifies ? between.sum() / (1 - means.squaredNorm() + epsilon) : between.maxCoeff();
  const double freedom = totals(0) - levels;
  return 1 - ((1 - share) * (totals(0) - 1) + tuning::sure_errors * std::sqrt(2 * (levels - 1))) /
                 freedom;
}

Category category_of(const Task& task, Index column, const Mat& sums, bool classifies) {
  Category category{sums.leftCols(sums.cols() - 1), {}, false};
  category.is_relied_on = explained_share(category.sums, classifies) > tuning::rare_share;
  const std::vector<std::string>& names = task.levels.at(column);
  std::vector<std::string> known;
  std::vector<Index> known_places, rows;
  for (Index level = 0; level < sums.rows(); ++level) {
    rows.push_back(std::lround(std::min(sums(level, sums.cols() - 1), 1e15)));
    if (sums(level, 0) == 0) continue;
    known.push_back(names[level]);
    known_places.push_back(level);
  }
  const std::vector<Index> places = match_levels(known, names);
  if (category.is_relied_on)
    check_known_levels(column_name(task.feature_names, column), known, names, places, rows);
  for (Index level = 0; level < sums.rows(); ++level) {
    if (sums(level, 0) == 0 && places[level] >= 0)
      category.spellings[known_places[places[level]]].push_back(level);
  }
  return category;
}

}  // namespace

std::map<Index, Category> categories_of(const Task& task, const Examples& examples) {
  if (task.levels.empty()) return {};
  SumLevels question{{}, {}, {}, examples.has_domain};
  for (const auto& [column, names] : task.levels) {
    question.columns.push_back(column);
    question.sizes.push_back(length(names));
  }
  const std::vector<Mat> sums = examples.population.ask(question);
  std::map<Index, Category> found;
  for (Index k = 0; k < length(question.columns); ++k)
    found[question.columns[k]] =
        category_of(task, question.columns[k], sums.at(k), examples.classifies);
  return found;
}

// The covariance of a row's response with the mean of its level's other rows is the effects'
// variance τ². The best linear unbiased predictor then adds σ² / τ² rows to each level's count.
std::vector<LevelFeature> level_features(const Task& task, const SampleColumns& cells, Index column,
                                         const Category& category, double fewest) {
  const Mat& sums = category.sums;
  const Examples& examples = cells.examples();
  const RowVec totals = sums.colwise().sum(), weights = sums.col(1);
  const RowVec is_kept = (sums.col(0).array() >= fewest).cast<double>();
  const Index landmarks = task.options.n_landmarks;
  const Index most = examples.classifies ? smooth_features(landmarks) : landmarks;
  std::vector<LevelFeature> found;
  if (is_kept.sum() <= real(std::max(most, narrow_table))) {
    for (Index level = 0; level < sums.rows(); ++level) {
      if (is_kept(level) == 0) continue;
      found.push_back({{column, level}, weights(level) / totals(1), 1});
      if (category.spellings.count(level) > 0)
        found.back().feature.spellings = category.spellings.at(level);
    }
    return found;
  }
  const Vec levels = cells.values(column), shares = examples.stands_for / examples.stands_for.sum();
  const Mat responses = examples.responses();
  for (Index k = 0; k < examples.width; ++k) {
    const double mean = totals(2 + k) / totals(1);
    const RowVec centred = is_kept.cwiseProduct(sums.col(2 + k).transpose() - mean * weights);
    const Vec labels = responses.col(k).array() - mean;
    Vec products = Vec::Zero(examples.count());
    for (Index i = 0; i < products.size(); ++i) {
      const Index level = levels(i) >= 0 ? std::lround(levels(i)) : -1;
      if (level < 0 || level >= sums.rows() || is_kept(level) == 0) continue;
      const double own = examples.weights(i);
      products(i) =
          shares(i) * labels(i) * (centred(level) - own * labels(i)) / (weights(level) - own);
    }
    const double between = products.sum(), whole = shares.dot(labels.cwiseAbs2());
    if (!(between > tuning::sure_errors * products.norm())) continue;
    const double added = std::max(whole / between - 1, epsilon) * totals(1) / totals(0);
    const RowVec counts = is_kept.cwiseProduct(weights).array() + added;
    found.push_back(
        {{column, Feature::first_effect - k, mean, 0, centred, counts}, 1, std::sqrt(between)});
    for (const auto& [level, others] : category.spellings) {
      found.back().feature.sums(others).setConstant(centred(level));
      found.back().feature.counts(others).setConstant(counts(level));
    }
  }
  return found;
}

}  // namespace tcakit::prediction
