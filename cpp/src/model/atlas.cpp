#include "base/input.h"
#include "base/random.h"
#include "data/shared_clusters.h"
#include "graph/neighbors.h"
#include "linalg/multiply.h"
#include "model/state.h"

namespace tcakit {
namespace {

constexpr std::array<Index, 4> clusters_of_round{6, 12, 16, 24};
// The stored rows and a new domain's are each sampled.
constexpr Index atlas_rows = 2000, joining_rows = 10'000;
// Rows of up to so many columns are also moved before they are embedded. Far from the stored rows
// the kernel would lose what tells them apart.
constexpr Index most_moved_columns = 512;

Mat directions_of(const Mat& points) {
  return points.rowwise().norm().cwiseMax(1e-150).cwiseInverse().asDiagonal() * points;
}

// A point's parts in the clusters sum to 1, and fall by e with each 0.2 of squared distance.
Mat parts_in(const Context& context, const Mat& points, const ConstMatRef& centres) {
  const Mat dots = product(context, directions_of(points), centres.transpose());
  const Mat parts =
      (((2 * dots).rowwise() - RowVec(centres.rowwise().squaredNorm())) / 0.2).array().exp();
  return parts.rowwise().sum().cwiseInverse().asDiagonal() * parts;
}

// At most so many of the rows that have weight, with their weights.
std::pair<Rows, Vec> sample_of(const Rows& rows, Span<double> weights, std::vector<Index> places,
                               Index most) {
  const auto is_void = [&](Index i) { return weight_at(weights, i) == 0; };
  places.erase(std::remove_if(places.begin(), places.end(), is_void), places.end());
  require(!places.empty(), "no row has weight");
  std::vector<Index> chosen = spread_sample(length(places), most, 0);
  Vec own(length(chosen));
  for (Index k = 0; k < own.size(); ++k) own(k) = weight_at(weights, chosen[k] = places[chosen[k]]);
  return {rows.select_owned(std::move(chosen)), own / std::min(own.mean(), 1.0)};
}

Mat points_of(const Context& context, const Mapping& mapping, const Rows& rows) {
  return rows.unit_length(mapping.kernel.type == KernelType::cosine).to_dense(context);
}

}  // namespace

Atlas::Atlas(const Context& context, Mat points, const Vec& weights, Index rounds)
    : origin(weights.transpose() * points / weights.sum()),
      centres(0, points.cols()),
      means(centres) {
  points.rowwise() -= origin;
  Vec totals;
  for (Index round = 0; round < rounds; ++round) {
    const Index count = std::clamp<Index>(points.rows() / 10, 1, clusters_of_round.at(round));
    const Mat own =
        kmeans(context, directions_of(points), count, {weights.data(), weights.size()}, round, 5)
            .centres;
    const Mat parts = weights.asDiagonal() * parts_in(context, points, own);
    const Vec total = parts.colwise().sum();
    sizes.push_back(own.rows());
    append_rows(centres, own);
    append_rows(means,
                total.cwiseInverse().asDiagonal() * product(context, parts.transpose(), points));
    append_entries(totals, total);
  }
  shares = totals / weights.sum();
}

// A cluster moves less the more unevenly the two share it, so a group that the atlas lacks stays.
void Atlas::join(const Context& context, Mat& points, const Vec& weights) {
  own_origin = weights.transpose() * points / weights.sum();
  points.rowwise() -= own_origin;
  moves = means;
  Index first = 0;
  for (const Index size : sizes) {
    const Mat parts = parts_in(context, points, centres.middleRows(first, size));
    const Mat weighted = weights.asDiagonal() * parts;
    const Mat sums = product(context, weighted.transpose(), points);
    for (Index c = 0; c < size; ++c) {
      const double total = weighted.col(c).sum(), own = total / weights.sum(),
                   stored = shares(first + c);
      moves.row(first + c) = 4 * own * stored / std::pow(own + stored, 2) *
                             (total * means.row(first + c) - sums.row(c)) / (total + 1);
    }
    add_product(context, parts, moves.middleRows(first, size), points);
    first += size;
  }
  points.rowwise() += origin;
}

void Atlas::move(const Context& context, Mat& points) const {
  points.rowwise() -= own_origin;
  Index first = 0;
  for (const Index size : sizes) {
    add_product(context, parts_in(context, points, centres.middleRows(first, size)),
                moves.middleRows(first, size), points);
    first += size;
  }
  points.rowwise() += origin;
}

void add_atlases(const Context& context, const TrainingSet& set, Model::State& state) {
  if (state.options.method != Method::local_tca) return;
  const Mapping& mapping = state.mapping;
  const auto drawn = choose_cluster_sample(domain_sizes(set.domains()), state.options.seed);
  const auto [rows, weights] =
      sample_of(set.rows(), set.weights(), rows_at(set.domains(), drawn), atlas_rows);
  state.of_embedding = {context, mapping.apply(context, rows), weights, 4};
  if (mapping.kernel.type == KernelType::precomputed || rows.cols() > most_moved_columns) return;
  state.of_columns = {context, points_of(context, mapping, rows), weights, 3};
}

Model joined_to_atlas(const Context& context, const Model::State& stored, const MatrixView& X,
                      Span<double> weights) {
  require(stored.options.method == Method::local_tca,
          "among the embeddings, only LocalTCA has for_domain");
  require(!stored.of_embedding.sizes.empty(),
          "this LocalTCA was stored by tcakit 0.2.0, which kept no sums of its clusters; fit it "
          "again to use for_domain");
  check_matrix(context, X, "X");
  check_weights(weights, X.rows);
  const auto [rows, own] = sample_of(Rows(X), weights, positions(X.rows), joining_rows);
  require(rows.count() >= 3, "the new domain has ", rows.count(),
          " sample(s), but joining takes at least three rows");
  auto state = std::make_shared<Model::State>(stored);
  Mat moved;
  if (!state->of_columns.sizes.empty()) {
    moved = points_of(context, state->mapping, rows);
    state->of_columns.join(context, moved, own);
  }
  Mat embedding = state->mapping.apply(context, moved.size() > 0 ? Rows(view_of(moved)) : rows);
  state->of_embedding.join(context, embedding, own);
  return Model(std::move(state));
}

void embed_joined(const Context& context, const Model::State& state, const Rows& rows,
                  const OutputView& out) {
  constexpr Index block = 4096;
  for (Index first = 0; first < rows.count(); first += block) {
    const Rows some = rows.slice(first, std::min(block, rows.count() - first));
    Mat moved;
    if (!state.of_columns.sizes.empty()) {
      moved = points_of(context, state.mapping, some);
      state.of_columns.move(context, moved);
    }
    Mat embedding = state.mapping.apply(context, moved.size() > 0 ? Rows(view_of(moved)) : some);
    state.of_embedding.move(context, embedding);
    write_block<double>({embedding.data(), out.cols, 1},
                        part_of(out, first, 0, some.count(), out.cols));
  }
}

}  // namespace tcakit
