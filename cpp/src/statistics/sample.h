#pragma once

#include <optional>

#include "kernel/tile_operator.h"

namespace tcakit {

// Rows and their kernel, ready for the tile loop. With a precomputed kernel, the rows are its
// matrix.
class Sample {
 public:
  // `name` is for errors.
  Sample(const Context& context, const Rows& rows, const Kernel& given, const char* name);
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;
  ~Sample() = default;

  // Whether all rows are equal.
  bool constant() const { return constant_; }
  // Whether no kernel matrix can have a negative eigenvalue. A biased statistic is then a squared
  // length, and only rounding can take it below 0.
  bool definite() const { return is_semidefinite(kernel_); }
  bool linear() const { return kernel_.type == KernelType::linear; }

  Index panels() const { return ceil_div(count_, tile_size); }
  Index height(Index panel) const { return std::min(tile_size, count_ - panel * tile_size); }
  const TileOperator<double>::Fill& tiles() const { return tiles_; }

 private:
  Index count_;
  bool constant_;
  Kernel kernel_;
  std::optional<PackedRows<double>> packed_;
  TileOperator<double>::Fill tiles_;
};

// Checks a kernel that is not precomputed, and gives it its gamma.
Kernel kernel_for_statistic(const Context& context, const Rows& rows, Kernel kernel);

// Refuses a statistic that has overflowed.
double finite(double statistic);

}  // namespace tcakit
