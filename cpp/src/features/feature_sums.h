#pragma once

#include "terms/term.h"

namespace tcakit {

// For a thin pass: weights on the kernel with the landmarks, a column for each direction.
struct ThinDirections {
  Mat weights;
  bool single = false;  // whether to sum in single precision

  template <class Message>
  void fields(Message& message) {
    message(weights, single);
  }
};

// What a sweep over the rows is to sum.
struct Sweep {
  std::vector<TermPtr> terms;
  bool with_scatter;
  std::optional<ThinDirections> thin{};
};

// Weighted sums over rows of their features Φ. They add up across chunks and machines.
struct FeatureSums {
  FeatureSums() = default;
  FeatureSums(Index width, const Sweep& sweep);

  double count = 0;             // Σ sᵢ
  double squared_weights = 0;   // Σ sᵢ²
  double trace = 0;             // Σ sᵢ k(xᵢ, xᵢ), unless the features hold the whole rows
  RowVec totals;                // sᵀ Φ
  Mat squares;                  // Φᵀ S Φ; the lower triangle only
  std::vector<Moment> moments;  // of the sweep's terms, and of Φ rather than H Φ

  // A thin pass has the shifted kernel Ψ in place of Φ. Its squares are ΨᵀSΨ times the directions,
  // and these two rows hold the sums of Ψ's columns and of their squares.
  Mat kernel_sums;

  // Adds so many rows to the first two sums.
  void count_rows(Index rows, Span<double> weights);

  void operator+=(const FeatureSums& other);
  template <class Message>
  void fields(Message& message) {
    message(count, squared_weights, trace, totals, squares, moments, kernel_sums);
  }

  // Moves the sums into the moments of Φ: the terms' always, and the rest if it was summed.
  void move_into(const Sweep& sweep, Moments& out);
};

// One pass over the rows, a block at a time.
FeatureSums sum_features(const Context& context, const FeatureMap& map, const Rows& rows,
                         Span<double> weights, const Sweep& sweep);

// The same for a sweep with directions, whose terms must all be thin.
FeatureSums sum_thin(const Context& context, const FeatureMap& map, const Rows& rows,
                     Span<double> weights, const Sweep& sweep);
// The memory of either pass with so many features.
double sweep_bytes(Index width);

// A large sweep takes the kernel with the landmarks, and its products, in single precision. Sums
// across blocks of rows stay in double precision, so the errors of the blocks average out.

// Sets the map up for such a sweep, if that saves time and is likely to leave the components within
// the tolerance.
void round_if_it_pays(const Context& context, FeatureMap& map, const Rows& rows);

// As sum_features, for a map that is set up for it.
FeatureSums sum_rounded_features(const Context& context, const FeatureMap& map, const Rows& rows,
                                 Span<double> weights, const Sweep& sweep);

}  // namespace tcakit
