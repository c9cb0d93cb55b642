#include "base/random.h"
#include "space/space.h"

namespace tcakit {
namespace {

// Solving from factors takes about a minute at this width, and grows with its cube.
constexpr Index widest_factors = 2048;
// Up to this width its memory is small, and is always set aside.
constexpr Index narrow_factors = 64;
// The quick solve stands if its estimated rounding is under this share of the tolerance.
constexpr double trusted_share = 0.1;
// Each further sweep resolves features that are another 1e-7 of their variance from dependent.
constexpr int most_separations = 3;

// After thin passes, single precision may move the fitted rows' embedding by this share of `tol`.
constexpr double rounded_embedding_share = 0.01;

class SummedSpace : public Space {
 public:
  SummedSpace(const Context& context, FeatureMap map, SumSource source, const SummedPlan& plan)
      : context_(context), map_(std::move(map)), source_(std::move(source)), plan_(plan) {
    if (source_.thin) thin_ = source_.thin(map_);
    if (plan.may_round && !thin_ && source_.rows) round_if_it_pays(context, map_, *source_.rows);
  }

  Fitted solve(const Objective& objective, const Request& request) override {
    follow(objective);
    if (thin_) {
      if (std::optional<Fitted> fitted = solve_by_thin_passes(objective, request)) return *fitted;
      thin_.reset();
      sum_again(objective);
    }
    FeatureSolution found;
    if (quick_) found = quick_->solve(sums_, objective, request, plan_.on_pivots);
    if (map_.rounded_landmarks() &&
        !(quick_->resolves_all() && found.solution.within(request.tol))) {
      map_.stop_rounding();
      sum_again(objective);
      found = quick_->solve(sums_, objective, request);
    }
    if (!quick_ || (plan_.may_factor && !trusted(found.solution, request))) {
      separate_features(objective);
      found = solve_by_factors(context_, map_, sums_, *spread_, objective, request.count);
    }
    Fitted fitted = fitted_from(std::move(found));
    if (map_.rounded_landmarks() && fitted.solution.count() > 0) {
      fitted.embedding_allowance = request.tol - fitted.solution.rounding.worst();
    }
    return fitted;
  }

  KernelProducts kernel_products(const std::shared_ptr<const ThinFactor>& factor,
                                 const std::shared_ptr<const ThinFactor>& likely) override {
    Objective needed;
    needed.minimise(1, factor);
    if (likely) needed.minimise(1, likely);
    follow(needed);
    // Each combination of rows is a difference of means, so the mean of all rows drops out.
    Mat points = sums_.thin(context_, factor).values;
    Mat scatter;
    if (map_.has_landmarks()) {
      points = quick_->whitened(points);
      scatter = quick_->scatter_along(points);
    } else {
      if (map_.recombined()) points = product(context_, points, map_.backward());
      const Mat weights =
          map_.recombined() ? product(context_, points, map_.backward().transpose()) : points;
      scatter = product(context_, product(context_, weights, sums_.scatter), weights.transpose());
    }
    const double squares = map_.has_landmarks() ? quick_->trace() - quick_->total() / sums_.count
                                                : spread_->column_spreads().squaredNorm();
    return {symmetric_product(context_, points, points.transpose()), scatter / sums_.count,
            squares / sums_.count, sums_.count};
  }

 private:
  // None if the whole sum turns out to be needed.
  std::optional<Fitted> solve_by_thin_passes(const Objective& objective, const Request& request) {
    const double tol = request.is_default ? thin_->tol() : request.tol;
    for (; thin_->may_reach(tol) && sweeps_ <= request.max_passes; follow(objective, true)) {
      FeatureSolution found = quick_->solve(sums_, objective, request, true);
      if (found.solution.count() < request.count) break;
      found.solution.residual = thin_->residual(found.u, found.a, tol);
      if (!(found.solution.residual <= tol)) continue;
      Fitted fitted = fitted_from(std::move(found));
      fitted.default_tol = tol;
      if (thin_->next().single) fitted.embedding_allowance = rounded_embedding_share * tol;
      return fitted;
    }
    return std::nullopt;
  }

  // Sums whatever the objective needs and the space does not have, or takes one more thin pass.
  void follow(const Objective& objective, bool passes_again = false) {
    Sweep sweep{sums_.keep_only(objective), sums_.count == 0 || passes_again};
    if (thin_) sweep.thin = thin_->next();
    if (sweep.terms.empty() && !sweep.with_scatter) return;
    FeatureSums sums = source_.sum(map_, sweep);
    sums.move_into(sweep, sums_);
    ++sweeps_;
    if (!sweep.with_scatter) return;
    if (map_.has_landmarks()) {
      if (thin_) thin_->take(sums);
      quick_ = thin_ ? std::make_unique<FeatureSolver>(context_, map_, sums_, thin_->factor(),
                                                       (1 - thin_->missed_trace()) * sums.trace,
                                                       source_.remainder)
                     : std::make_unique<FeatureSolver>(context_, map_, sums_, source_.remainder);
      missed_trace_ = std::max(1 - quick_->trace() / sums.trace, 0.0);
      mean_row_sum_ = quick_->total() / sums.squared_weights;
      return;
    }
    spread_ = std::make_unique<Spread>(context_, map_, sums_);
    if (!map_.recombined())
      quick_ = std::make_unique<FeatureSolver>(context_, map_, sums_, *spread_);
    if (sums.trace > 0) {
      missed_trace_ = std::max(1 - spread_->column_lengths().squaredNorm() / sums.trace, 0.0);
    }
  }

  bool trusted(const Solution& solution, const Request& request) const {
    return solution.within(trusted_share * request.tol) &&
           (solution.count() == request.count || !spread_->has_near_dependence());
  }

  void separate_features(const Objective& objective) {
    for (; source_.rows && separations_ < most_separations && spread_->has_near_dependence();
         ++separations_) {
      spread_->separate(map_);
      sum_again(objective);
    }
  }

  void sum_again(const Objective& objective) {
    quick_.reset();
    spread_.reset();
    sums_ = {};
    follow(objective);
  }

  // Rows in single precision are embedded in it too, if the sums could be.
  AnyAnchors anchors() const {
    const bool single =
        map_.rounded_landmarks() && source_.rows && source_.rows->single_precision();
    return single ? map_.rounded_landmarks() : map_.landmarks();
  }

  Fitted fitted_from(FeatureSolution found) const {
    Fitted fitted{std::move(found.solution),
                  {map_.kernel(), map_.cols(), anchors(), to_matrix(found.weights)},
                  {}};
    Solution& solution = fitted.solution;
    fitted.report.route = plan_.approximate ? "nystrom" : "features";
    fitted.report.passes = sweeps_;
    if (plan_.approximate) fitted.report.approximation_error = missed_trace_;
    fitted.mean_row_sum = mean_row_sum_;
    fitted.vectors_by_row = !plan_.approximate && map_.kernel().type != KernelType::primal;
    if (plan_.on_pivots && solution.count() > 0) {
      fitted.vector_weights = map_.kernel_weights(context_, std::move(found.a));
      fitted.thin = std::move(found.thin);
    } else if (fitted.vectors_by_row && source_.rows && solution.count() > 0) {
      solution.vectors = spread_->components(*source_.rows, source_.weights, found.coordinates);
    }
    return fitted;
  }

  const Context& context_;
  FeatureMap map_;
  SumSource source_;
  SummedPlan plan_;
  Moments sums_;  // of the map's features
  std::shared_ptr<ThinPasses> thin_;
  std::unique_ptr<Spread> spread_;
  std::unique_ptr<FeatureSolver> quick_;
  Index sweeps_ = 0;
  int separations_ = 0;
  double missed_trace_ = 0;
  double mean_row_sum_ = HUGE_VAL;
};

}  // namespace

SumSource local_sums(const Context& context, const Rows& rows, Span<double> weights) {
  const auto sum = [&context, rows, weights](const FeatureMap& map, const Sweep& sweep) {
    const auto whole = map.rounded_landmarks() ? sum_rounded_features : sum_features;
    return (sweep.thin ? sum_thin : whole)(context, map, rows, weights, sweep);
  };
  return {sum, rows, weights};
}

SumSource local_thin_sums(const Context& context, const Rows& rows, Span<double> weights,
                          Index count, std::optional<double> tol) {
  SumSource source = local_sums(context, rows, weights);
  source.thin = [&context, rows, weights, count, tol](const FeatureMap& map) {
    const std::vector<Index> places = spread_sample(rows.count(), thin_sample_rows, 0);
    const Vec own =
        Vec::NullaryExpr(length(places), [&](Index k) { return weight_at(weights, places[k]); });
    return ThinPasses::if_cheaper(context, map, rows.select(places), own,
                                  {rows.count(), count, tol, rows});
  };
  return source;
}

SummedPlan plan_summed(Index rows, Index cols, Index width, const Demand& demand, Index count,
                       double spare, bool own_features) {
  count = std::min(count, width);
  const double quick = sweep_bytes(width) + FeatureSolver::bytes(width) +
                       demand.summed_bytes(width, count) + 3 * 8 * real(rows) * real(count);
  const double careful =
      quick + factor_solver_bytes(width, cols) + demand.bytes_per_column * real(cols);
  const bool may_factor =
      own_features && (cols <= narrow_factors || (width <= widest_factors && careful <= spare));
  return {rows == 0, may_factor, may_factor ? careful : quick};
}

std::unique_ptr<Space> summed_space(const Context& context, FeatureMap map, SumSource source,
                                    const SummedPlan& plan) {
  return std::make_unique<SummedSpace>(context, std::move(map), std::move(source), plan);
}

}  // namespace tcakit
