
#include "base/machine.h"
#include "kernel/gamma.h"
#include "space/space.h"
#include "tcakit/pairwise.h"

namespace tcakit {
namespace {

// Some of the columns of a sparse matrix, numbered from 0.
struct CompactRows {
  std::vector<Index> columns;
  SparseMatrix rows;
  Index all_columns;
};

// A space that leaves to another all that it does not change.
class Wrapper : public Space {
 public:
  explicit Wrapper(std::unique_ptr<Space> inner) : inner_(std::move(inner)) {}

  KernelProducts kernel_products(const std::shared_ptr<const ThinFactor>& factor,
                                 const std::shared_ptr<const ThinFactor>& likely) override {
    return inner_->kernel_products(factor, likely);
  }
  double expected_seconds() const override { return inner_->expected_seconds(); }

 protected:
  std::unique_ptr<Space> inner_;
};

class Fallback : public Wrapper {
 public:
  Fallback(const SpaceMaker& first, SpaceMaker second, const Kernel& kernel)
      : Wrapper(first(kernel)), second_(std::move(second)), kernel_(kernel) {}

  Fitted solve(const Objective& objective, const Request& request) override {
    Fitted fitted = inner_->solve(objective, request);
    if (second_ && !fitted.solution.within(request.tol)) {
      earlier_passes_ = fitted.report.passes;
      // The two spaces were each planned to have the budget to themselves.
      fitted = {};
      inner_.reset();
      inner_ = std::exchange(second_, {})(kernel_);
      fitted = inner_->solve(objective, request);
    }
    fitted.report.passes += earlier_passes_;
    return fitted;
  }

 private:
  SpaceMaker second_;
  Kernel kernel_;
  Index earlier_passes_ = 0;
};

class Widened : public Wrapper {
 public:
  Widened(std::unique_ptr<Space> inner, std::shared_ptr<const CompactRows> compact)
      : Wrapper(std::move(inner)), compact_(std::move(compact)) {}

  Fitted solve(const Objective& objective, const Request& request) override {
    Fitted fitted = inner_->solve(objective, request);
    fitted.mapping.n_features = compact_->all_columns;
    fitted.mapping.columns = compact_->columns;
    return fitted;
  }

 private:
  std::shared_ptr<const CompactRows> compact_;
};

// Solves in the first space until rounding spoils a result, and from then on in the second.
SpaceMaker with_fallback(SpaceMaker first, SpaceMaker second) {
  if (!second) return first;
  return [first = std::move(first), second = std::move(second)](const Kernel& kernel) {
    return std::make_unique<Fallback>(first, second, kernel);
  };
}

// For a space that was planned on compact rows: keeps them alive, and gives mappings of whole rows.
SpaceMaker on_all_columns(SpaceMaker inner, std::shared_ptr<const CompactRows> compact) {
  return [inner = std::move(inner), compact = std::move(compact)](const Kernel& kernel) {
    return std::make_unique<Widened>(inner(kernel), compact);
  };
}

// What the inexact passes may leave out, as a share of the faintest component. A smaller share
// saves a refinement, and costs as much in the inexact passes.
constexpr double left_out_share = 2e-2;
// Pivots cannot resolve less than this share of K, or a distance kernel's component within a
// millionth of it.
constexpr double least_left_out = 1e-13, faintest_share = 1e-8;
// Fewer rows are as soon fitted on their tiles. The route also needs room for some pivots, and
// passes for its refinements.
constexpr Index fewest_rows = 6000, least_room = 512, least_passes = 30;

// With more, the inexact passes or the scans would cost about as much as a fit on all tiles.
Index most_first_pivots(Index rows) {
  return std::min<Index>(rows / 50, std::lround(10 * std::sqrt(real(rows))));
}

bool may_have_low_rank(const Kernel& kernel) {
  return is_distance_kernel(kernel.type) ||
         (kernel.type == KernelType::poly && is_semidefinite(kernel));
}

std::optional<LowRankStart> find_start(const Context& context, const SpaceRows& data,
                                       const Kernel& kernel, Index count, Index most_pivots,
                                       std::uint64_t seed) {
  const Rows& rows = data.rows;
  const Faintest faintest = faintest_eigenvalue(context, rows, kernel, count);
  if (faintest.largest == 0 ||
      (is_distance_kernel(kernel.type) && faintest.share < faintest_share)) {
    return std::nullopt;
  }
  const double largest =
      faintest.largest * (data.weights.empty()
                              ? real(rows.count())
                              : std::accumulate(data.weights.begin(), data.weights.end(), 0.0));
  auto pivots = std::make_shared<Pivots>(context, rows, data.weights, kernel,
                                         packing_for(rows, kernel.type), seed);
  const std::optional<double> remainder =
      cover(*pivots, largest * std::max(left_out_share * faintest.share, least_left_out),
            std::min(most_pivots, most_first_pivots(rows.count())));
  if (!remainder) return std::nullopt;
  return LowRankStart{pivots, std::max(*remainder, epsilon * largest), largest * faintest.share,
                      most_pivots, pivots->blocks()};
}

// The route low_rank, for rows that turn out to suit it, and `usual` for any others. The other
// arguments are those of plan_iterated.
SpaceMaker low_rank_or(SpaceMaker usual, const Context& context, const SpaceRows& data,
                       const Options& options, const Demand& demand, Index count, double spare) {
  const Index rows = data.rows.count();
  if (!may_have_low_rank(options.kernel) || rows < fewest_rows ||
      options.max_passes < least_passes) {
    return usual;
  }
  const auto bytes = [&](Index pivots) {
    return interpolation_bytes(context, data.rows, pivots, refinement_width(count));
  };
  Index most = most_useful_pivots(rows, rows);
  while (most >= least_room && bytes(most) > spare / 3) most -= Pivots::step;
  const IteratedPlan plan =
      plan_iterated(data.rows, options, demand, count, spare - bytes(most), Arithmetic::low_rank);
  if (most < least_room || plan.bytes + bytes(most) > spare || plan.subspace.capacity == rows)
    return usual;

  const double bytes_of_pivots = bytes(most);
  const Request request{count,
                        options.tol.value_or(default_tolerance(data.rows.single_precision())),
                        options.max_passes};
  return [=, &context, seed = options.seed](const Kernel& kernel) {
    const std::optional<LowRankStart> start = find_start(context, data, kernel, count, most, seed);
    if (!start) return usual(kernel);
    const auto low_rank = [&context, data, plan, start](const Kernel& same) {
      return iterated_space(context, data, same, plan, *start);
    };
    const auto after_all = [&context, usual, rows](const Kernel& same) {
      std::unique_ptr<Space> space = usual(same);
      warn_of_long_fit(context, rows, space->expected_seconds());
      return space;
    };
    const SpaceMaker iterated = with_fallback(low_rank, after_all);
    const SpaceMaker summed =
        pivoted_space(context, data, *start, demand, request, spare - bytes_of_pivots);
    return (summed ? with_fallback(summed, iterated) : iterated)(kernel);
  };
}

// The most features that are summed in the first place. Sums cost O(nd² + d³) and iteration O(nd) a
// pass, but a graph can make the passes many.
constexpr Index most_sparse_features = 128;
constexpr Index most_features = 1024;
constexpr Index most_features_with_graph = 4096;
// The most multiply-adds that factoring the rows may take as a fallback: about a minute's.
constexpr double most_fallback_work = 2e10;
// Limits on inexact passes. A smaller tolerance takes several refinements, fewer passes may leave
// no room for one, and with more features a tile takes longer to make than inexact passes save on
// it.
constexpr double least_mixed_tolerance = 1e-7;
constexpr Index least_mixed_passes = 20;
constexpr Index most_mixed_features = 128;
// On fewer rows with every tile kept, refining the basis costs what the inexact passes save.
constexpr Index least_stored_mixed_rows = 8000;
// The tolerances that sums in single precision usually meet. A graph term is small beside the
// features whose differences it sums, so it magnifies their errors.
constexpr double least_rounded_tolerance = 1e-6;
constexpr double least_rounded_graph_tolerance = 1e-4;

// Each thread's tile, and the rows that it has in hand.
double working_bytes(const Context& context, const Rows& rows) {
  // A sparse tile whose distances cancel unpacks its two panels, at two numbers a value.
  const Index panel_values =
      rows.stored_values() * std::min(tile_size, rows.count()) / rows.count();
  const Index row_buffers = rows.sparse() ? 4 * panel_values : 8 * rows.cols();
  return 8 * real(context.threads() * (tile_area + row_buffers));
}

class Planner {
 public:
  Planner(const Context& context, const TrainingSet& set, const Rows& rows, const Options& options,
          const Demand& demand, Index count, double held_bytes)
      : context_(context),
        set_(set),
        rows_(rows),
        options_(options),
        demand_(demand),
        count_(std::min(count, rows.count())),
        budget_(options.max_memory),
        held_(held_bytes + set.bytes() + working_bytes(context, rows)),
        spare_(budget_.bytes() - held_) {}

  SpaceMaker exact() const {
    return low_rank_or(on_all_rows(), context_, {rows_, set_.weights(), set_.kept()}, options_,
                       demand_, count_, spare_);
  }

  SpaceMaker approximate() const {
    const MatrixView& given = set_.data().landmarks;
    const Index landmarks =
        given.rows > 0 ? given.rows : std::min(options_.n_landmarks.value_or(0), rows_.count());
    const bool needed = FeatureMap::needs_landmarks(options_.kernel, rows_.cols(), landmarks);
    const double map_bytes =
        FeatureMap::landmark_bytes(context_, given.rows > 0 ? Rows(given) : rows_, options_.kernel,
                                   landmarks) +
        (needed ? 0 : 8 * real(landmarks * rows_.cols()));
    SummedPlan plan = plan_summed(0, rows_.cols(), needed ? landmarks : rows_.cols(), demand_,
                                  count_, spare_ - map_bytes, !needed);
    plan.may_round =
        tolerance() >= (demand_.rough ? least_rounded_graph_tolerance : least_rounded_tolerance);
    check(map_bytes + plan.bytes, given.rows > 0 ? "give fewer landmarks" : "lower n_landmarks");

    const Rows chosen = given.rows > 0
                            ? Rows(given)
                            : rows_.select_owned(rows_at(
                                  set_.domains(), choose_landmarks(domain_sizes(set_.domains()),
                                                                   landmarks, options_.seed)));
    const SpaceMaker space = summed(plan, FeatureMap::on_landmarks, chosen);
    return needed && is_dot_kernel(type()) ? with_fallback(space, within_span(chosen, true))
                                           : space;
  }

 private:
  SpaceMaker on_all_rows() const {
    const SummedPlan summed =
        plan_summed(rows_.count(), rows_.cols(), rows_.cols(), demand_, count_, spare_, true);
    if (suits_features() && summed.bytes <= spare_) return own_features(summed);

    const bool single =
        rows_.single_precision() && !is_dot_kernel(type()) && type() != KernelType::function;
    const IteratedPlan plan = iterated_plan(single ? Arithmetic::single : Arithmetic::full);
    const bool may_approximate = is_semidefinite(options_.kernel) && type() != KernelType::primal;
    check(suits_features() ? std::min(plan.bytes, summed.bytes) : plan.bytes,
          may_approximate ? "set n_landmarks for an approximate fit" : "lower n_components");
    if (single) {
      const IteratedPlan precise = iterated_plan(Arithmetic::full);
      if (precise.bytes <= spare_) return with_fallback(iterated(plan), iterated(precise));
    }
    if (!is_dot_kernel(type()))
      return !single && mixed_precision_pays(plan) ? mixed_precision(plan) : iterated(plan);
    if (rows_.cols() > rows_.count())
      return with_fallback(iterated(plan), within_span(rows_, false));
    return with_fallback(iterated(plan), summed.may_factor && summed.bytes <= spare_
                                             ? own_features(summed)
                                             : nullptr);
  }

  KernelType type() const { return options_.kernel.type; }

  double tolerance() const {
    return options_.tol.value_or(default_tolerance(rows_.single_precision()));
  }

  bool suits_features() const {
    const Index dense_limit =
        std::max(demand_.rough ? most_features_with_graph : most_features, 8 * count_);
    return is_dot_kernel(type()) && rows_.cols() < rows_.count() &&
           rows_.cols() <= (rows_.sparse() ? most_sparse_features : dense_limit);
  }

  // The distances from which gamma is chosen are freed before a space is built.
  void check(double space_bytes, const char* advice) const {
    const double before = gamma_bytes(rows_, options_.kernel, !set_.weights().empty());
    budget_.check(held_ + std::max(space_bytes, before), advice);
  }

  IteratedPlan iterated_plan(Arithmetic arithmetic) const {
    return plan_iterated(rows_, options_, demand_, count_, spare_, arithmetic);
  }

  // Inexact passes halve the products, but each solve then makes every tile once more. If all the
  // tiles of the `full` plan are kept, that pays only for one solve, on many tiles that are quick
  // to make.
  bool mixed_precision_pays(const IteratedPlan& full) const {
    if (!is_distance_kernel(type()) || rows_.count() < few_rows ||
        tolerance() < least_mixed_tolerance || options_.max_passes < least_mixed_passes) {
      return false;
    }
    if (full.kept_tiles < full.tiles) return true;
    return !demand_.roomy && !rows_.sparse() && rows_.cols() <= most_mixed_features &&
           rows_.count() >= least_stored_mixed_rows;
  }

  SpaceMaker mixed_precision(const IteratedPlan& full) const {
    const IteratedPlan plan = iterated_plan(Arithmetic::mixed_precision);
    if (plan.bytes > spare_) return iterated(full);
    return [&context = context_, rows = rows_, count = count_, plain = iterated(full),
            quick = with_fallback(iterated(plan), iterated(full))](const Kernel& kernel) {
      return (single_precision_resolves(context, rows, kernel, count) ? quick : plain)(kernel);
    };
  }

  SpaceMaker iterated(const IteratedPlan& plan) const {
    const SpaceRows data{rows_, set_.weights(), set_.kept()};
    return [&context = context_, data, plan](const Kernel& kernel) {
      return iterated_space(context, data, kernel, plan);
    };
  }

  using MapMaker = FeatureMap (*)(const Context&, const Rows&, const Kernel&);

  SpaceMaker summed(const SummedPlan& plan, MapMaker make_map, const Rows& basis) const {
    // A graph's term has no thin pass: it outweighs the ridge on directions that a sample cannot
    // tell.
    const SumSource source =
        plan.approximate && !demand_.rough
            ? local_thin_sums(context_, rows_, set_.weights(), count_, options_.tol)
            : local_sums(context_, rows_, set_.weights());
    return
        [&context = context_, source, plan, make_map, basis, count = count_](const Kernel& kernel) {
          FeatureMap map = make_map(context, basis, kernel);
          map.factor_landmarks(context, basis, count);
          return summed_space(context, std::move(map), source, plan);
        };
  }

  SpaceMaker own_features(const SummedPlan& plan) const {
    return summed(plan, FeatureMap::own_features,
                  rows_.select_owned(gamma_sample(rows_.count(), rows_.cols())));
  }

  // Null if it would take too much memory or time.
  SpaceMaker within_span(const Rows& spanning, bool approximate) const {
    const Index width = std::min(spanning.count(), rows_.cols());
    const double in_hand =
        8 * real(rows_.cols()) * real(2 * spanning.count() + tile_size * context_.threads());
    const SummedPlan plan = plan_summed(approximate ? 0 : rows_.count(), rows_.cols(), width,
                                        demand_, count_, spare_ - in_hand, true);
    const double work = real(rows_.cols()) * real(spanning.count()) * real(width);
    if (!plan.may_factor || plan.bytes + in_hand > spare_ || work > most_fallback_work)
      return nullptr;
    return summed(plan, FeatureMap::within_span, spanning);
  }

  const Context& context_;
  const TrainingSet& set_;
  Rows rows_;
  const Options& options_;
  const Demand& demand_;
  Index count_;
  Budget budget_;
  double held_, spare_;
};

// Whether a vector with an entry for each feature would outweigh the rows themselves.
bool mostly_empty_columns(const Rows& rows) {
  return rows.sparse() && rows.cols() > std::max(rows.stored_values(), most_features_with_graph);
}

}  // namespace

SpaceMaker plan_space(const Context& context, const TrainingSet& set, const Options& options,
                      const Demand& demand, Index count) {
  const Rows& rows = set.rows();
  if (options.n_landmarks)
    return Planner(context, set, rows, options, demand, count, 0).approximate();
  std::vector<Index> columns;
  if (is_dot_kernel(options.kernel.type) && mostly_empty_columns(rows)) {
    columns = used_columns(context, rows);
  }
  if (columns.empty()) return Planner(context, set, rows, options, demand, count, 0).exact();
  SparseMatrix taken = take_columns(context, rows, columns);
  const auto compact =
      std::make_shared<CompactRows>(CompactRows{std::move(columns), std::move(taken), rows.cols()});
  const Rows narrow = Rows(compact->rows).with_precision(rows.single_precision());
  return on_all_columns(
      Planner(context, set, narrow, options, demand, count, 2 * OwnedRows::bytes(rows)).exact(),
      compact);
}

}  // namespace tcakit
