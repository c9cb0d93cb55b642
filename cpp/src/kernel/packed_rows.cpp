#include "kernel/packed_rows.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/check.h"
#include "base/parallel.h"

namespace tcakit {

bool is_distance_kernel(KernelType type) {
  return type == KernelType::rbf || type == KernelType::laplacian ||
         type == KernelType::exponential;
}

bool is_dot_kernel(KernelType type) {
  return type == KernelType::linear || type == KernelType::cosine || type == KernelType::primal;
}

bool is_semidefinite(const Kernel& kernel) {
  if (kernel.type != KernelType::poly) return kernel.type != KernelType::precomputed;
  return kernel.coef0 >= 0 && kernel.degree == std::floor(kernel.degree);
}

Packing packing_for(const Rows& rows, KernelType type) {
  return {rows.sparse(), type == KernelType::laplacian,
          is_distance_kernel(type) ? lossless_centre(rows) : std::vector<Entry>{}};
}

Packing median_packing(const Rows& rows) { return {rows.sparse(), false, robust_centre(rows)}; }

template <class T>
PackedRows<T>::PackedRows(const Context& context, const Rows& rows, Packing packing, Input input)
    : count_(rows.count()),
      cols_(rows.cols()),
      stride_(count_ < tile_size ? count_ : full_stride),
      packing_(std::move(packing)),
      dense_(packing_.sparse ? 0 : panels() * cols_ * stride_),
      sparse_(packing_.sparse ? panels() : 0),
      norms_(panels() * tile_size),
      largest_norms_(panels()) {
  const std::vector<Entry> none;
  const std::vector<Entry>& centre = input == Input::raw ? packing_.centre : none;
  RowVec dense_centre = RowVec::Zero(packing_.sparse ? 0 : cols_);
  if (!packing_.sparse) {
    for (const Entry& entry : centre) dense_centre(entry.column) = entry.value;
  }
  parallel_for(context, panels(), [&](Index panel, int) {
    if (packing_.sparse) {
      pack_sparse(rows, panel, centre);
    } else {
      pack_dense(rows, panel, dense_centre);
    }
    largest_norms_[panel] = *std::max_element(norms(panel), norms(panel) + tile_size);
    require(largest_norms_[panel] < std::numeric_limits<T>::max() / 8,
            "the kernel overflows: X has a row whose squared length is ", largest_norms_[panel],
            sizeof(T) == 4 ? " in float32" : "", "; scale X down");
  });
}

template <class T>
void PackedRows<T>::pack_dense(const Rows& rows, Index panel, const RowVec& centre) {
  constexpr Index band = 8;
  T* const values = dense_.data() + panel * cols_ * stride_;
  Mat block(std::min(band, count_), cols_);
  for (Index top = 0; top < height(panel); top += band) {
    auto part = block.topRows(std::min(band, height(panel) - top));
    rows.read(panel * tile_size + top, part);
    for (Index i = 0; i < part.rows(); ++i) {
      auto row = part.row(i);
      row = (row - centre).template cast<T>().template cast<double>();
      norms_[panel * tile_size + top + i] =
          static_cast<T>(packing_.l1_norms ? row.template lpNorm<1>() : row.squaredNorm());
    }
    for (Index k = 0; k < cols_; ++k) {
      for (Index i = 0; i < part.rows(); ++i) {
        values[k * stride_ + top + i] = static_cast<T>(part(i, k));
      }
    }
  }
}

template <class T>
void PackedRows<T>::pack_sparse(const Rows& rows, Index panel, const std::vector<Entry>& centre) {
  std::vector<std::pair<Index, T>> cells;  // keyed by feature · tile_size + row
  std::vector<Entry> entries;
  for (Index i = 0; i < height(panel); ++i) {
    rows.read(panel * tile_size + i, entries);
    // Summed in the order of the tile's dot products, so that equal rows are at distance 0.
    T& norm = norms_[panel * tile_size + i];
    merge_entries(entries, centre, [&](Index column, double raw, double middle) {
      const auto value = static_cast<T>(raw - middle);
      if (value != 0) cells.emplace_back(column * tile_size + i, value);
      norm += packing_.l1_norms ? std::abs(value) : value * value;
    });
  }
  std::sort(cells.begin(), cells.end());

  SparsePanel<T>& packed = sparse_[panel];
  packed.rows.reserve(cells.size());
  packed.values.reserve(cells.size());
  for (const auto& [key, value] : cells) {
    const auto feature = static_cast<std::int32_t>(key / tile_size);
    if (packed.features.empty() || packed.features.back() != feature) {
      packed.features.push_back(feature);
      packed.starts.push_back(length(packed.values));
    }
    packed.rows.push_back(static_cast<std::uint8_t>(key % tile_size));
    packed.values.push_back(value);
  }
  packed.starts.push_back(length(packed.values));
}

template <class T>
Matrix PackedRows<T>::unpack_dense() const {
  Matrix rows(count_, cols_);
  for (Index i = 0; i < count_; ++i) {
    for (Index k = 0; k < cols_; ++k)
      rows(i, k) = dense(i / tile_size)[k * stride_ + i % tile_size];
  }
  return rows;
}

template <class T>
std::vector<std::vector<Entry>> PackedRows<T>::unpack_panel(Index panel) const {
  const SparsePanel<T>& packed = sparse_[panel];
  std::array<Index, tile_size> sizes{};
  for (const std::uint8_t row : packed.rows) ++sizes[row];
  std::vector<std::vector<Entry>> by_row(height(panel));
  for (Index i = 0; i < height(panel); ++i) by_row[i].reserve(sizes[i]);
  for (Index g = 0; g < length(packed.features); ++g) {
    for (Index e = packed.starts[g]; e < packed.starts[g + 1]; ++e) {
      by_row[packed.rows[e]].push_back({packed.features[g], packed.values[e]});
    }
  }
  return by_row;
}

template <class T>
SparseMatrix PackedRows<T>::unpack_sparse() const {
  SparseMatrix rows;
  rows.rows = count_;
  rows.cols = cols_;
  for (Index panel = 0; panel < panels(); ++panel) {
    for (const std::vector<Entry>& entries : unpack_panel(panel)) append_row(rows, entries);
  }
  return rows;
}

double packed_bytes(const Rows& rows, Index element_size) {
  const Index bytes = rows.sparse() ? rows.stored_values() * (element_size + 25)
                                    : ceil_div(rows.count(), tile_size) * rows.cols() *
                                          (tile_size * element_size + 64);
  return static_cast<double>(bytes + rows.count() * element_size);
}

template class PackedRows<double>;
template class PackedRows<float>;

}  // namespace tcakit
