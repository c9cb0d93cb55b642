// The sums over all labelled rows. On many rows, their scatter comes from a sample of them, and one
// thin pass makes it exact on the directions in which the ridge's weights lie.

#include "base/parallel.h"
#include "base/random.h"
#include "features/thin_passes.h"
#include "linalg/factor.h"
#include "predict/learner.h"
#include "terms/thin_factor.h"

namespace tcakit::prediction {
namespace {

// The scatter's sample has about so many rows. A thin pass pays on three times as many.
constexpr double rows_for_scatter = 16'000;
constexpr Index usual_directions = 32, most_directions = 96;

FeatureSums thin_sums(const Context& context, const FeatureMap& map,
                      const ThinDirections& directions, const Rows& rows, const Mat& responses,
                      const Vec& weights) {
  const auto entries = [&](Index row, std::vector<Entry>& out) {
    for (Index k = 0; k < responses.cols(); ++k) {
      if (responses(row, k) != 0) out.push_back({k, responses(row, k)});
    }
  };
  const Span<double> own(weights.data(), weights.size());
  const TermPtr term = std::make_shared<ThinFactor>(
      ThinFactor::Definition{rows.count(), own, responses.cols(), entries});
  return sum_thin(context, map, rows, own, {{term}, true, directions});
}

// From the sums of the shifted kernel Ψ to those of the features Ψ · axes + offset. In place of
// their scatter comes its product with the directions.
LabelledSums of_features(const Context& context, const FeatureSums& sums, const Mat& axes,
                         const RowVec& offset, const Mat& directions) {
  const RowVec totals = product(context, sums.totals, axes);
  LabelledSums found;
  found.features = totals + sums.count * offset;
  found.responses = sums.moments[0].totals.transpose();
  found.moment = product(context, axes.transpose(), sums.moments[0].values.transpose()) +
                 offset.transpose() * found.responses;
  found.scatter = product(context, axes.transpose(), sums.squares) +
                  offset.transpose() * (totals * directions) +
                  found.features.transpose() * (offset * directions);
  return found;
}

// Ridges whose weights stand for those of any ridge, as an orthonormal basis.
Mat ridge_directions(const Context& context, const Mat& scatter, const Mat& moment) {
  const Index ridges = std::clamp<Index>(usual_directions / moment.cols(), 1, 5);
  Mat weights(moment.rows(), ridges * moment.cols());
  for (Index k = 0; k < ridges; ++k) {
    Mat lower = scatter;
    lower.diagonal().array() += std::pow(10, -6 * real(k + 1) / real(ridges + 1));
    auto own = weights.middleCols(k * moment.cols(), moment.cols());
    own = moment;
    if (!cholesky(context, lower)) continue;
    solve_lower(context, lower, own);
    solve_lower_transposed(context, lower, own);
  }
  return PivotedQr(context, std::move(weights)).basis(context);
}

}  // namespace

LabelledSums::LabelledSums(Index n_features, Index n_responses)
    : features(RowVec::Zero(n_features)),
      responses(RowVec::Zero(n_responses)),
      scatter(Mat::Zero(n_features, n_features)),
      moment(Mat::Zero(n_features, n_responses)) {}

void LabelledSums::add(const Context& context, const ConstMatRef& rows, const Mat& wanted,
                       const Vec& weights, bool rounded) {
  Mat sides(rows.rows(), wanted.cols() + 1);
  sides << weights.asDiagonal() * wanted, weights;
  const Mat sums = product(context, sides.transpose(), rows);
  moment += sums.topRows(wanted.cols()).transpose();
  features += sums.bottomRows(1);
  responses += weights.transpose() * wanted;
  if (!rounded) {
    add_symmetric_product(context, Mat(weights.asDiagonal() * rows).transpose(), rows, scatter);
    return;
  }
  const double largest = weights.maxCoeff();
  const Vec roots = (weights / largest).cwiseSqrt();
  const RoundedBlock block(rows.rows(), rows.cols());
  parallel_for(context, block.bands(), [&](Index k, int) {
    RoundedBlock::Band band = block.band(k);
    for (Index i = 0; i < band.rows(); ++i) {
      band.row(i) =
          (roots(i) * rows.row(i).segment(k * RoundedBlock::band_width, band.cols())).cast<float>();
    }
  });
  block.add_gram(context, block, largest, scatter);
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
    if (portion.labels[i] < 0 || has_domain[portion.domains[i]] == 0) continue;
    if (std::binary_search(skipped.begin(), skipped.end(), portion.first + i)) continue;
    // A row's place decides its luck, so the chunks' sizes do not.
    const double luck = (1 + Random(portion.first + portion.rows.place(i)).symmetric()) / 2;
    if (luck * least_weight <= portion.weights(i) * factors(portion.labels[i]))
      counted.push_back(i);
  }
  const bool is_thin = directions.size() > 0;
  Mapping mapping =
      KernelBasis(context, basis.type(), basis.gamma(), basis.landmarks()).mapping(axes);
  if (shift.size() > 0) mapping = rounded(context, mapping, shift);
  std::optional<FeatureMap> map;
  if (is_thin) map = FeatureMap::on_landmarks(context, basis.landmarks().rows(), mapping.kernel);
  const ThinDirections on_kernel{is_thin ? product(context, axes, directions) : Mat(),
                                 shift.size() > 0};

  LabelledSums sums(axes.cols(), portion.width);
  if (is_thin) sums.scatter = 0 * directions;
  const Index block_rows = preprocessing.encoding.block_rows() * (is_thin ? 4 : 1);
  for_each_block(context, length(counted), block_rows, [&](Index first, Index size) {
    const std::vector<Index> members(counted.begin() + first, counted.begin() + first + size);
    Vec weights = portion.weights(members);
    for (Index k = 0; k < size; ++k) weights(k) *= factors(portion.labels[members[k]]);
    const OwnedRows block = encode(context, preprocessing.encoding, preprocessing.scaling,
                                   preprocessing.aligned, portion, members);
    if (map) {
      sums += of_features(
          context,
          thin_sums(context, *map, on_kernel, block.rows(), portion.responses(members), weights),
          axes, product(context, map->shift(), axes) - centre, directions);
      return;
    }
    Mat features = mapping.apply(context, block.rows());
    add_to_rows(context, -centre, features);
    sums.add(context, features, portion.responses(members), weights.cwiseMax(least_weight),
             shift.size() > 0);
  });
  return sums;
}

LabelledSums sums_beyond(const Task& task, const Examples& examples,
                         const Preprocessing& preprocessing, const KernelPca& pca,
                         const RowVec& factors, const OwnedRows& sample) {
  task.context.enter("sums");
  if (examples.labelled() == examples.population_labelled) return {pca.width(), examples.width};
  RowVec shift;
  if (real(examples.population_labelled) >= tuning::least_rounded_rows &&
      is_distance_kernel(pca.basis->type())) {
    shift = rounded_within(task.context, pca.basis->mapping(pca.axes), sample.rows(),
                           tuning::rounding_share)
                .shift;
  }
  SumLabelled question{{},         preprocessing,       *pca.basis, pca.axes,
                       pca.centre, examples.has_domain, factors,    examples.labelled_numbers,
                       shift};
  if (real(examples.population_labelled - examples.labelled()) < 3 * rows_for_scatter ||
      !is_distance_kernel(pca.basis->type()) || examples.width > most_directions) {
    return examples.population.ask(question);
  }
  // The weights sum to about 1. The rows of a rare class are heavy, so all of them are taken.
  const Context& context = task.context;
  question.least_weight = 1 / rows_for_scatter;
  LabelledSums some = examples.population.ask(question);
  mirror(some.scatter);
  const Mat centred = some.scatter - some.features.transpose() * some.features;
  question.least_weight = 0;
  question.directions =
      ridge_directions(context, centred, some.moment - some.features.transpose() * some.responses);
  LabelledSums sums = examples.population.ask(question);
  // The BFGS update, about the features' mean.
  const Mat& directions = question.directions;
  const Mat images = sums.scatter - sums.features.transpose() * (sums.features * directions);
  const Mat gained = nystrom_factor(context, directions, images, 0);
  const Mat lost = nystrom_factor(context, directions, product(context, centred, directions), 0);
  sums.scatter = centred + sums.features.transpose() * sums.features;
  add_product(context, gained.transpose(), gained, sums.scatter);
  add_product(context, lost.transpose(), lost, sums.scatter, -1);
  return sums;
}

}  // namespace tcakit::prediction
