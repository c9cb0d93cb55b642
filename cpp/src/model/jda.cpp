#include "model/jda.h"

#include <cmath>

#include "base/check.h"
#include "graph/neighbors.h"
#include "linalg/multiply.h"

namespace tcakit {
namespace {

std::vector<std::int32_t> nearest_labels(const Context& context, Mat embedding,
                                         std::vector<std::int32_t> classes) {
  std::vector<Index> labelled;
  std::vector<Index> unlabelled;
  for (Index i = 0; i < embedding.rows(); ++i) {
    embedding.row(i).stableNormalize();
    (classes[i] >= 0 ? labelled : unlabelled).push_back(i);
  }
  if (unlabelled.empty()) return classes;
  const Rows rows(view_of(embedding));
  const std::vector<Index> nearest =
      nearest_reference(context, rows.select(unlabelled), rows.select(labelled));
  for (Index u = 0; u < length(unlabelled); ++u)
    classes[unlabelled[u]] = classes[labelled[nearest[u]]];
  return classes;
}

std::vector<std::int32_t> pseudo_labels(const Context& context, const Dataset& data,
                                        const Options& options, const Fitted& fitted,
                                        const RowFactor& known) {
  const Solution& solution = fitted.solution;
  Mat embedding = solution.embedding.size() > 0 ? solution.embedding
                                                : fitted.mapping.apply(context, Rows(data.X));
  if (options.scaling == Scaling::whiten) {
    scale_columns(embedding, solution.energies.cwiseSqrt().cwiseInverse());
  }
  if (!data.pseudo_labeler) return nearest_labels(context, std::move(embedding), known.codes);

  std::vector<std::int32_t> classes = data.pseudo_labeler(view_of(embedding), known.codes);
  require(classes.size() == known.codes.size(), "the pseudo-labeler gave ", classes.size(),
          " labels for ", known.codes.size(), " rows");
  for (Index i = 0; i < length(classes); ++i) {
    if (known.codes[i] >= 0) classes[i] = known.codes[i];
    require(classes[i] >= 0 && classes[i] < known.width, "the pseudo-labeler gave row ", i,
            " the class ", classes[i], "; classes run from 0 to ", known.width - 1);
  }
  return classes;
}

// Scales M = E Eᵀ to a Frobenius norm of 1, which is that of EᵀE.
void normalise(const Context& context, Objective& objective) {
  const Mat weighted = objective.contrast * objective.groups.column_totals().asDiagonal();
  const double norm = product(context, weighted, objective.contrast.transpose()).norm();
  if (norm > 0) objective.contrast /= std::sqrt(norm);
}

// M = C·L + Σ e_c e_cᵀ, on groups that are a class within a domain.
void align_classes(const Domains& domains, const std::vector<std::int32_t>& classes, Index count,
                   std::optional<double> balance, Objective& objective) {
  RowFactor& groups = objective.groups;
  groups.width = domains.members.width * count;
  for (Index i = 0; i < length(classes); ++i) {
    groups.codes[i] = static_cast<std::int32_t>(domains.members.codes[i] * count + classes[i]);
  }
  const Vec sizes = groups.column_totals();
  const Eigen::Map<const Mat> table(sizes.data(), domains.members.width, count);
  const RowVec in_targets = table.topRows(domains.targets).colwise().sum();
  const RowVec in_sources = table.colwise().sum() - in_targets;
  const double class_weight = std::sqrt(balance.value_or(0.5));
  const Mat marginal = std::sqrt((1 - balance.value_or(0.5)) * static_cast<double>(count)) *
                       domain_contrast(table.rowwise().sum());

  objective.contrast = Mat::Zero(marginal.rows() + count, groups.width);
  for (Index g = 0; g < groups.width; ++g) {
    const Index domain = g / count;
    const Index label = g % count;
    if (sizes(g) == 0) continue;
    objective.contrast.col(g).head(marginal.rows()) = marginal.col(domain);
    objective.contrast(marginal.rows() + label, g) =
        class_weight / (domain < domains.targets ? -in_targets(label) : in_sources(label));
  }
}

}  // namespace

Fitted solve_jointly(const Context& context, const Dataset& data, const Options& options,
                     const Domains& domains, Objective& objective, Route& route) {
  const RowFactor known = std::exchange(objective.labels, {});
  const bool has_roles = domains.targets > 0 && domains.targets < domains.members.width;
  std::vector<std::int32_t> previous;
  for (Index solves = 1;; ++solves) {
    context.enter("solve");
    normalise(context, objective);
    Fitted fitted = route.solve(objective);
    fitted.report.solves = solves;
    if (solves == options.max_iter || !has_roles || fitted.solution.values.size() == 0)
      return fitted;

    context.enter("pseudo-labels");
    std::vector<std::int32_t> classes = pseudo_labels(context, data, options, fitted, known);
    if (classes == previous) return fitted;
    align_classes(domains, classes, known.width, options.balance, objective);
    previous = std::move(classes);
  }
}

}  // namespace tcakit
