#include "graph/sketch.h"

#include <cmath>
#include <unordered_map>

#include "base/parallel.h"
#include "graph/sampling.h"
#include "linalg/multiply.h"
#include "linalg/pivoted_qr.h"

namespace tcakit {
namespace {

// The components need only be roughly right, since the shortlist is ranked by true distances.
constexpr Index sketch_samples = 1536;
constexpr int power_steps = 2;
constexpr Index most_sparse_columns = 1024;
constexpr Index sketch_block = 96;

// In increasing order. Column 0 stands in if the sample holds no value.
std::vector<Index> commonest_columns(const Rows& sample) {
  std::unordered_map<Index, Index> counts{{0, 0}};
  std::vector<Entry> entries;
  for (Index i = 0; i < sample.count(); ++i) {
    sample.read(i, entries);
    for (const Entry& entry : entries) ++counts[entry.column];
  }
  std::vector<std::pair<Index, Index>> ranked;
  ranked.reserve(counts.size());
  for (const auto& [column, count] : counts) ranked.emplace_back(-count, column);
  std::sort(ranked.begin(), ranked.end());
  std::vector<Index> columns(std::min(length(ranked), most_sparse_columns));
  for (Index c = 0; c < length(columns); ++c) columns[c] = ranked[c].second;
  std::sort(columns.begin(), columns.end());
  return columns;
}

}  // namespace

// Subspace iteration, on one thread so that its rounding is always the same.
Sketch::Sketch(const Context& context, const Rows& rows, std::uint64_t seed) {
  const Context serial = context.serial();
  const Rows sample = rows.select_owned(spread_sample(rows.count(), sketch_samples, seed));
  if (rows.sparse()) columns_ = commonest_columns(sample);
  const Rows start = rows.select_owned(spread_sample(rows.count(), most_components, seed));
  centre_.setZero(rows.sparse() ? length(columns_) : rows.cols());
  centre_ = dense_centre(Rows(view_of(read(start).values)));

  // Rows count by their direction alone, so that outliers do not take all the components.
  const auto directions = [this](const Rows& some) {
    Mat block = read(some).values;
    for (Index i = 0; i < block.rows(); ++i) block.row(i).normalize();
    return block;
  };
  basis_ = directions(start).transpose();
  for (int step = 0; step < power_steps && basis_.cols() > 0; ++step) {
    Mat image = Mat::Zero(basis_.rows(), basis_.cols());
    for (Index first = 0; first < sample.count(); first += sketch_block) {
      context.poll();
      const Mat block =
          directions(sample.slice(first, std::min(sketch_block, sample.count() - first)));
      add_product(serial, block.transpose(), product(serial, block, basis_), image);
    }
    basis_ = PivotedQr(serial, std::move(image)).basis(serial);
  }
}

Sketch::Block Sketch::read(const Rows& rows) const {
  Block block{Mat(rows.count(), centre_.size()), Vec::Zero(rows.count())};
  std::vector<Entry> entries;
  for (Index i = 0; i < rows.count(); ++i) {
    auto values = block.values.row(i);
    if (columns_.empty()) {
      rows.read(i, values.data());
    } else {
      values.setZero();
      rows.read(i, entries);
      auto place = columns_.begin();
      for (const Entry& entry : entries) {
        while (place != columns_.end() && *place < entry.column) ++place;
        if (place != columns_.end() && *place == entry.column) {
          values(place - columns_.begin()) = entry.value;
        } else {
          block.outside(i) += entry.value * entry.value;
        }
      }
    }
    values -= centre_;
  }
  return block;
}

Mat Sketch::points(const Context& context, const Rows& rows) const {
  const Index components = basis_.cols();
  Mat points(rows.count(), components + 1);
  parallel_blocks(context, rows.count(), sketch_block, [&](Index first, Index count, int) {
    const Block block = read(rows.slice(first, count));
    auto leading = points.block(first, 0, count, components);
    if (components > 0) multiply(context.serial(), block.values, basis_, leading);
    for (Index i = 0; i < count; ++i) {
      const double rest = block.values.row(i).squaredNorm() - leading.row(i).squaredNorm();
      points(first + i, components) = std::sqrt(std::max(rest, 0.0) + block.outside(i));
    }
  });
  return points;
}

// The basis, its image, and the copies that the QR factorisation makes.
double Sketch::bytes(const Rows& rows) {
  return 5 * 8 * real(most_components) * real(rows.sparse() ? most_sparse_columns : rows.cols());
}

}  // namespace tcakit
