#include "predict/blend.h"

#include <utility>

#include "linalg/simplex.h"
#include "predict/shares.h"

namespace tcakit::prediction {
namespace {

// A candidate with a smaller part of the blend is not worth its time at each prediction.
constexpr double least_part = 1e-3;

// The mean of these examples' residuals, shrunk to 0 as far as chance explains it. It is also taken
// off the residuals, each of which loses the others' mean so that it stays held out.
RowVec take_level(const std::vector<Index>& members, const Vec& stands_for, const RowVec& noise,
                  Mat& residuals) {
  const Vec shares = stands_for(members) / stands_for(members).sum();
  const Mat own = residuals(members, all);
  const RowVec mean = shares.transpose() * own;
  // The source's noise counts as one more residual, so that a single label has a variance too.
  const double count = 1 / shares.squaredNorm();
  const RowVec variance = shares.transpose() * (own.rowwise() - mean).cwiseAbs2() + noise / count;
  const RowVec kept = (1 - variance.array() / count / (mean.array().square() + epsilon)).max(0.0);
  for (Index k = 0; k < own.rows(); ++k) {
    const RowVec others =
        shares(k) < 1 ? RowVec((mean - shares(k) * own.row(k)) / (1 - shares(k))) : mean;
    residuals.row(members[k]) -= kept.cwiseProduct(others);
  }
  return kept.cwiseProduct(mean);
}

}  // namespace

Candidate::Candidate(const Context& context, const Ridge& ridge, const Mat& shifts) {
  const Examples& examples = ridge.view().examples();
  const Mat weights = ridge.solve(context, shifts);
  RowVec intercept = ridge.mean_response();
  scorer = ridge.scorer(context, weights, intercept);
  intercepts = intercept.replicate(examples.n_domains + 1, 1);
  residuals = ridge.held_out_residuals(ridge.scores(context, weights));

  std::vector<Index> reference;
  std::vector<std::vector<Index>> labelled(examples.n_targets);
  for (Index i = 0; i < residuals.rows(); ++i) {
    (examples.groups[i] >= 0 ? reference : labelled[examples.domains[i]]).push_back(i);
  }
  const Vec source = examples.stands_for(reference);
  const RowVec noise = source.transpose() * residuals(reference, all).cwiseAbs2() / source.sum();
  for (Index t = 0; t < examples.n_targets; ++t) {
    if (labelled[t].empty()) continue;
    const RowVec level = take_level(labelled[t], examples.stands_for, noise, residuals);
    intercepts.row(t) += level;
    intercepts.bottomRows(1) += target_weights(examples)(t) * level;
  }
}

Blend best_blend(const Context& context, std::vector<Candidate> candidates, const Vec& weights) {
  Mat products(length(candidates), length(candidates));
  for (Index a = 0; a < products.rows(); ++a) {
    for (Index b = 0; b < products.rows(); ++b) {
      products(a, b) = weights.dot(
          candidates[a].residuals.cwiseProduct(candidates[b].residuals).rowwise().sum());
    }
  }
  Vec parts = nearest_mixture(context, products);
  parts = (parts.array() < least_part).select(0, parts);
  parts /= parts.sum();

  Blend blend{{}, 0 * candidates[0].intercepts};
  for (Index c = 0; c < parts.size(); ++c) {
    if (parts(c) == 0) continue;
    blend.intercepts += parts(c) * candidates[c].intercepts;
    as_eigen(candidates[c].scorer.mapping.weights) *= parts(c);
    blend.scorers.push_back(std::move(candidates[c].scorer));
  }
  return blend;
}

}  // namespace tcakit::prediction
