#include "predict/loss.h"

#include <algorithm>
#include <numeric>

#include "linalg/multiply.h"

namespace tcakit::prediction {
namespace {

// The copies of a row are left out together, or they would predict each other. But in data with few
// distinct rows that would leave out the whole problem, so no more than this share of it goes.
constexpr double most_left_out = 0.05;

double loss_weight(const Mat& factors, const Portion& portion, Index i) {
  const Index label = portion.labels[i];
  return label < 0 ? 0 : factors(portion.is_target(i) ? 1 : 0, label) * portion.weights(i);
}

Vec sample_loss_weights(const Mat& factors, const Examples& examples) {
  Vec weights(length(examples.labelled_numbers));
  for (Index i = 0; i < weights.size(); ++i) weights(i) = loss_weight(factors, examples, i);
  return weights;
}

}  // namespace

LossWeights::LossWeights(const Examples& examples, double boost)
    : factors((examples.label_weights.array() > 0).cast<double>()) {
  for (std::int32_t label = 0; label < factors.cols(); ++label) {
    if (!examples.grouping.is_reference(true, label)) factors(1, label) *= boost;
    factors.col(label) /= factors.col(label).dot(examples.label_weights.col(label));
  }
  factors /= real(factors.cols());

  const Vec each = sample_loss_weights(factors, examples);
  const auto own = examples.weights.head(each.size()).array();
  sampled = each.array() * (examples.stands_for.head(each.size()).array() / own);
  // If every row has several copies, the fewest count as one, so a common factor changes nothing.
  const Vec one_copy = each.array() / (own / std::max(own.minCoeff(), 1.0)).max(1.0);
  left_out = each.cwiseMin(one_copy.cwiseMax(most_left_out));
}

LabelledSums::LabelledSums(Index n_features, Index n_responses)
    : features(RowVec::Zero(n_features)),
      responses(RowVec::Zero(n_responses)),
      scatter(Mat::Zero(n_features, n_features)),
      moment(Mat::Zero(n_features, n_responses)) {}

void LabelledSums::add(const Context& context, const ConstMatRef& rows, const Mat& wanted,
                       const Vec& weights) {
  const Mat weighted = weights.asDiagonal() * rows;
  features += weights.transpose() * rows;
  responses += weights.transpose() * wanted;
  add_symmetric_product(context, weighted.transpose(), rows, scatter);
  add_product(context, weighted.transpose(), wanted, moment);
}

LabelledSums& LabelledSums::operator+=(const LabelledSums& other) {
  features += other.features;
  responses += other.responses;
  scatter += other.scatter;
  moment += other.moment;
  return *this;
}

LabelledSums SumLabelled::answer(const Context& context, const Portion& portion) const {
  std::vector<Index> counted;
  for (Index i = 0; i < portion.count(); ++i) {
    context.poll();
    if (loss_weight(factors, portion, i) == 0) continue;
    if (!std::binary_search(skipped.begin(), skipped.end(), portion.first + i))
      counted.push_back(i);
  }
  LabelledSums sums(view.axes.cols(), portion.width);
  if (counted.empty()) return sums;

  const FeatureMap map = view.map(context);
  const Index total = length(counted);
  for_each_block(context, 0, total, view.columns.block_rows(), [&](Index first, Index size) {
    context.cover(real(first) / real(total), real(first + size) / real(total));
    const std::vector<Index> members(counted.begin() + first, counted.begin() + first + size);
    std::vector<std::int32_t> domains(size);
    Vec weights(size);
    for (Index k = 0; k < size; ++k) {
      domains[k] = portion.domains[members[k]];
      weights(k) = loss_weight(factors, portion, members[k]);
    }
    const Block block(context, view.columns, portion.rows.select(members), view.rescaling,
                      domains.data());
    sums.add(context, features_of(context, map, view.axes, block), portion.responses(members),
             weights);
  });
  return sums;
}

LabelledSums labelled_sums(const Context& context, const View& view, const LossWeights& weights) {
  context.enter("sums");
  const Examples& examples = view.examples();
  const Index sampled = length(examples.labelled_numbers);
  // The sample's features are at hand, so the population leaves it out.
  LabelledSums sums =
      sampled == examples.population_labelled
          ? LabelledSums(view.sample().cols(), examples.width)
          : examples.population.ask(
                SumLabelled{{}, view.recipe(context), weights.factors, examples.labelled_numbers});
  sums.add(context, view.sample().topRows(sampled), sample_responses(examples),
           sample_loss_weights(weights.factors, examples));
  mirror(sums.scatter);
  return sums;
}

Mat sample_responses(const Examples& examples) {
  std::vector<Index> labelled(examples.labelled_numbers.size());
  std::iota(labelled.begin(), labelled.end(), 0);
  return examples.responses(labelled);
}

}  // namespace tcakit::prediction
