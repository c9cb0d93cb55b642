
#include "kernel/tile.h"
#include "predict/stages.h"

namespace tcakit::prediction {

// A row has about a dozen numbers in lists, which may be twice as long while they grow.
double reading_bytes(TrainingSet& set) {
  return set.bytes() + 160 * real(set.rows().count()) + 24 * real(set.labels().values.size());
}

// A cell is held with its row three times while the sample is transposed. A feature has a profile,
// a place in three preprocessings, and moments in each class of each source.
double analysis_bytes(const FitSizes& sizes) {
  const Shape& shape = sizes.shape;
  const Index groups =
      std::min(sizes.sampled, shape.n_domains * (shape.classifies ? shape.width : 1));
  const Index movable =
      std::min(sizes.features, sizes.mostly_zero ? 10 * sizes.widest_row : sizes.features);
  return 64 * real(sizes.sampled) * real(sizes.widest_row) + 600 * real(sizes.features) +
         56 * real(movable) * real(groups);
}

double stages_bytes(const Context& context, const FitSizes& sizes) {
  const bool classifies = sizes.shape.classifies;
  const double sampled = real(sizes.sampled), outputs = real(sizes.shape.width);
  const Index count = std::min(sizes.landmarks, sizes.sampled);
  const double landmarks = real(count);
  // A sparse classifier's one kernel PCA is half as wide again once it is extended.
  const double widest = classifies ? 1.5 * real(smooth_features(count)) : landmarks;
  // A sparse value is held with its column, in lists that may be twice as long while they grow.
  const double row = sizes.mostly_zero
                         ? std::min(10 * real(sizes.widest_row), 2 * real(sizes.features)) + 4
                         : 1.1 * real(sizes.features);

  // Three learners hold their landmarks twice, and their axes. A landmark mixes three rows.
  const double learners = 3 * landmarks * (widest + (sizes.mostly_zero ? 4 : 2) * row);
  const double eigenproblem = 6 * landmarks * landmarks + 4 * landmarks * row;
  const double block = std::max(sampled, real(Encoding::most_block_rows));
  const double learning =
      sampled * 2 * row +
      std::max(eigenproblem, 3 * (block + 2 * widest) * widest + 2 * landmarks * row);
  // A classifier sees its target in three scalings, each with its features and factored ridges. An
  // edge of the graph is held several times over while the Laplacian is made.
  const double adapting =
      classifies ? sampled * (4 * row + 6 * widest + 200) + 8 * widest * widest + eigenproblem
                 : sampled * (2 * row + 8 * widest) + 3 * widest * widest;
  const double scores = 20 * (sampled + widest) * outputs;
  const double heads =
      real(sizes.shape.n_domains + 2) * (8 * landmarks * outputs + 12 * real(sizes.features));
  const double tiles =
      real(context.threads() * tile_size) * (row + 2 * widest + 8 * real(tile_size));
  return analysis_bytes(sizes) +
         sizeof(double) * (learners + std::max(learning, adapting) + scores + heads + tiles);
}

FitSizes largest_sizes(const Context& context, TrainingSet& set, Index n_landmarks,
                       Index n_levels) {
  const Shape shape = shape_of(set);
  const Rows& rows = set.rows();
  const Index landmarks = std::min(n_landmarks, rows.count());
  const Index strata = shape.n_domains * (shape.width + 1);
  const Index widest = widest_row(context, rows);
  FitSizes sparse{shape,     std::min(rows.count(), 2 * sampled_per_landmark * landmarks + strata),
                  landmarks, std::min(rows.cols(), rows.stored_values()) + n_levels,
                  widest,    true};
  FitSizes dense = sparse;
  dense.mostly_zero = false;
  dense.features = std::min(sparse.features, most_dense_features(widest));
  return stages_bytes(context, sparse) > stages_bytes(context, dense) ? sparse : dense;
}

// Every stratum gets a place, even when they have run out.
Index sample_bound(const std::vector<Stratum>& strata, Index n_landmarks) {
  std::array<Index, 2> counts{};
  std::set<std::pair<Index, Index>> kinds;
  for (const Stratum& stratum : strata) {
    counts.at(stratum.label < 0 ? 0 : 1) += stratum.count;
    kinds.emplace(stratum.domain, stratum.label);
  }
  const Index places =
      sampled_per_landmark * std::min(n_landmarks, counts[0] + counts[1]) + length(kinds);
  return std::min(counts[0], places) + std::min(counts[1], places);
}

Index widest_row(const Context& context, const Rows& rows) {
  if (!rows.sparse()) return rows.cols();
  Index widest = 0;
  std::vector<Entry> entries;
  for (Index i = 0; i < rows.count(); ++i) {
    context.poll();
    rows.read(i, entries);
    widest = std::max(widest, length(entries));
  }
  return widest;
}

}  // namespace tcakit::prediction
