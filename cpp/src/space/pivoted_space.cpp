// An exact fit of many rows of low rank. As in chunks, it solves from sums on pivots, and so needs
// no basis of n-vectors. It then holds its result against the true kernel.

#include "base/input.h"
#include "kernel/tile.h"
#include "linalg/factor.h"
#include "space/space.h"

namespace tcakit {
namespace {

// With more, a basis of n-vectors is sooner.
constexpr Index most_summed_pivots = 3000;
// The pivots may leave this many tolerances of the faintest component. What they leave is rough and
// a component is smooth, so that was measured to move one by a twentieth as much.
constexpr double passable_remainder = 6;
constexpr Index rows_for_check = 512;

class PivotedSpace : public Space {
 public:
  PivotedSpace(const Context& context, SpaceRows data, std::shared_ptr<Pivots> pivots,
               std::unique_ptr<Space> sums)
      : context_(context),
        data_(std::move(data)),
        pivots_(std::move(pivots)),
        sums_(std::move(sums)),
        packed_(
            std::make_shared<const PackedRows<double>>(context, data_.rows, pivots_->packing())) {}

  // Pivots say too little of new rows that lie outside the fitted ones. So the model has all rows
  // as its anchors, with W as their weights.
  Fitted solve(const Objective& objective, const Request& request) override {
    Fitted fitted = sums_->solve(objective, request);
    Solution& solution = fitted.solution;
    const Index count = solution.count();
    solution.surely_complete = count == request.count;
    if (!solution.surely_complete) return fitted;
    Mat both(fitted.vector_weights.rows(), 2 * count);
    both << as_eigen(fitted.mapping.weights), fitted.vector_weights;
    fitted.mapping.weights = to_matrix(both);
    both = fitted.mapping.apply(context_, data_.rows);
    scale_rows(context_, both.rightCols(count), data_.weights);
    fitted.mapping.weights = to_matrix(both.rightCols(count));
    fitted.mapping.anchors = packed_;
    context_.poll();  // Copies of all rows into fresh memory are slow.
    solution.embedding = both.leftCols(count);
    both = {};
    context_.poll();
    solution.rounding.total += errors_of(objective, fitted);
    fitted.report.route = "low_rank";
    return fitted;
  }

  KernelProducts kernel_products(const std::shared_ptr<const ThinFactor>& factor,
                                 const std::shared_ptr<const ThinFactor>& likely) override {
    return sums_->kernel_products(factor, likely);
  }

 private:
  // The larger relative error of z = K w and of K y = θμ w, where y is the terms' product with z.
  // The rows are drawn where the pivots fit worst.
  Vec errors_of(const Objective& objective, const Fitted& fitted) const {
    const Solution& solution = fitted.solution;
    const auto w = as_eigen(fitted.mapping.weights);
    const double total = data_.weights.empty()
                             ? real(w.rows())
                             : std::accumulate(data_.weights.begin(), data_.weights.end(), 0.0);
    Mat centred = solution.embedding;
    add_to_rows(context_, column_sums(context_, centred, data_.weights) / -total, centred);
    Mat y = Mat::Zero(w.rows(), w.cols());
    const Mat none;
    for (const WeightedTerm& part : objective.terms()) {
      const auto thin = fitted.thin.find(part.term);
      const RowVec factors = part.in_b - part.in_a * solution.values.array();
      part.term->add_product(
          context_, {centred, thin == fitted.thin.end() ? none : thin->second, total}, factors, y);
    }
    centred = centred.cwiseAbs2();
    const RowVec sizes = column_sums(context_, centred, data_.weights).cwiseSqrt();

    const Pivots::PackedDraw check = pivots_->draw(rows_for_check);
    Mat of_z(check.packed.count(), w.cols()), of_w = of_z;
    kernel_product(context_, pivots_->kernel(), check.packed, *packed_, w, of_z);
    kernel_product(context_, pivots_->kernel(), check.packed, *packed_, y, of_w);
    scale_columns(of_w, (objective.ridge() * solution.values).cwiseInverse().transpose());
    for (Index k = 0; k < of_z.rows(); ++k) {
      const Index row = check.places[k];
      const double root = std::sqrt(check.weights(k));
      of_z.row(k) = root * (of_z.row(k) - solution.embedding.row(row));
      of_w.row(k) = root * (of_w.row(k) - w.row(row) / weight_at(data_.weights, row));
    }
    return column_norms(of_z).cwiseQuotient(sizes).cwiseMax(column_norms(of_w));
  }

  const Context& context_;
  SpaceRows data_;
  std::shared_ptr<Pivots> pivots_;
  std::unique_ptr<Space> sums_;
  Anchors<double> packed_;
};

}  // namespace

SpaceMaker pivoted_space(const Context& context, const SpaceRows& data, const LowRankStart& start,
                         const Demand& demand, const Request& request, double spare) {
  const Index rows = data.rows.count();
  if (demand.rough || rows < least_thin_rows) return nullptr;
  Pivots& pivots = *start.pivots;
  ErrorDecay decay(std::min(most_summed_pivots, start.most_pivots));
  for (double excess = HUGE_VAL; excess > 1;) {
    const Index before = pivots.count();
    excess = pivots.grow().norm / (passable_remainder * request.tol * start.faintest);
    if (pivots.count() == before) break;
    if (decay.hopeless(before, excess)) return nullptr;
  }
  SummedPlan plan =
      plan_summed(rows, data.rows.cols(), pivots.count(), demand, 2 * request.count, spare, false);
  plan.on_pivots = true;
  if (plan.bytes + packed_bytes(data.rows, 8) > spare) return nullptr;
  return [=, &context](const Kernel& kernel) {
    FeatureMap map =
        FeatureMap::on_landmarks(context, start.pivots->rows_of(0, start.pivots->blocks()), kernel);
    const Mat& square = map.landmark_kernel();
    map.adopt_pivots(
        context, pivoted_cholesky(context, square, least_pivot * square.diagonal()).pivots, true);
    const SumSource source =
        local_thin_sums(context, data.rows, data.weights, request.count, request.tol);
    return std::make_unique<PivotedSpace>(context, data, start.pivots,
                                          summed_space(context, std::move(map), source, plan));
  };
}

}  // namespace tcakit
