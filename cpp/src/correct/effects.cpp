// Each domain's offsets and gains, from a sample and two passes over the rows.

#include <cfloat>

#include "base/parallel.h"
#include "base/random.h"
#include "correct/corrector.h"
#include "model/state.h"
#include "population/strata.h"

namespace tcakit::correction {
namespace {

// Rows of each domain for its bounds, and for the judge. The judge has so many landmarks.
constexpr Index rows_for_bounds = 100, rows_for_judge = 800, judge_landmarks = 300;
// A value is an outlier if it lies this many ranges beyond the first decile or the last.
constexpr double outlier_reach = 5;
// A column passes through if this share of it is one value, as in counts that are mostly 0.
constexpr double one_value_share = 0.7;
// No moment of fewer rows is stored.
constexpr double fewest_rows = 3;
// A classifier's own mixture is cautious. From this weight of its adapted hypotheses on, the shift
// is removed in full.
constexpr double sure_adaptation = 0.25;

// Empirical Bayes: each estimate moves towards the mean of all, as far as their spread is noise. It
// moves two standard errors at most, so that one faulty column among sound ones is still corrected
// (Efron and Morris, 1972).
RowVec shrunk(const RowVec& estimates, const RowVec& noises) {
  if (estimates.size() <= 3) return estimates;
  const Eigen::ArrayXd apart = estimates.array() - estimates.mean(),
                       noise = noises.array() + 1e-300;
  const Eigen::ArrayXd squares = apart.square().min(9 * apart.square().mean());
  const double prior = std::max(squares.sum() / real(apart.size() - 3) - noise.mean(), 0.0);
  const Eigen::ArrayXd most = 2 * noise.sqrt();
  return estimates - (noise / (noise + prior) * apart).min(most).max(-most).matrix().transpose();
}

// The groups that pass the test as one, each less its row of `moves` if there are any.
template <class Test>
GroupMoments pooled(const std::vector<GroupMoments>& groups, const Test& counts,
                    const Mat& moves = {}) {
  const RowVec zeros = 0 * groups[0].weights;
  GroupMoments total{0, 0, zeros, zeros, zeros};
  for (Index g = 0; g < length(groups); ++g) {
    if (!counts(groups[g])) continue;
    const RowVec part =
        groups[g].weights.array() / (total.weights + groups[g].weights).array().max(DBL_MIN);
    const RowVec step = groups[g].means - total.means - (moves.size() > 0 ? moves.row(g) : zeros);
    total.squares +=
        groups[g].squares + total.weights.cwiseProduct(part).cwiseProduct(step.cwiseAbs2());
    total.means += part.cwiseProduct(step);
    total.weights += groups[g].weights;
  }
  return total;
}

RowVec variances_of(const GroupMoments& group) {
  return group.squares.cwiseQuotient(group.weights.cwiseMax(DBL_MIN));
}

// Some domains, as a flag for each.
using DomainSet = std::vector<bool>;

class Estimation {
 public:
  Estimation(const Context& context, Population& population, Corrector& corrector)
      : context_(context),
        population_(population),
        corrector_(corrector),
        strata_(population.ask(CountStrata{})) {
    const Shape& shape = population.shape();
    Random random(corrector.info.options.seed);
    const Index each = shape.width > 0 || corrector.judge ? rows_for_judge : rows_for_bounds;
    const Index places = std::max(each * shape.n_domains, rows_for_judge);
    picked_ = population.ask(FindPicks{{}, draw_sample(strata_, places, random)});
    weights_ = represented_weights(strata_, picked_);
    std::vector<Index> numbers;
    numbers.reserve(picked_.examples.size());
    for (const Picked::Example& one : picked_.examples) numbers.push_back(one.number);
    sample_ = population.fetch(numbers);
    double rows = 0;
    for (const Stratum& stratum : strata_) rows += real(stratum.count);
    row_weight_ = std::min(weights_.sum() / rows, 1.0);
  }

  DomainSet only(Index domain) const {
    DomainSet set(population_.shape().n_domains);
    set[domain] = true;
    return set;
  }

  Index count(const DomainSet& domains) const {
    Index rows = 0;
    for (const Stratum& stratum : strata_) rows += domains[stratum.domain] ? stratum.count : 0;
    return rows;
  }

  void choose_columns(const DomainSet& reference) {
    const Mat deciles = deciles_of(reference, rows_for_judge);
    corrector_.ranges = deciles.row(1) - deciles.row(0);
    for (Index j = 0; j < deciles.cols(); ++j) {
      const bool is_category = corrector_.info.levels.count(j) > 0;
      if (deciles(2, j) > 0 && !is_category) corrector_.info.columns.push_back(j);
    }
  }

  // The first pass gives the origins and the scales of the second.
  void sum_columns(bool learns_covariates) {
    const Index domains = population_.shape().n_domains, cols = sample_.cols();
    const Mat zeros = Mat::Zero(domains, cols);
    SumColumns question{{}, Mat::Zero(domains, cols + 1), zeros, zeros, zeros, corrector_.design};
    for (Index d = 0; d < domains; ++d) {
      const Mat deciles = deciles_of(only(d), rows_for_bounds);
      const RowVec reach =
          outlier_reach * corrector_.ranges.cwiseMax(deciles.row(1) - deciles.row(0));
      question.lowest.row(d) = deciles.row(0) - reach;
      question.highest.row(d) = deciles.row(1) + reach;
      question.origins.row(d).head(cols) = deciles.row(0);
    }
    std::vector<GroupSums> sums = population_.ask(question);
    for (const GroupSums& group : sums)
      require(group.squares.allFinite(), "the columns' variances overflow; scale X down");
    Mat slopes = Mat::Zero(question.design.origin.size(), cols + 1);
    groups_ = group_moments(context_, sums, question.origins, slopes);
    for (Index d = 0; d < domains; ++d) {
      const GroupMoments own = pooled(groups_, [&](const auto& one) { return one.domain == d; });
      const RowVec spreads = variances_of(own).cwiseSqrt();
      question.origins.row(d) = own.means;
      for (const Index j : corrector_.info.columns)
        question.scales(d, j) = spreads(j) > 0 ? 1 / spreads(j) : 0;
    }
    if (learns_covariates) {
      RowVec total = 0 * sums[0].gram.row(0);
      for (const GroupSums& group : sums) total += group.gram.row(0);
      question.design.origin = corrector_.design.origin = total.tail(slopes.rows()) / total(0);
    }
    sums = population_.ask(question);
    if (learns_covariates) {
      slopes = covariate_slopes(context_, sums, corrector_);
      corrector_.slopes = slopes.leftCols(cols);
    } else {
      slopes << corrector_.slopes, corrector_.slopes * question.scales.transpose();
    }
    groups_ = group_moments(context_, sums, question.origins, slopes);
    scales_ = std::move(question.scales);
  }

  // The classes' moments, net of an offset for each of the reference's domains.
  void learn_reference(const DomainSet& reference) {
    std::vector<GroupMoments> groups;
    for (const GroupMoments& group : groups_) {
      if (reference[group.domain]) groups.push_back(group);
    }
    const bool classifies =
        std::any_of(groups.begin(), groups.end(), [](const auto& one) { return one.label >= 0; });
    const Index classes = classifies ? population_.shape().width : 1, cols = sample_.cols();
    const auto class_of = [&](const GroupMoments& one) { return classifies ? one.label : 0; };
    const auto has_class = [&](const GroupMoments& one) { return class_of(one) >= 0; };
    Mat offsets = Mat::Zero(length(groups), cols + 1), class_means = offsets;
    // Backfitting: the classes' means and the domains' offsets are estimated in turn.
    for (int round = 0; round < (classifies ? 30 : 1); ++round) {
      const auto estimate = [&](const auto& key, const Mat& others, Mat& own) {
        std::map<Index, RowVec> means;
        for (Index g = 0; g < length(groups); ++g) {
          const auto same = [&](const auto& one) {
            return has_class(one) && key(one) == key(groups[g]);
          };
          RowVec& mean = means[key(groups[g])];
          if (mean.size() == 0) mean = pooled(groups, same, others).means;
          own.row(g) = mean;
        }
      };
      estimate(class_of, offsets, class_means);
      estimate([](const GroupMoments& one) { return one.domain; }, class_means, offsets);
    }
    const GroupMoments overall = pooled(groups, has_class, offsets);
    corrector_.reference = {Mat(classes, cols), Mat(classes, cols)};
    corrector_.class_counts =
        classifies ? label_weights(reference) : RowVec::Constant(1, overall.weights.maxCoeff());
    corrector_.class_counts /= row_weight_;
    for (Index c = 0; c < classes; ++c) {
      const GroupMoments own =
          pooled(groups, [&](const auto& one) { return class_of(one) == c; }, offsets);
      const auto enough = (own.weights.array() > (fewest_rows - 0.5) * row_weight_).eval();
      corrector_.reference.means.row(c) = enough.select(own.means, overall.means).leftCols(cols);
      corrector_.reference.variances.row(c) =
          enough.select(variances_of(own), variances_of(overall)).leftCols(cols);
    }
  }

  void train_judge(const DomainSet& reference) {
    const Shape& shape = population_.shape();
    const std::vector<Index> rows = sampled(reference, true);
    const bool has_classes = (corrector_.class_counts.array() > 0).count() > 1;
    if (corrector_.info.columns.empty() || (shape.classifies ? !has_classes : rows.empty())) return;
    std::vector<std::int32_t> domains, labels;
    for (const Index k : rows) {
      domains.push_back(picked_.examples[k].domain);
      if (shape.classifies) labels.push_back(picked_.examples[k].label);
    }
    const Mat X = sample_.select(rows).to_dense(context_);
    const Mat values = shape.classifies ? Mat() : picked_.values_in(rows, shape.width);
    const Vec weights = weights_(rows);
    Dataset data{view_of(X),
                 domains,
                 labels,
                 view_of(values),
                 {},
                 {},
                 {},
                 {},
                 {weights.data(), weights.size()}};
    data.levels = corrector_.info.levels;
    PredictorOptions options;
    options.n_landmarks = judge_landmarks;
    corrector_.judge =
        (shape.classifies ? fit_classifier : fit_regressor)(data, options, context_.nested());
  }

  // Fills one row of the corrector's effects, and gives the domains' class shares.
  RowVec estimate_effects(const DomainSet& domains, Index row) {
    const RowVec& counts = corrector_.class_counts;
    const GroupMoments own = pooled(groups_, [&](const GroupMoments& one) {
      return domains[one.domain] && (one.label < 0 || counts.size() == 1 || counts(one.label) > 0);
    });
    const auto [shares, amount] = judged(domains);
    const RowVec variances = variances_of(own), sizes = own.weights / row_weight_;
    const Index cols = sample_.cols();
    const RowVec spreads = variances.head(cols).cwiseSqrt();
    const ClassMoments& reference = corrector_.reference;
    const ColumnEffects raw = column_effects(reference, shares, own.means.head(cols), spreads,
                                             RowVec::Ones(cols), DBL_MIN);
    corrector_.centres.row(row) = shares * reference.means;

    const RowVec units = reference.variances_with(counts / counts.sum()).cwiseSqrt();
    std::vector<Index> columns;
    for (const Index j : corrector_.info.columns) {
      if (sizes(j) > fewest_rows - 0.5 && units(j) > 0) columns.push_back(j);
    }
    if (columns.empty()) return shares;
    // A constant column has no gain, and none is squeezed to under a tenth of the reference's
    // spread.
    const RowVec gains = (spreads.array() > 0)
                             .select(raw.gains.cwiseMin(10 * spreads.cwiseQuotient(units)), 1)
                             .eval()(columns);
    // Noise that all columns have in common does not move them apart.
    const RowVec scales =
        scales_.row(std::find(domains.begin(), domains.end(), true) - domains.begin());
    const double common =
        std::min(variances(cols) / std::pow(scales.dot(spreads) + DBL_MIN, 2), 1.0);
    const double of_reference = (shares.array().square() / counts.array().max(1.0)).sum();
    const Eigen::Array<double, 1, Eigen::Dynamic> of_domain = sizes(columns).cwiseInverse();
    const RowVec offsets =
        shrunk(raw.offsets(columns).cwiseQuotient(units(columns)),
               (1 - common) * (gains.array().square() * of_domain + of_reference));
    // The logarithm of a spread of n rows has a bias of −1/n and a variance of 1/2n.
    const RowVec logs = shrunk(gains.array().log() + of_domain - of_reference,
                               (1 - common * common) * (of_domain + of_reference) / 2);
    as_eigen(corrector_.info.offsets)(row, columns) = amount * offsets.cwiseProduct(units(columns));
    as_eigen(corrector_.info.gains)(row, columns) = (amount * logs).array().exp();
    // The gain acts about the domain's own mean, even if only a part of the offset is removed.
    corrector_.centres(row, columns) += (1 - amount) * offsets.cwiseProduct(units(columns));
    return shares;
  }

  RowVec label_weights(const DomainSet& domains) const {
    RowVec weights = RowVec::Zero(population_.shape().width);
    for (const Stratum& stratum : strata_) {
      if (domains[stratum.domain] && stratum.label >= 0) weights(stratum.label) += stratum.weight;
    }
    return weights;
  }

 private:
  std::vector<Index> sampled(const DomainSet& domains, bool labelled_only = false) const {
    std::vector<Index> rows;
    for (Index k = 0; k < length(picked_.examples); ++k) {
      const Picked::Example& one = picked_.examples[k];
      if (domains[one.domain] && (one.label >= 0 || !labelled_only)) rows.push_back(k);
    }
    return rows;
  }

  // Each column's first decile and its last, and 1 if it is a measurement that can be corrected.
  Mat deciles_of(const DomainSet& domains, Index most_rows) const {
    const std::vector<Index> rows = sampled(domains);
    const std::vector<Index> some = spread_sample(length(rows), most_rows, 0);
    const Mat values = sample_.select(rows).select(some).to_dense(context_);
    Mat found = Mat::Zero(3, values.cols());
    parallel_rows(context_, values.cols(), values.rows(), [&](Index j) {
      std::vector<double> column;
      column.reserve(values.rows());
      for (const double x : values.col(j)) {
        if (std::isfinite(x)) column.push_back(x);
      }
      if (column.empty()) return;
      const auto low = column.begin() + length(column) / 10,
                 high = column.end() - 1 - length(column) / 10;
      std::nth_element(column.begin(), low, column.end());
      found(0, j) = *low;
      std::nth_element(low, high, column.end());
      found(1, j) = *high;
      std::map<double, Index> counts;
      for (Index i = 0; i < length(column) && length(counts) <= length(column) / 3 + 2; ++i)
        ++counts[column[i]];
      const auto is_usual = [&](const auto& one) {
        return real(one.second) >= one_value_share * real(length(column));
      };
      found(2, j) =
          counts.size() > 2 && std::none_of(counts.begin(), counts.end(), is_usual) ? 1 : 0;
    });
    return found;
  }

  // The domains' shares of the reference's classes, and how much of their shift is to be removed.
  std::pair<RowVec, double> judged(const DomainSet& domains) const {
    const RowVec& counts = corrector_.class_counts;
    const Shift shift = corrector_.info.options.shift;
    std::pair<RowVec, double> found{counts / counts.sum(), shift == Shift::population ? 0 : 1};
    const std::vector<Index> rows = sampled(domains);
    if (!corrector_.judge || rows.empty()) return found;
    std::vector<Index> known;
    for (Index c = 0; c < counts.size(); ++c) {
      if (counts(c) > 0) known.push_back(c);
    }
    const bool classifies = corrector_.judge->predictor()->classifies;
    std::vector<std::int32_t> labels;
    for (const Index k : rows) {
      const auto place = std::find(known.begin(), known.end(), picked_.examples[k].label);
      if (classifies)
        labels.push_back(place == known.end() ? -1 : std::int32_t(place - known.begin()));
    }
    const bool all_labelled =
        classifies && rows == sampled(domains, true) && label_weights(domains)(known).sum() > 0;
    if (all_labelled)
      found.first(known) = label_weights(domains)(known) / label_weights(domains)(known).sum();
    if (all_labelled && shift != Shift::automatic) return found;
    const Mat X = sample_.select(rows).to_dense(context_);
    const Vec weights = weights_(rows);
    const Model site = corrector_.judge->for_domain(
        view_of(X), {labels, {}, {weights.data(), weights.size()}}, context_.nested());
    if (classifies && !all_labelled) found.first(known) = as_eigen(site.class_shares()).row(0);
    if (shift == Shift::automatic) {
      found.second =
          std::min(site.report().adaptation.value_or(0) / (classifies ? sure_adaptation : 1), 1.0);
    }
    return found;
  }

  const Context& context_;
  Population& population_;
  Corrector& corrector_;
  std::vector<Stratum> strata_;
  Picked picked_;
  Vec weights_;  // that each sampled row stands for
  Rows sample_{MatrixView()};
  double row_weight_ = 1;  // Weights that are under 1 on average are no counts of copies.
  std::vector<GroupMoments> groups_;
  Mat scales_;
};

void clear_effects(Corrector& corrector, Index rows, Index cols) {
  corrector.centres.setZero(rows, cols);
  corrector.info.offsets = to_matrix(corrector.centres);
  corrector.info.gains = to_matrix(Mat::Ones(rows, cols));
  corrector.filters = {};
}

// Under a judged shift, so few rows simply move nothing.
void check_size(const Corrector& corrector, Index rows, const std::string& name) {
  require(
      rows == 0 || real(rows) >= fewest_rows || corrector.info.options.shift != Shift::measurement,
      name, " has ", rows, " sample(s), but its offsets and gains take at least three rows");
}

Model model_of(const Context& context, Model::State state, Corrector corrector) {
  state.corrector = std::make_shared<const Corrector>(std::move(corrector));
  state.report = {"features", context.simd().name, context.threads(), 2, 1, 0, true, 0, {}, {}, {}};
  context.hand_over(state.report);
  return Model(std::make_shared<Model::State>(std::move(state)));
}

}  // namespace

Model fit_corrector(const Context& context, Population population, Index n_covariates,
                    CorrectorInfo info, Model::State state) {
  const Index domains = length(info.domains), cols = population.shape().n_features;
  const CorrectorOptions options = info.options;
  check_feature_names(state.feature_names, cols);
  require(options.shift <= Shift::population, "the shift is unknown");
  require(info.domain_names.names.empty() || length(info.domain_names.names) == domains,
          "domain_names must have an entry for each domain");
  Corrector corrector;
  corrector.info = std::move(info);
  corrector.design = design_of(options, n_covariates);

  const std::vector<std::int32_t>& numbers = corrector.info.domains;
  const bool is_pooled = !options.reference && (numbers.front() >= 0 || numbers.back() < 0);
  DomainSet reference, targets;
  for (const std::int32_t number : numbers) {
    reference.push_back(options.reference ? number == *options.reference
                                          : is_pooled || number >= 0);
    targets.push_back(numbers.front() < 0 ? number < 0
                                          : domains == 1 || (domains == 2 && !reference.back()));
  }
  context.enter("rows");
  Estimation estimation(context, population, corrector);
  require(estimation.count(reference) > 0,
          "the reference is no domain of these rows, or has no weight");
  for (Index d = 0; d < domains; ++d) {
    const std::vector<std::string>& names = corrector.info.domain_names.names;
    check_size(corrector, estimation.count(estimation.only(d)),
               text("domain ", names.empty() ? text(numbers[d]) : names[d]));
  }
  estimation.choose_columns(reference);
  estimation.sum_columns(true);
  estimation.learn_reference(reference);
  estimation.train_judge(reference);

  const Index n_targets = std::count(targets.begin(), targets.end(), true);
  clear_effects(corrector, domains + (n_targets > 1 ? 1 : 0), cols);
  Mat shares = (corrector.class_counts / corrector.class_counts.sum()).replicate(domains, 1);
  for (Index d = 0; d < domains; ++d) {
    if (!reference[d] || (is_pooled && domains > 1))
      shares.row(d) = estimation.estimate_effects(estimation.only(d), d);
    if (targets[d]) corrector.usual_row = n_targets > 1 ? domains : d;
  }
  if (n_targets > 1) estimation.estimate_effects(targets, domains);
  if (shares.cols() > 1) state.class_shares = to_matrix(shares);
  state.mapping.n_features = cols;
  return model_of(context, std::move(state), std::move(corrector));
}

Model corrector_for_domain(const Context& context, const Model& model, Population population,
                           const NewDomain& known) {
  Model::State state = state_of(model);
  Corrector corrector = *state.corrector;
  corrector.info.domains = {-1, 1};
  corrector.info.domain_names = {};
  corrector.info.options.reference.reset();
  corrector.info.options.shift = known.shift.value_or(corrector.info.options.shift);
  corrector.usual_row = 0;
  clear_effects(corrector, 2, model.n_features());
  Mat shares = (corrector.class_counts / corrector.class_counts.sum()).replicate(2, 1);
  if (known.on_reference.cols > 0 || known.on_new.cols > 0) {
    learn_from_pairs(context, known.on_reference, known.on_new, corrector);
    shares = {};
  } else {
    context.enter("rows");
    Estimation estimation(context, population, corrector);
    require(estimation.count({true}) > 0, "no row has weight");
    check_size(corrector, estimation.count({true}), "the new domain");
    estimation.sum_columns(false);
    shares.row(0) = estimation.estimate_effects({true}, 0);
  }
  state.class_shares = shares.cols() > 1 ? to_matrix(shares) : Matrix();
  return model_of(context, std::move(state), std::move(corrector));
}

}  // namespace tcakit::correction
