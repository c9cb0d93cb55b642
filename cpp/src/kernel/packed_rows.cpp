#include "kernel/packed_rows.h"

#include "base/parallel.h"

namespace tcakit {
namespace {

// The range of a column's values, with their signs turned so that the median is positive.
struct ColumnRange {
  Entry median;
  double least = HUGE_VAL;
  double most = 0;

  void include(double value) {
    const double turned = median.value > 0 ? value : -value;
    least = std::min(least, turned);
    most = std::max(most, turned);
  }
};

// The ranges of the columns whose values all have the sign of their median.
std::vector<ColumnRange> one_signed_columns(const Rows& rows) {
  std::vector<ColumnRange> ranges;
  for (const Entry& median : robust_centre(rows)) ranges.push_back({median});
  Vec dense(rows.sparse() ? 0 : rows.cols());
  std::vector<Entry> entries;
  for (Index i = 0; i < rows.count() && !ranges.empty(); ++i) {
    if (rows.sparse()) {
      rows.read(i, entries);
      auto entry = entries.begin();
      for (ColumnRange& range : ranges) {
        while (entry != entries.end() && entry->column < range.median.column) ++entry;
        const bool stored = entry != entries.end() && entry->column == range.median.column;
        range.include(stored ? entry->value : 0);
      }
    } else {
      rows.read(i, dense.data());
      for (ColumnRange& range : ranges) range.include(dense(range.median.column));
    }
    const auto reaches_zero = [](const ColumnRange& range) { return range.least <= 0; };
    ranges.erase(std::remove_if(ranges.begin(), ranges.end(), reaches_zero), ranges.end());
  }
  return ranges;
}

}  // namespace

std::vector<Entry> robust_centre(const Rows& rows) {
  constexpr Index samples = 15;
  std::array<std::vector<Entry>, samples> sampled;
  for (Index s = 0; s < samples; ++s) rows.read(s * rows.count() / samples, sampled[s]);

  std::vector<Entry> centre;
  std::array<Index, samples> next{};
  const auto next_column = [&](Index s) {
    return next[s] < length(sampled[s]) ? sampled[s][next[s]].column : rows.cols();
  };
  for (;;) {
    Index column = rows.cols();
    for (Index s = 0; s < samples; ++s) column = std::min(column, next_column(s));
    if (column == rows.cols()) return centre;
    std::array<double, samples> values{};
    for (Index s = 0; s < samples; ++s) {
      if (next_column(s) == column) values[s] = sampled[s][next[s]++].value;
    }
    std::nth_element(values.begin(), values.begin() + samples / 2, values.end());
    if (values[samples / 2] != 0) centre.push_back({column, values[samples / 2]});
  }
}

// x − c is exact if x ≥ c/2 and c is a multiple of the last place of x.
std::vector<Entry> lossless_centre(const Rows& rows) {
  // A little under 2, so that new rows just below the least value are shifted exactly too.
  constexpr double reach = 1.9;
  const int digits = rows.single_precision() ? std::numeric_limits<float>::digits
                                             : std::numeric_limits<double>::digits;
  std::vector<Entry> centre;
  for (const ColumnRange& range : one_signed_columns(rows)) {
    const double size = std::min(std::abs(range.median.value), reach * range.least);
    const int last_place = std::ilogb(range.most) + 1 - digits;
    const double rounded = std::ldexp(std::floor(std::ldexp(size, -last_place)), last_place);
    if (rounded > 0) {
      centre.push_back({range.median.column, std::copysign(rounded, range.median.value)});
    }
  }
  return centre;
}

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

double reach_of(const Context& context, const Rows& rows, const Kernel& kernel) {
  constexpr double widest_scale = 1e12;
  const double gamma = kernel.gamma.value_or(1);
  if (!is_distance_kernel(kernel.type) || gamma > widest_scale || gamma < 1 / widest_scale) {
    return HUGE_VAL;
  }
  const Packing packing = packing_for(rows, kernel.type);
  std::vector<double> norms(context.threads());
  parallel_blocks(context, rows.count(), tile_size, [&](Index first, Index size, int worker) {
    const PackedRows<double> panel(context.serial(), rows.slice(first, size), packing);
    norms[worker] = std::max(norms[worker], panel.largest_norm(0));
  });
  const double norm = *std::max_element(norms.begin(), norms.end());
  return gamma * (kernel.type == KernelType::exponential ? std::sqrt(norm) : norm);
}

std::shared_ptr<const PackedRows<float>> rounded_copy(const Context& context,
                                                      const PackedRows<double>& rows) {
  const auto pack = [&](const auto& matrix) {
    return std::make_shared<const PackedRows<float>>(context, Rows(matrix), rows.packing(),
                                                     PackedRows<float>::Input::centred);
  };
  return rows.packing().sparse ? pack(rows.unpack_sparse()) : pack(rows.unpack_dense());
}

}  // namespace tcakit
