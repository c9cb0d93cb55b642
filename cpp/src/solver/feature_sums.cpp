#include "solver/feature_sums.h"

#include "base/check.h"
#include "base/parallel.h"
#include "kernel/tile.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

Index block_rows(Index width) { return std::max<Index>(1024, 131072 / width); }

template <class Sums, class Visit>
void for_each_part(Sums& sums, const Visit& visit) {
  visit(sums.squares);
  visit(sums.roughness);
  visit(sums.group_sums);
  visit(sums.group_sizes);
  visit(sums.label_sums);
  visit(sums.label_totals);
  visit(sums.trace);
}

// out ← rows `first` onward of 𝓛Φ. The neighbours' features are computed again, not stored.
void graph_differences(const Context& context, const FeatureMap& map, const Rows& rows,
                       const SparseMatrix& laplacian, Index first, MatRef out) {
  parallel_blocks(context, out.rows(), 64, [&](Index top, Index height, int) {
    out.middleRows(top, height).setZero();
    Mat features(tile_size, map.width());
    Index row = first + top;
    const Index end = laplacian.offsets[row + height];
    for (Index entry = laplacian.offsets[row]; entry < end; entry += tile_size) {
      const Index count = std::min(tile_size, end - entry);
      const std::vector<Index> neighbors(&laplacian.columns[entry],
                                         &laplacian.columns[entry] + count);
      map.fill(context.serial(), rows.select(neighbors), features.topRows(count));
      for (Index e = 0; e < count; ++e) {
        while (laplacian.offsets[row + 1] <= entry + e) ++row;
        out.row(row - first) += laplacian.values[entry + e] * features.row(e);
      }
    }
  });
}

}  // namespace

FeatureSums::FeatureSums(Index width, const Objective& objective)
    : squares(Mat::Zero(width, width)),
      roughness(objective.has_graph() ? squares : Mat()),
      group_sums(Mat::Zero(objective.groups.width, width)),
      group_sizes(objective.groups.column_totals()),
      label_sums(Mat::Zero(objective.labels.width, width)),
      label_totals(objective.labels.column_totals()),
      trace(Vec::Zero(1)) {}

std::vector<double> FeatureSums::flatten() const {
  std::vector<double> flat;
  for_each_part(*this, [&](const auto& part) {
    flat.insert(flat.end(), part.data(), part.data() + part.size());
  });
  return flat;
}

void FeatureSums::assign(Span<double> flat) {
  Index size = 0;
  for_each_part(*this, [&](const auto& part) { size += part.size(); });
  require(flat.size == size, "total has ", flat.size, " values, but this fit's sums have ", size);
  const double* from = flat.data;
  for_each_part(*this, [&](auto& part) {
    std::copy_n(from, part.size(), part.data());
    from += part.size();
  });
}

Moments FeatureSums::moments(const RowVec& shift) const {
  const double count = group_sizes.sum();
  const RowVec mean = group_sums.colwise().sum() / count;
  Moments result{count,       mean + shift,
                 squares,     group_sums - group_sizes * mean,
                 group_sizes, label_sums - label_totals * mean,
                 roughness};
  result.scatter.noalias() -= (count * mean).transpose() * mean;
  mirror(result.scatter);
  mirror(result.roughness);
  return result;
}

FeatureSums sum_features(const Context& context, const FeatureMap& map, const Rows& rows,
                         const Objective& objective, Sweep sweep) {
  FeatureSums sums(map.width(), objective);
  const bool with_graph = objective.has_graph() && sweep == Sweep::everything;
  const Index block = std::min(rows.count(), block_rows(map.width()));
  const Index stride = map.width() < 64 ? map.width() : padded_stride(map.width());
  const Buffer<double> memory((with_graph ? 2 : 1) * block * stride);
  for (Index first = 0; first < rows.count(); first += block) {
    context.advance(static_cast<double>(first) / static_cast<double>(rows.count()));
    const Rows part = rows.slice(first, std::min(block, rows.count() - first));
    MatMap features(memory.data(), part.count(), map.width(), Eigen::OuterStride<>(stride));
    map.fill(context, part, features);
    objective.groups.add_sums(context, first, features, sums.group_sums);
    if (sweep == Sweep::groups_only) continue;

    objective.labels.add_sums(context, first, features, sums.label_sums);
    add_symmetric_product(context, features.transpose(), features, sums.squares);
    if (map.landmarks())
      sums.trace(0) += kernel_trace(map.kernel(), kernel_rows(part, map.kernel()));
    if (with_graph) {
      MatMap differences(memory.data() + block * stride, part.count(), map.width(),
                         Eigen::OuterStride<>(stride));
      graph_differences(context, map, rows, objective.laplacian, first, differences);
      add_symmetric_product(context, features.transpose(), differences, sums.roughness);
    }
  }
  return sums;
}

double feature_bytes(Index width, bool has_graph) {
  const auto block = static_cast<double>(block_rows(width) * (width + 16));
  const double square = static_cast<double>(width) * static_cast<double>(width);
  return 8 * (has_graph ? 2 * block + 16 * square : block + 12 * square);
}

}  // namespace tcakit
