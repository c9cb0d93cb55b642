#include "terms/term.h"

#include "base/parallel.h"

namespace tcakit {
namespace {

class Scatter : public Term {
 public:
  explicit Scatter(Span<double> weights) : Term(Shape::scatter), weights_(weights) {}

  void add_product(const Context& context, const Components& z, const RowVec& factors,
                   MatRef y) const override {
    parallel_blocks(context, y.rows(), rows_per_task(y.cols()), [&](Index first, Index rows, int) {
      for (Index i = first; i < first + rows; ++i) {
        y.row(i) += weight_at(weights_, i) * z.centred.row(i).cwiseProduct(factors);
      }
    });
  }

 private:
  Span<double> weights_;
};

}  // namespace

TermPtr ridge_term() { return std::make_shared<Term>(Term::Shape::identity); }

TermPtr scatter_term(Span<double> weights) { return std::make_shared<Scatter>(weights); }

}  // namespace tcakit
