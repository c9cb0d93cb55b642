#pragma once

// A term is a quadratic form zᵀTz on a component's embedding z = K w, or for the ridge, on w
// itself. A space holds some columns P = K V, or features from which they follow. It asks each term
// for its moment, a small matrix that is all that the term needs of P. S holds the rows' weights,
// and H takes off the weighted mean.

#include <memory>

#include "kernel/feature_map.h"
#include "terms/demand.h"

namespace tcakit {

struct Moment {
  Mat values;
  // A thin term's Σ sᵢ fᵢ and Σ sᵢ fᵢ², for each column of its factor.
  Vec totals, squares;

  template <class Message>
  void fields(Message& message) {
    message(values, totals, squares);
  }
};

// A summed space takes this many rows at a time, or more if they have few features.
constexpr Index rows_per_sum = 1024;

// Some consecutive rows of a summed space, with their features.
template <class Features>
struct RowsWith {
  const FeatureMap& map;
  const Rows& all_rows;
  Index first;
  Features features;
};
using FeatureBlock = RowsWith<ConstMatRef>;
using RoundedFeatureBlock = RowsWith<const RoundedBlock&>;

// Eᵀ P for a thin term T = E Eᵀ, and the length of each column of E.
struct ThinRows {
  Mat values;
  Vec lengths;
  bool with_mean = false;  // whether they depend on the mean of P
};

// The components that a term is multiplied with.
struct Components {
  const Mat& centred;  // H z
  const Mat& thin;     // Eᵀ z, for a thin term
  double count;        // Σ sᵢ
};

class Term {
 public:
  enum class Shape : std::uint8_t {
    identity,  // ‖w‖², which needs no moment
    scatter,   // Pᵀ H S H P, which every space keeps anyway
    square,    // its moment is Pᵀ T P
    thin,      // its moment has a row for each column of a thin factor, and is linear in P
  };

  explicit Term(Shape shape) : shape_(shape) {}
  Term(const Term&) = delete;
  Term& operator=(const Term&) = delete;
  virtual ~Term() = default;

  Shape shape() const { return shape_; }
  bool has_moment() const { return shape_ == Shape::square || shape_ == Shape::thin; }

  // The moment of so many columns that are all 0.
  virtual Moment zero_moment(Index /*columns*/) const { return {}; }
  // Iterated spaces: extends the moment to all these columns of H P, given that of the first ones.
  virtual void add_columns(const Context&, const ConstMatRef& /*centred*/, Moment&) const {}
  // Summed spaces: adds these rows' part. A square moment needs only its lower triangle.
  virtual void add_rows(const Context&, const FeatureBlock&, Moment&) const {}
  virtual void add_rounded_rows(const Context&, const RoundedFeatureBlock&, Moment&) const {}

  // y ← y + T z · diag(factors)
  virtual void add_product(const Context&, const Components&, const RowVec& /*factors*/,
                           MatRef /*y*/) const {}

  // A thin term: its rank at most, Eᵀ P given P's mean and Σ sᵢ, and E itself.
  virtual Index rank() const { return 0; }
  virtual ThinRows thin_rows(const Context&, const Moment&, const RowVec& /*mean*/,
                             double /*count*/) const {
    return {};
  }
  virtual Mat start_vectors(const Context&) const { return {}; }

  // A square term: T's diagonal, each entry divided by its row's weight.
  virtual Vec diagonal() const { return {}; }

 private:
  Shape shape_;
};

using TermPtr = std::shared_ptr<const Term>;

// ‖w‖², or Σ wᵢ²/sᵢ with weights.
TermPtr ridge_term();

// Σ sᵢ (zᵢ − mean)². The weights must outlive the term.
TermPtr scatter_term(Span<double> weights);

}  // namespace tcakit
