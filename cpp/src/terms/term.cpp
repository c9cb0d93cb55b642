
#include "terms/term.h"

#include "base/parallel.h"

namespace tcakit {
namespace {

class Scatter : public Term {
 public:
  explicit Scatter(Span<double> weights) : Term(Shape::scatter), weights_(weights) {}

  void add_product(const Context& context, const Components& z, const RowVec& factors,
                   MatRef y) const override {
    parallel_rows(context, y.rows(), y.cols(), [&](Index i) {
      y.row(i) += weight_at(weights_, i) * z.centred.row(i).cwiseProduct(factors);
    });
  }

 private:
  Span<double> weights_;
};

}  // namespace

TermPtr ridge_term() { return std::make_shared<Term>(Term::Shape::identity); }

TermPtr scatter_term(Span<double> weights) { return std::make_shared<Scatter>(weights); }

Objective& Objective::add(WeightedTerm part) {
  if (part.in_a != 0 || part.in_b != 0) terms_.push_back(std::move(part));
  return *this;
}

double Objective::ridge() const {
  double weight = 0;
  for (const WeightedTerm& part : terms_) {
    if (part.term->shape() == Term::Shape::identity) weight += part.in_a;
  }
  return weight;
}

double Objective::scatter() const {
  double weight = 0;
  for (const WeightedTerm& part : terms_) {
    if (part.term->shape() == Term::Shape::scatter) weight += part.in_b;
  }
  return weight;
}

const WeightedTerm* Objective::roughness() const {
  const auto found = std::find_if(terms_.begin(), terms_.end(), [](const WeightedTerm& part) {
    return part.term->shape() == Term::Shape::square && part.in_a > 0;
  });
  return found == terms_.end() ? nullptr : &*found;
}

Index Objective::losses() const {
  Index rank = 0;
  for (const WeightedTerm& part : terms_) rank += part.in_b < 0 ? part.term->rank() : 0;
  return rank;
}

Index Objective::sure_components(Index rank) const {
  return scatter() > 0 ? std::max<Index>(rank - losses(), 0) : 0;
}

Index Objective::most_components(Index rank) const {
  if (scatter() > 0) return rank;
  Index gains = 0;
  for (const WeightedTerm& part : terms_) gains += part.in_b > 0 ? part.term->rank() : 0;
  return std::min(rank, gains);
}

std::vector<TermPtr> Moments::keep_only(const Objective& objective) {
  std::map<TermPtr, Moment> kept;
  std::vector<TermPtr> missing;
  for (const WeightedTerm& part : objective.terms()) {
    if (auto held = of_terms.extract(part.term)) {
      kept.insert(std::move(held));
    } else if (part.term->has_moment() && kept.count(part.term) == 0) {
      missing.push_back(part.term);
    }
  }
  of_terms = std::move(kept);
  return missing;
}

}  // namespace tcakit
