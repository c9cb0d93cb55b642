#include "space/plan.h"

#include <algorithm>

#include "base/budget.h"
#include "base/check.h"
#include "base/columns.h"
#include "data/landmarks.h"
#include "kernel/gamma.h"
#include "kernel/sample_spectrum.h"
#include "space/iterated_space.h"
#include "space/low_rank_space.h"
#include "space/summed_space.h"
#include "space/wrappers.h"
#include "tcakit/pairwise.h"

namespace tcakit {
namespace {

// The most features that are summed in the first place. Sums cost O(nd² + d³) and iteration O(nd) a
// pass, but a graph can make the passes many.
constexpr Index most_sparse_features = 128;
constexpr Index most_features = 1024;
constexpr Index most_features_with_graph = 4096;
// The most multiply-adds that factoring the rows may take as a fallback: about a minute's.
constexpr double most_fallback_work = 2e10;
// Limits on drafts. A smaller tolerance takes several polishes, fewer passes may leave no room for
// one, and with more features a tile takes longer to make than drafts save on it.
constexpr double least_drafted_tolerance = 1e-7;
constexpr Index least_drafted_passes = 20;
constexpr Index most_drafted_features = 128;
// On fewer rows with every tile kept, polishing the basis costs what the drafts save.
constexpr Index least_stored_drafted_rows = 8000;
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
    if (!is_dot_kernel(type())) return !single && drafts_pay(plan) ? drafted(plan) : iterated(plan);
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

  // Drafts halve the products, but each solve then makes every tile once more. If all the tiles of
  // the `full` plan are kept, that pays only for one solve, on many tiles that are quick to make.
  bool drafts_pay(const IteratedPlan& full) const {
    if (!is_distance_kernel(type()) || rows_.count() < few_rows ||
        tolerance() < least_drafted_tolerance || options_.max_passes < least_drafted_passes) {
      return false;
    }
    if (full.kept_tiles < full.tiles) return true;
    return !demand_.roomy && !rows_.sparse() && rows_.cols() <= most_drafted_features &&
           rows_.count() >= least_stored_drafted_rows;
  }

  SpaceMaker drafted(const IteratedPlan& full) const {
    const IteratedPlan plan = iterated_plan(Arithmetic::drafted);
    if (plan.bytes > spare_) return iterated(full);
    return [&context = context_, rows = rows_, count = count_, plain = iterated(full),
            quick = with_fallback(iterated(plan), iterated(full))](const Kernel& kernel) {
      return (drafts_resolve(context, rows, kernel, count) ? quick : plain)(kernel);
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
    return [&context = context_, source = local_sums(context_, rows_, set_.weights()), plan,
            make_map, basis, count = count_](const Kernel& kernel) {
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
