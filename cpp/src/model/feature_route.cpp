#include <algorithm>
#include <optional>

#include "model/landmarks.h"
#include "model/route.h"
#include "model/settings.h"
#include "tcakit/pairwise.h"

namespace tcakit {
namespace {

Fitted fitted_from(const FeatureMap& map, FeatureSolver::Result& result) {
  Fitted fitted{
      std::move(result.solution), {map.kernel(), map.cols(), {}, to_matrix(result.weights)}, {}, 0};
  if (map.landmarks()) fitted.mapping.anchors = map.landmarks();
  return fitted;
}

class FeatureRoute : public Route {
 public:
  FeatureRoute(const Context& context, const Rows& rows, FeatureMap map, const Options& options)
      : context_(context), rows_(rows), map_(std::move(map)), options_(options) {}

  Fitted solve(const Objective& objective) override {
    if (solver_) {
      solver_->regroup(sum_features(context_, map_, rows_, objective, Sweep::groups_only));
    } else {
      solver_.emplace(context_, map_,
                      sum_features(context_, map_, rows_, objective, Sweep::everything));
    }
    Fitted fitted = options_.n_landmarks ? landmark_fit(map_, *solver_, objective, options_)
                                         : exact_fit(*solver_, objective);
    fitted.report.passes = ++passes_;
    return fitted;
  }

 private:
  Fitted exact_fit(const FeatureSolver& solver, const Objective& objective) const {
    auto result = solver.solve(objective, wanted_components(options_), tolerance(options_, false));
    Fitted fitted = fitted_from(map_, result);
    fitted.report.route = "features";
    if (map_.kernel().type != KernelType::primal && result.coefficients.cols() > 0) {
      fitted.solution.vectors = solver.vectors(rows_, result.coefficients);
    }
    return fitted;
  }

  const Context& context_;
  Rows rows_;
  FeatureMap map_;
  Options options_;
  std::optional<FeatureSolver> solver_;
  Index passes_ = 0;
};

}  // namespace

Fitted landmark_fit(const FeatureMap& map, const FeatureSolver& solver, const Objective& objective,
                    const Options& options) {
  auto result = solver.solve(objective, wanted_components(options), tolerance(options, false));
  Fitted fitted = fitted_from(map, result);
  fitted.report.route = "nystrom";
  fitted.report.passes = 1;
  fitted.report.approximation_error = solver.missed_trace();
  fitted.mean_row_sum = solver.mean_row_sum();
  return fitted;
}

std::unique_ptr<Route> feature_route(const Context& context, const Rows& rows, const Kernel& kernel,
                                     const Options& options, const RowFactor& domains) {
  const std::vector<Index> chosen = options.n_landmarks
                                        ? landmark_rows(domains, *options.n_landmarks, options.seed)
                                        : gamma_sample(rows.count(), rows.cols());
  return std::make_unique<FeatureRoute>(
      context, rows,
      options.n_landmarks ? FeatureMap::on_landmarks(context, rows.select(chosen), kernel)
                          : FeatureMap::own_features(context, rows.select(chosen), kernel),
      options);
}

}  // namespace tcakit
