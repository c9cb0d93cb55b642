#pragma once

#include <map>

#include "kernel/feature_map.h"

namespace tcakit {

// What terms or a method need of a space. The planner adds these up before any heavy work, and
// knows nothing else of the method.
struct Demand {
  double bytes = 0;
  double bytes_per_component = 0;
  double bytes_per_column = 0;   // of P, in either kind of space
  double bytes_per_feature = 0;  // on top of that, in a summed space
  Index squares = 0;   // a summed space's matrices with a row and a column for each feature
  Index losses = 0;    // the rank of what is subtracted from B
  bool rough = false;  // A has a term of full rank, which slows an iteration
  bool roomy = false;  // a larger basis pays: there are labels, or several solves
  double solves = 1;   // the expected time, in solves of TCA

  double iterated_bytes(Index columns, Index components) const {
    return bytes + bytes_per_component * real(components) + bytes_per_column * real(columns);
  }
  double summed_bytes(Index features, Index components) const {
    return iterated_bytes(features + 1, components) +
           (bytes_per_feature + 8 * real(squares * features)) * real(features);
  }
};

// `join` combines each pair of amounts.
template <class Join>
Demand joined(const Demand& a, const Demand& b, const Join& join) {
  return {join(a.bytes, b.bytes),
          join(a.bytes_per_component, b.bytes_per_component),
          join(a.bytes_per_column, b.bytes_per_column),
          join(a.bytes_per_feature, b.bytes_per_feature),
          join(a.squares, b.squares),
          join(a.losses, b.losses),
          a.rough || b.rough,
          a.roomy || b.roomy,
          std::max(a.solves, b.solves)};
}

// For parts that exist at the same time.
inline Demand operator+(const Demand& a, const Demand& b) {
  return joined(a, b, [](auto x, auto y) { return x + y; });
}

// For parts that take turns.
inline Demand either(const Demand& a, const Demand& b) {
  return joined(a, b, [](auto x, auto y) { return std::max(x, y); });
}

// A term is a quadratic form zᵀTz on a component's embedding z = K w, or for the ridge, on w
// itself. A space holds some columns P = K V, or features from which they follow. It asks each term
// for its moment, a small matrix that is all that the term needs of P. S holds the rows' weights,
// and H takes off the weighted mean.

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

struct FactorEntry {
  Index row, column;
  double value;
};

// The components that a term is multiplied with.
struct Components {
  const Mat& centred;  // H z
  const Mat& thin;     // Eᵀ z, for a thin term
  double count;        // Σ sᵢ
};

class Term : NonCopyable {
 public:
  enum class Shape : std::uint8_t {
    identity,  // ‖w‖², which needs no moment
    scatter,   // Pᵀ H S H P, which every space keeps anyway
    square,    // its moment is Pᵀ T P
    thin,      // its moment has a row for each column of a thin factor, and is linear in P
  };

  explicit Term(Shape shape) : shape_(shape) {}
  virtual ~Term() = default;

  Shape shape() const { return shape_; }
  bool has_moment() const { return shape_ == Shape::square || shape_ == Shape::thin; }

  // The moment of so many columns that are all 0.
  virtual Moment zero_moment(Index /*columns*/) const { return {}; }
  // Iterated spaces: extends the moment to all these columns of H P, given that of the first ones.
  virtual void add_columns(const Context&, const ConstMatRef& /*centred*/, Moment&) const {}
  // Summed spaces: adds these rows' part. A square moment needs only its lower triangle.
  virtual void add_rows(const Context&, const FeatureBlock&, Moment&) const {}
  // A thin term's weighted entries on so many rows, which are numbered from 0.
  virtual std::vector<FactorEntry> factor_entries(Index /*first*/, Index /*count*/) const {
    return {};
  }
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

// Every method takes the largest θ of B w = θ A w, where A and B are weighted sums of terms.

struct WeightedTerm {
  TermPtr term;
  double in_b;  // negative for a thin term that is subtracted
  double in_a;
};

class Objective {
 public:
  // Adds to B, which is kept large. A weight of 0 adds nothing.
  Objective& maximise(double weight, TermPtr term) { return add({std::move(term), weight, 0}); }
  // Adds to A, which is kept small. It must get a ridge.
  Objective& minimise(double weight, TermPtr term) { return add({std::move(term), 0, weight}); }

  const std::vector<WeightedTerm>& terms() const { return terms_; }

  // The ridge's weight in A, and the scatter's in B.
  double ridge() const;
  double scatter() const;
  // The square term of A, if it has one.
  const WeightedTerm* roughness() const;
  // The rank of what is subtracted from B, at most.
  Index losses() const;
  // How many components surely exist, and how many can, if the centred rows have this rank.
  Index sure_components(Index rank) const;
  Index most_components(Index rank) const;

 private:
  Objective& add(WeightedTerm part);

  std::vector<WeightedTerm> terms_;
};

// All that objectives need of some columns P.
struct Moments {
  double count = 0;  // Σ sᵢ
  RowVec mean;
  Mat scatter;  // Pᵀ H S H P
  // Of H P. The key keeps the term alive, so no later term can take its address.
  std::map<TermPtr, Moment> of_terms;

  // The objective's terms that have no moment yet. Those of any other term are dropped.
  std::vector<TermPtr> keep_only(const Objective& objective);

  // Pᵀ T P for a square term or the scatter.
  const Mat& square(const TermPtr& term) const {
    return term->shape() == Term::Shape::scatter ? scatter : of_terms.at(term).values;
  }
  ThinRows thin(const Context& context, const TermPtr& term) const {
    return term->thin_rows(context, of_terms.at(term), mean, count);
  }
};

}  // namespace tcakit
