#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "predict/alignment.h"
#include "predict/problem.h"
#include "predict/pseudo_labels.h"
#include "predict/shares.h"

namespace tcakit::prediction {
namespace {

constexpr ViewKernel class_kernel{KernelType::rbf, 1, false};
// A smaller ridge fits details of the source that do not travel. The tolerance is about the chance
// error of a held-out estimate, so a gain below it is no reason to give up smoothness.
constexpr double smallest_class_ridge = 1e-5, error_tolerance = 0.02;
constexpr RidgeSettings without_graph{0, smallest_class_ridge, error_tolerance};
constexpr RidgeSettings with_graph{1, smallest_class_ridge, error_tolerance};
// Scores that explain this part of the labels' variance are half believed about the shares.
constexpr double half_believed_fit = 0.25;
// The two aligned views count equally if the one for unchanged shares leaves this many times the
// other's shift. The other's shares were fitted to the same rows, which flatters it.
constexpr double even_shift_ratio = 2;
// A view with a smaller part of the vote is not worth its time at each prediction.
constexpr double least_vote = 0.02;
// Gaussian noise has tails too thin for real mistakes, so the probabilities assume at least this
// variance in the scores.
constexpr double extra_noise = 0.025;
// The source cannot show the mistakes that a shift causes, so a shift adds up to this variance.
constexpr double shift_noise = 0.1;
// The unexplained shift that adds half of it.
constexpr double half_noisy_shift = 0.1;

// What the unadapted scores show of the targets.
struct FirstLook {
  Mat shares;
  double belief = 0;       // that the shares have changed
  double unexplained = 0;  // the squared length of the shift that no shares explain
};

FirstLook first_look(const Context& context, const Ridge& first) {
  const Examples& examples = first.view().examples();
  if (examples.n_targets == 0) return {};
  const Vote vote = plain_vote(context, {{&first, 1}}, LossWeights(examples, 0));
  const Mat estimate = likeliest_shares(context, examples, vote.logits);
  const double explained = std::pow(std::max(1 - first.error(), 0.0), 4);
  const Vec unexplained = GroupMeans(context, first).unexplained();
  const Vec belief = belief_in(estimate, examples, unexplained) * explained /
                     (explained + std::pow(half_believed_fit, 4));
  const Vec weights = target_weights(examples);
  return {believed_shares(estimate, examples, belief), weights.dot(belief),
          weights.dot(unexplained)};
}

// The part of the aligned views' vote that goes to the one for unchanged shares.
double part_for_unchanged(const Context& context, const Ridge& unchanged, const Ridge& changed,
                          double belief_in_change) {
  const Vec weights = target_weights(unchanged.view().examples());
  const auto shift_in = [&](const Ridge& ridge) {
    return weights.dot(GroupMeans(context, ridge).unexplained()) + epsilon;
  };
  const double ratio = shift_in(unchanged) / shift_in(changed) / even_shift_ratio;
  return (1 - belief_in_change) / (1 + ratio * ratio);
}

// log(share · class weight), for each domain and then for the targets together.
Mat log_priors(const Problem& problem, const Mat& target_shares) {
  const Examples& examples = problem.examples();
  const RowVec source_shares = examples.group_shares.transpose();
  Mat priors = source_shares.replicate(examples.n_domains + 1, 1);
  if (examples.n_targets > 0) {
    priors.topRows(examples.n_targets) = target_shares;
    priors.bottomRows(1) = target_weights(examples).transpose() * target_shares;
  }
  const std::vector<double>& given = problem.options().class_weights;
  if (problem.options().balanced) {
    // A rare class that has become common must not be favoured twice. So the share that is divided
    // out follows the domain's own, as far as that lies between the source's and an even one.
    const double even = 1 / real(examples.width);
    const RowVec lowest = source_shares.cwiseMin(even);
    const RowVec highest = source_shares.cwiseMax(even);
    for (Index d = 0; d < priors.rows(); ++d) {
      priors.row(d).array() /= priors.row(d).cwiseMax(lowest).cwiseMin(highest).array();
    }
  }
  if (!given.empty()) scale_columns(priors, Eigen::Map<const RowVec>(given.data(), length(given)));
  // A class of weight 0 is never predicted, yet its logit stays finite.
  return priors.cwiseMax(std::numeric_limits<double>::min()).array().log();
}

Model finish_vote(Problem& problem, const std::vector<Voter>& voters, const Vote& vote,
                  const FirstLook& look) {
  const Examples& examples = problem.examples();
  const double doubt =
      extra_noise + shift_noise * look.unexplained / (look.unexplained + half_noisy_shift);
  const double caution = vote.noise / std::hypot(vote.noise, doubt);
  RowVec intercept = RowVec::Zero(examples.width);
  std::vector<Scorer> scorers;
  scorers.reserve(voters.size());
  for (Index v = 0; v < length(voters); ++v) {
    scorers.push_back(
        voters[v].ridge->scorer(problem.context(), caution * vote.weights[v], intercept));
  }
  const Mat shares = examples.n_targets > 0
                         ? likeliest_shares(problem.context(), examples, vote.logits)
                         : Mat(examples.group_shares.transpose());
  return problem.finish(std::move(scorers), log_priors(problem, look.shares).rowwise() + intercept,
                        shares);
}

}  // namespace

Model classify(Problem& problem) {
  const Context& context = problem.context();
  const Examples& examples = problem.examples();
  std::optional<Ridge> first = problem.first_fit(class_kernel, without_graph);
  const LossWeights weights(examples, problem.target_boost(*first));
  const Ridge as_given(context, *first, weights, with_graph);
  const FirstLook look = first_look(context, *first);
  first.reset();
  std::vector<Voter> voters{{&as_given, 1}};
  if (examples.n_targets == 0) {
    return finish_vote(problem, voters, plain_vote(context, voters, weights), look);
  }

  const Vote alone = adapted_vote(context, voters, weights, look.shares);
  if (problem.columns().mostly_zero) return finish_vote(problem, voters, alone, look);

  // Standardising each domain needs its shares. Two more views try the source's and those found.
  const Alignment alignment(examples, problem.columns(), as_given.view().rescaling());
  const auto aligned_for = [&](const Mat& supposed) {
    return problem.fit(alignment.rescaling(supposed, Alignment::Match::means_and_spreads),
                       class_kernel, weights, with_graph);
  };
  const Ridge unchanged = aligned_for(unchanged_shares(examples));
  const Ridge changed = aligned_for(likeliest_shares(context, examples, alone.logits));
  const double part = part_for_unchanged(context, unchanged, changed, look.belief);
  if (part > least_vote) voters.push_back({&unchanged, 2 * part});
  if (1 - part > least_vote) voters.push_back({&changed, 2 * (1 - part)});
  return finish_vote(problem, voters, adapted_vote(context, voters, weights, look.shares), look);
}

}  // namespace tcakit::prediction
