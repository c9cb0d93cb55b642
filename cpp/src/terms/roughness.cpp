#include "terms/roughness.h"

#include "base/parallel.h"
#include "kernel/function.h"

namespace tcakit {
namespace {

// The edges that leave some rows of a block. The features of their other ends are computed again,
// not stored.
struct Edges {
  std::vector<Index> rows;  // within the block
  std::vector<Index> neighbors;
  std::vector<double> affinities;
};

// The edges (i, j) that `wanted` accepts, for `count` rows from the block's row `top` on.
template <class Block, class Wanted>
Edges edges_of(const SparseMatrix& laplacian, const Block& block, Index top, Index count,
               const Wanted& wanted) {
  Edges edges;
  for (Index i = block.first + top; i < block.first + top + count; ++i) {
    for (Index e = laplacian.offsets[i]; e < laplacian.offsets[i + 1]; ++e) {
      if (!wanted(i, laplacian.columns[e])) continue;
      edges.rows.push_back(i - block.first);
      edges.neighbors.push_back(laplacian.columns[e]);
      edges.affinities.push_back(-laplacian.values[e]);
    }
  }
  return edges;
}

constexpr Index edges_per_batch = 512;

// Σ mᵢⱼ (φᵢ − φⱼ)ᵀ(φᵢ − φⱼ). Each entry is accurate even if a feature is far larger than its
// differences along the edges.
void add_edge_squares(const Context& context, const SparseMatrix& laplacian,
                      const FeatureBlock& block, MatRef sums) {
  const Edges edges = edges_of(laplacian, block, 0, block.features.rows(), std::greater<>());
  const Rows neighbors = block.all_rows.select(edges.neighbors);
  for (Index first = 0; first < length(edges.rows); first += edges_per_batch) {
    Mat batch(std::min(edges_per_batch, length(edges.rows) - first), block.features.cols());
    block.map.fill(context, neighbors.slice(first, batch.rows()), batch);
    for (Index e = 0; e < batch.rows(); ++e) {
      batch.row(e) = std::sqrt(edges.affinities[first + e]) *
                     (batch.row(e) - block.features.row(edges.rows[first + e]));
    }
    add_symmetric_product(context, batch.transpose(), batch, sums);
  }
}

// Row i of 𝓛Φ is Σ mᵢⱼ (φᵢ − φⱼ). This adds the part, times `scale`, of the edges from `first` on,
// whose other ends have the features `theirs`.
template <class T, class Own, class Out>
void add_differences(const Edges& edges, Index first, double scale, const Own& own,
                     const StridedMap<T>& theirs, Out out) {
  for (Index e = 0; e < theirs.rows(); ++e) {
    const Index row = edges.rows[first + e];
    out.row(row) +=
        static_cast<T>(scale * edges.affinities[first + e]) * (own.row(row) - theirs.row(e));
  }
}

// Φᵀ(𝓛Φ), which takes a third of the time.
void add_row_products(const Context& context, const SparseMatrix& laplacian,
                      const FeatureBlock& block, MatRef sums) {
  const ConstMatRef& own = block.features;
  const Buffer<double> memory(own.rows() * own.outerStride());
  MatMap differences(memory.data(), own.rows(), own.cols(),
                     Eigen::OuterStride<>(own.outerStride()));
  const auto add_rows = [&](const Context& runner, Index top, Index rows) {
    differences.middleRows(top, rows).setZero();
    const Edges edges = edges_of(laplacian, block, top, rows, std::not_equal_to<>());
    const auto add = [&](Index first, Index left, const MatMap& theirs) {
      add_differences(edges, first, 1, own.middleCols(left, theirs.cols()), theirs,
                      differences.middleCols(left, theirs.cols()));
    };
    block.map.for_pieces(runner, block.all_rows.select(edges.neighbors), add);
  };
  for_kernel_blocks(context, block.map.kernel(), own.rows(), tile_size / 2, add_rows);
  add_symmetric_product(context, own.transpose(), differences, sums);
}

}  // namespace

Demand Roughness::demand(Index entries) {
  Demand demand;
  demand.bytes = 80 * real(entries);
  demand.bytes_per_feature = 8 * (edges_per_batch + rows_per_sum);
  demand.squares = 3;
  demand.rough = demand.roomy = true;
  demand.solves = 2;
  return demand;
}

void Roughness::add_columns(const Context& context, const ConstMatRef& centred,
                            Moment& moment) const {
  constexpr Index strip = 64;  // bounds the memory of 𝓛 P
  for (Index left = moment.values.cols(); left < centred.cols(); left += strip) {
    Mat differences(centred.rows(), std::min(strip, centred.cols() - left));
    multiply(context, laplacian_, centred.middleCols(left, differences.cols()), differences);
    const auto known = centred.leftCols(left + differences.cols());
    border(moment.values, product(context, known.transpose(), differences));
  }
}

// A kernel with landmarks has features of one scale, while a row's own may be of any.
void Roughness::add_rows(const Context& context, const FeatureBlock& block, Moment& moment) const {
  (block.map.has_landmarks() ? add_row_products : add_edge_squares)(context, laplacian_, block,
                                                                    moment.values);
}

// As add_row_products. 𝓛Φ is held as a share of the largest degree, so that it fits a float.
void Roughness::add_rounded_rows(const Context& context, const RoundedFeatureBlock& block,
                                 Moment& moment) const {
  const RoundedBlock& own = block.features;
  const auto values = laplacian_.values.begin();
  const double degree = *std::max_element(values + laplacian_.offsets[block.first],
                                          values + laplacian_.offsets[block.first + own.rows()]);
  if (degree < std::numeric_limits<double>::min()) return;
  const RoundedBlock differences(own.rows(), own.cols());
  parallel_blocks(context, own.rows(), tile_size, [&](Index top, Index rows, int) {
    for (Index k = 0; k < own.bands(); ++k) differences.band(k).middleRows(top, rows).setZero();
    const Edges edges = edges_of(laplacian_, block, top, rows, std::not_equal_to<>());
    const auto add = [&](Index first, Index left, const RoundedBlock::Band& theirs) {
      const Index k = left / RoundedBlock::band_width;
      add_differences(edges, first, 1 / degree, own.band(k), theirs, differences.band(k));
    };
    block.map.for_rounded_pieces(context.serial(), block.all_rows.select(edges.neighbors), add);
  });
  own.add_gram(context, differences, degree, moment.values);
}

void Roughness::add_product(const Context& context, const Components& z, const RowVec& factors,
                            MatRef y) const {
  Mat differences(y.rows(), y.cols());
  multiply(context, laplacian_, z.centred, differences);
  y += differences * factors.asDiagonal();
}

Vec Roughness::diagonal() const {
  Vec degrees(laplacian_.rows);
  for (Index i = 0; i < degrees.size(); ++i) {
    // The degree is the only entry of its row that is not negative.
    degrees(i) = *std::max_element(laplacian_.values.begin() + laplacian_.offsets[i],
                                   laplacian_.values.begin() + laplacian_.offsets[i + 1]) /
                 weight_at(weights_, i);
  }
  return degrees;
}

}  // namespace tcakit
