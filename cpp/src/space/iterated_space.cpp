#include "kernel/function.h"
#include "solver/subspace.h"
#include "space/space.h"

namespace tcakit {
namespace {

// K, and the mapping of new rows but for its weights.
struct KernelParts {
  std::unique_ptr<Operator> products;
  Mapping mapping;
  const LinearOperator* linear = nullptr;  // the same operator, for a dot kernel
};

// A poly kernel has a feature for each monomial but the constant one, or with no coef0, for each
// one of full degree. No other tiled kernel has a known rank.
Index generic_rank(const Rows& rows, const Kernel& kernel) {
  if (kernel.type != KernelType::poly) return 0;
  const Index variables = rows.cols() - (kernel.coef0 == 0 ? 1 : 0);
  double monomials = 1;
  for (Index i = 1; i <= variables && monomials <= real(rows.count()); ++i) {
    monomials *= (kernel.degree + real(i)) / real(i);
  }
  return std::lround(std::min(monomials - (kernel.coef0 == 0 ? 0 : 1), real(rows.count() - 1)));
}

// Errors in the entries of K add up at random, and those of the running sums grow with the rows.
template <class T>
Operator::ProductError tile_precision(const Rows& rows, const Kernel& kernel) {
  const double unit = std::numeric_limits<T>::epsilon();
  const bool given_rounded = kernel.type == KernelType::precomputed && rows.single_precision();
  const double data = given_rounded ? std::numeric_limits<float>::epsilon() : unit;
  if (sizeof(T) == 8 && !is_distance_kernel(kernel.type))
    return {data, unit / 2, generic_rank(rows, kernel)};
  return {data, unit * (2 / std::sqrt(real(rows.count())) + 1.0 / 16), generic_rank(rows, kernel)};
}

template <class T>
KernelParts tiled_kernel(const Context& context, const SpaceRows& data, Mapping mapping,
                         Index kept) {
  const Kernel& kernel = mapping.kernel;
  typename TileOperator<T>::Fill fill;
  if (kernel.type == KernelType::precomputed) {
    fill = precomputed_tiles<T>(data.rows, data.columns);
    mapping.columns.assign(data.columns.begin(), data.columns.end());
  } else {
    const Anchors<T> packed =
        std::make_shared<PackedRows<T>>(context, data.rows, packing_for(data.rows, kernel.type));
    mapping.anchors = packed;
    fill = kernel_tiles(context, kernel, *packed);
  }
  auto products = std::make_unique<TileOperator<T>>(context, data.rows.count(), std::move(fill),
                                                    kept, tile_precision<T>(data.rows, kernel));
  return {std::move(products), std::move(mapping)};
}

KernelParts mixed_precision_kernel(const Context& context, const Rows& rows, Mapping mapping,
                                   Index kept) {
  const Kernel& kernel = mapping.kernel;
  const Anchors<double> packed =
      std::make_shared<PackedRows<double>>(context, rows, packing_for(rows, kernel.type));
  mapping.anchors = packed;
  Operator::ProductError precision = tile_precision<double>(rows, kernel);
  precision.single = tile_precision<float>(rows, kernel).arithmetic;
  auto products =
      std::make_unique<MixedPrecisionOperator>(context, rows, *packed, kernel, kept, precision);
  return {std::move(products), std::move(mapping)};
}

KernelParts low_rank_kernel(const Context& context, const Rows& rows, Mapping mapping,
                            const LowRankStart& start) {
  const Anchors<double> packed =
      std::make_shared<PackedRows<double>>(context, rows, start.pivots->packing());
  mapping.anchors = packed;
  Operator::ProductError precision = tile_precision<double>(rows, mapping.kernel);
  precision.left_out = start.remainder;
  return {std::make_unique<LowRankOperator>(context, *packed, start, precision),
          std::move(mapping)};
}

SubspaceSettings settings_for(const Context& context, const Rows& rows, const Kernel& kernel,
                              const IteratedPlan& plan) {
  SubspaceSettings settings = plan.subspace;
  if (plan.warm_vectors == 0) return settings;
  settings.warm_start = [&context, rows, kernel, count = settings.count,
                         most = plan.warm_vectors](Index known) {
    return sample_eigenvectors(context, rows, kernel, count, known, most);
  };
  return settings;
}

KernelParts kernel_parts(const Context& context, const SpaceRows& data, const Kernel& kernel,
                         const IteratedPlan& plan, const LowRankStart& start) {
  Mapping mapping{kernel, data.rows.cols(), {}, {}};
  if (start.pivots) return low_rank_kernel(context, data.rows, std::move(mapping), start);
  if (is_dot_kernel(kernel.type)) {
    auto products = std::make_unique<LinearOperator>(context, kernel_rows(data.rows, kernel),
                                                     kernel.type == KernelType::primal);
    const LinearOperator* const linear = products.get();
    return {std::move(products), std::move(mapping), linear};
  }
  if (kernel.type == KernelType::function) {
    const PlainAnchors rows = std::make_shared<OwnedRows>(context, data.rows, data.rows.sparse());
    mapping.anchors = rows;
    const double bytes = 8 * real(plan.kept_tiles * tile_area);
    return {std::make_unique<FunctionOperator>(kernel.function, rows->rows(), bytes),
            std::move(mapping)};
  }
  if (plan.arithmetic == Arithmetic::mixed_precision) {
    return mixed_precision_kernel(context, data.rows, std::move(mapping), plan.kept_tiles);
  }
  return plan.arithmetic == Arithmetic::single
             ? tiled_kernel<float>(context, data, std::move(mapping), plan.kept_tiles)
             : tiled_kernel<double>(context, data, std::move(mapping), plan.kept_tiles);
}

// Σ sᵢ k(xᵢ, xᵢ) over the rows, whose weights are s.
double trace_of(const Context& context, const SpaceRows& data, const Kernel& kernel) {
  if (kernel.type == KernelType::function) {
    return function_trace(context, kernel.function, data.rows, data.rows.sparse(), data.weights);
  }
  if (kernel.type != KernelType::precomputed)
    return kernel_trace(kernel, kernel_rows(data.rows, kernel), data.weights);
  double trace = 0;
  for (Index i = 0; i < data.rows.count(); ++i) {
    double diagonal = 0;
    data.rows.read_part(i, data.columns.empty() ? i : data.columns[i], 1, &diagonal);
    trace += weight_at(data.weights, i) * diagonal;
  }
  return trace;
}

class IteratedSpace : public Space {
 public:
  IteratedSpace(const Context& context, const SpaceRows& data, const Kernel& kernel,
                const IteratedPlan& plan, const LowRankStart& start)
      : context_(context),
        plan_(plan),
        data_(data),
        kernel_(kernel_parts(context, data, kernel, plan, start)),
        solver_(context, *kernel_.products, data.weights,
                settings_for(context, data.rows, kernel, plan)) {}

  Fitted solve(const Objective& objective, const Request& request) override {
    Fitted fitted{solver_.solve(objective, request), kernel_.mapping, {}};
    Solution& solution = fitted.solution;
    fitted.report.route = route();
    fitted.report.passes = solver_.log().passes + other_passes_;
    fitted.vectors_by_row = kernel_.products->symmetric();
    if (kernel_.linear == nullptr) {
      fitted.report.stored_fraction =
          solver_.direct() ? 1 : real(plan_.kept_tiles) / real(plan_.tiles);
      fitted.mean_row_sum = solver_.mean_row_sum();
    } else {
      // K's rounding can hide a small feature that the rows hold with all its digits.
      solution.judge_count(objective, request.count,
                           std::min(data_.rows.count() - 1, data_.rows.cols()));
    }
    const bool through_features = kernel_.linear != nullptr && fitted.vectors_by_row;
    fitted.mapping.weights =
        to_matrix(through_features ? kernel_.linear->to_features(context_, solution.vectors)
                                   : std::exchange(solution.vectors, {}));
    return fitted;
  }

  KernelProducts kernel_products(const std::shared_ptr<const ThinFactor>& factor,
                                 const std::shared_ptr<const ThinFactor>& likely) override {
    Operator& kernel = *kernel_.products;
    Mat products(factor->rank(), factor->rank());
    const std::vector<Index> sample = spread_sample(kernel.rows(), rows_for_covariances, 0);
    Mat sampled(length(sample), factor->rank());
    Vec weights(kernel.rows());
    for (Index i = 0; i < weights.size(); ++i) weights(i) = weight_at(data_.weights, i);
    double squared_mean = 0;
    const Index strip = 2 * plan_.subspace.width - 1;
    for (Index first = 0; first < factor->rank(); first += strip, ++other_passes_) {
      const Index count = std::min(strip, factor->rank() - first);
      // The last column gives the mean of all rows.
      Mat block(kernel.rows(), count + 1);
      block << factor->columns(context_, first, count), weights / weights.sum();
      Mat image(kernel.rows(), count + 1);
      block = kernel.lift(context_, std::move(block));
      likely ? kernel.apply_inexact(context_, block, image) : kernel.apply(context_, block, image);
      products.middleCols(first, count) = factor->transposed_times(context_, image.leftCols(count));
      sampled.middleCols(first, count) = image(sample, Eigen::seqN(0, count));
      squared_mean = image.col(count).dot(weights) / weights.sum();
    }
    Vec shares(length(sample));
    for (Index i = 0; i < shares.size(); ++i) shares(i) = weights(sample[i]);
    shares /= shares.sum();
    sampled.rowwise() -= RowVec(product(context_, shares.transpose(), sampled));
    sampled.array().colwise() *= shares.array().sqrt();
    return {(products + products.transpose()) / 2,
            symmetric_product(context_, sampled.transpose(), sampled),
            trace_of(context_, data_, kernel_.mapping.kernel) / weights.sum() - squared_mean,
            weights.sum()};
  }

  double expected_seconds() const override {
    if (data_.rows.count() < forecast_rows) return 0;
    return usual_passes(plan_.subspace.count, plan_.subspace.width) *
           kernel_.products->seconds_per_pass(context_, plan_.subspace.width);
  }

 private:
  const char* route() const {
    if (solver_.direct()) return "dense";
    if (kernel_.linear != nullptr) return data_.rows.sparse() ? "sparse" : "wide";
    if (plan_.arithmetic == Arithmetic::low_rank) return "low_rank";
    return plan_.kept_tiles == plan_.tiles ? "stored" : "tiled";
  }

  const Context& context_;
  IteratedPlan plan_;
  SpaceRows data_;
  KernelParts kernel_;
  SubspaceSolver solver_;
  Index other_passes_ = 0;
};

}  // namespace

std::unique_ptr<Space> iterated_space(const Context& context, const SpaceRows& data,
                                      const Kernel& kernel, const IteratedPlan& plan,
                                      const LowRankStart& start) {
  return std::make_unique<IteratedSpace>(context, data, kernel, plan, start);
}

}  // namespace tcakit
