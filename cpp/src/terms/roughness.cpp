#include "terms/roughness.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

constexpr Index edges_per_batch = 512;

// Edges that leave the rows of a block, with the features of their other ends.
struct EdgeBatch {
  std::vector<Index> rows;  // within the block
  std::vector<Index> neighbors;
  std::vector<double> affinities;
  Mat features;
};

// Calls visit(batch) for the block's edges (i, j) that `wanted` accepts. The neighbours' features
// are computed again, not stored.
template <class Wanted, class Visit>
void for_each_batch(const Context& context, const SparseMatrix& laplacian,
                    const FeatureBlock& block, const Wanted& wanted, const Visit& visit) {
  EdgeBatch batch;
  const auto flush = [&] {
    batch.features.resize(length(batch.rows), block.features.cols());
    block.map.fill(context, block.all_rows.select(batch.neighbors), batch.features);
    visit(batch);
    batch.rows.clear();
    batch.neighbors.clear();
    batch.affinities.clear();
  };
  for (Index row = 0; row < block.features.rows(); ++row) {
    const Index i = block.first + row;
    for (Index e = laplacian.offsets[i]; e < laplacian.offsets[i + 1]; ++e) {
      if (!wanted(i, laplacian.columns[e])) continue;
      batch.rows.push_back(row);
      batch.neighbors.push_back(laplacian.columns[e]);
      batch.affinities.push_back(-laplacian.values[e]);
      if (length(batch.rows) == edges_per_batch) flush();
    }
  }
  if (!batch.rows.empty()) flush();
}

// Σ mᵢⱼ (φᵢ − φⱼ)ᵀ(φᵢ − φⱼ). Each entry is accurate even if a feature is far larger than its
// differences along the edges.
void add_edge_squares(const Context& context, const SparseMatrix& laplacian,
                      const FeatureBlock& block, MatRef sums) {
  for_each_batch(context, laplacian, block, std::greater<>(), [&](EdgeBatch& batch) {
    for (Index e = 0; e < batch.features.rows(); ++e) {
      auto edge = batch.features.row(e);
      edge = std::sqrt(batch.affinities[e]) * (edge - block.features.row(batch.rows[e]));
    }
    add_symmetric_product(context, batch.features.transpose(), batch.features, sums);
  });
}

// Φᵀ(𝓛Φ), which takes a third of the time.
void add_row_products(const Context& context, const SparseMatrix& laplacian,
                      const FeatureBlock& block, MatRef sums) {
  Mat differences = Mat::Zero(block.features.rows(), block.features.cols());
  for_each_batch(context, laplacian, block, std::not_equal_to<>(), [&](const EdgeBatch& batch) {
    parallel_blocks(context, differences.cols(), 256, [&](Index left, Index cols, int) {
      for (Index e = 0; e < batch.features.rows(); ++e) {
        differences.row(batch.rows[e]).segment(left, cols) +=
            batch.affinities[e] *
            (block.features.row(batch.rows[e]) - batch.features.row(e)).segment(left, cols);
      }
    });
  });
  add_symmetric_product(context, block.features.transpose(), differences, sums);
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

// As add_row_products. Row i of 𝓛Φ is Σ mᵢⱼ (φᵢ − φⱼ), here as a share of the largest degree.
void Roughness::add_rounded_rows(const Context& context, const RoundedFeatureBlock& block,
                                 Moment& moment) const {
  const RoundedBlock& own = block.features;
  const auto* const offsets = &laplacian_.offsets[block.first];
  const auto values = laplacian_.values.begin();
  const double degree = *std::max_element(values + offsets[0], values + offsets[own.rows()]);
  if (degree == 0) return;
  const RoundedBlock differences(own.rows(), own.cols());
  parallel_blocks(context, own.rows(), tile_size, [&](Index top, Index rows, int) {
    std::vector<Index> starts;
    std::vector<Index> ends;
    std::vector<float> shares;
    for (Index row = top; row < top + rows; ++row) {
      for (Index k = 0; k < own.bands(); ++k) differences.band(k).row(row).setZero();
      for (Index e = offsets[row]; e < offsets[row + 1]; ++e) {
        if (laplacian_.columns[e] == block.first + row) continue;
        starts.push_back(row);
        ends.push_back(laplacian_.columns[e]);
        shares.push_back(static_cast<float>(-values[e] / degree));
      }
    }
    const auto add_edges = [&](Index first, Index k, const FeatureMap::RoundedTile& theirs) {
      for (Index e = 0; e < theirs.rows(); ++e) {
        const Index row = starts[first + e];
        differences.band(k).row(row) += shares[first + e] * (own.band(k).row(row) - theirs.row(e));
      }
    };
    block.map.for_rounded_tiles(context.serial(), block.all_rows.select(ends), add_edges);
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
