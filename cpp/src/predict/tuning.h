#pragma once

// Every number that shapes the predictors' answers. `python -m bench.accuracy.arena --set` changes
// any of them by name, with no new build.

#include <cmath>
#include <map>
#include <string>
#include <utility>

#include "base/check.h"

namespace tcakit::prediction {

// Rises from 0 to 1 with x, and is ½ where x is `half`. A higher power is a sharper step.
inline double step_at(double half, double x, double power) {
  return x > 0 ? 1 / (1 + std::pow(half / x, power)) : 0;
}

class Tuning {
  // Declared first, since the members below take their entries out of it.
  std::map<std::string, double> given_;

  double set(const char* name, double usual) {
    const auto entry = given_.extract(name);
    return entry ? entry.mapped() : usual;
  }

 public:
  explicit Tuning(std::map<std::string, double> given) : given_(std::move(given)) {
    if (!given_.empty()) throw InvalidArgument("no tuning value is named " + given_.begin()->first);
  }

  // Columns.
  // A cell is wild if an empty stretch of this many times the others' range lies before it.
  double wild_gap = set("wild_gap", 3);
  // Many different cells are wild only beyond a stretch of this many times.
  double far_gap = set("far_gap", 30);
  // Gaps get an indicator if so many rows have one, and as many have none.
  double flagged_gaps = set("flagged_gaps", 5);
  // Beside numbers of spread 1, an indicator has at most this range.
  double indicator_range = set("indicator_range", 1);
  // Tails are heavy if the deviations' root mean square is this many times a bell curve's.
  double heavy_tails = set("heavy_tails", 1.6);
  // They are tamed beyond about this many robust standard deviations.
  double knee = set("knee", 2);
  // Columns whose units are within this ratio all take part in a distance.
  double like_units = set("like_units", 4);
  // A change of scale must cut the held-out error by this part of itself, or of what is explained
  // if that is less. Otherwise the caller's scales stay, since they may be meant.
  double clear_gain = set("clear_gain", 0.03);
  // With n examples, that part is at least this over √n, which chance could give.
  double chance_gain = set("chance_gain", 1);

  // The source.
  // Rows within this part of the median distance are copies, and are held out together.
  double copy_distance = set("copy_distance", 0.01);
  // The ridge is the largest whose held-out error is within this part of the labels' variance of
  // the least, as a smoother model travels better. For values, also within this part of the least.
  double class_tolerance = set("class_tolerance", 0.02);
  double value_tolerance = set("value_tolerance", 0.004);
  double relative_tolerance = set("relative_tolerance", 0.25);
  // A regressor is linear unless a blend gains this many standard errors.
  double sure_gain = set("sure_gain", 2);
  // On a table, the smooth learners of a regressor are charged this part of their error again.
  double extrapolation_error = set("extrapolation_error", 1);
  // Spectra are predicted from directions with a billionth of their variance.
  double least_class_ridge = set("least_class_ridge", 1e-5);
  double least_value_ridge = set("least_value_ridge", 1e-9);
  // Each kernel's gamma, as a multiple of the median rule's.
  double class_rbf = set("class_rbf", 1);
  double class_laplacian = set("class_laplacian", 1);
  double value_rbf = set("value_rbf", 0.5);
  double value_exponential = set("value_exponential", 1);

  // Standardising a target.
  // Spreads are compared after adding this part of the mean spread, so that a column that is nearly
  // constant in one domain is not blown up.
  double spread_floor = set("spread_floor", 0.1);
  // A target of this many rows is moved half of the way, since its moments are mostly noise.
  double half_trusted_rows = set("half_trusted_rows", 10);
  // A column that is at the source's median on this share of both domains' rows is left as it is.
  double mostly_constant = set("mostly_constant", 0.9);
  // If a target's labels are missed by twice the source's squared error, then this many of them
  // weigh as much as the whole source.
  double half_weight_labels = set("half_weight_labels", 100);

  // Adapting a classifier.
  // A source whose held-out error is this part of its labels' variance is adapted half of the way.
  double overlap_error = set("overlap_error", 0.42);
  // So is a target whose columns have moved by this many squared standard deviations on average.
  double foreign_move = set("foreign_move", 1.5);
  // So is one whose unexplained shift is this many times what chance gives.
  double chance_shifts = set("chance_shifts", 2);
  // The graph's weight, and a row's neighbours in it. There is at most one for so many rows.
  double graph_weight = set("graph_weight", 1);
  double neighbors = set("neighbors", 10);
  double rows_per_neighbor = set("rows_per_neighbor", 20);
  // Round r trusts the surest r / rounds of each class (Wang and Breckon, AAAI 2020).
  double rounds = set("rounds", 8);
  // The weight of all class terms together, and the pseudo-labels that give a term half of its own.
  double class_terms = set("class_terms", 3);
  double half_trusted_labels = set("half_trusted_labels", 3);
  // The vote of the rows as they are given, where the standardised rows have 1.
  double given_vote = set("given_vote", 0.5);
  // Unchanged shares are as likely as estimated ones if they leave this many times the mismatch.
  // The estimate was fitted to the same rows, which flatters it.
  double even_mismatch = set("even_mismatch", 1.3);
  // Beyond this unexplained shift, the rows as given are a poor guide to the shares.
  double misleading_shift = set("misleading_shift", 0.05);
  // A target whose estimated shares amount to this many classes is adapted half of the way.
  double fewest_classes = set("fewest_classes", 1.5);
  // A target is as narrow as one class if it has under this part of the variance between classes.
  double narrow_target = set("narrow_target", 0.15);
  // How much the pseudo-labels heed the estimated shares, with two classes and with more.
  double two_class_prior = set("two_class_prior", 1);
  double many_class_prior = set("many_class_prior", 0);

  // Shares and probabilities.
  // The estimate takes so many steps, since later ones only drift towards a single class. Each
  // keeps this part of the source's shares, so that no class becomes impossible.
  double likelihood_steps = set("likelihood_steps", 30);
  double kept_shares = set("kept_shares", 0.02);
  // The total variation by which an estimate of the shares may err anyway, and by which an
  // unexplained shift of squared length 1 may move it.
  double share_error = set("share_error", 0.05);
  double error_per_shift = set("error_per_shift", 2);
  // The shares move at least and at most this part of the way to the estimate.
  double least_belief = set("least_belief", 0.3);
  double most_belief = set("most_belief", 0.9);
  // Beside known labels, the estimate counts as at most this many.
  double estimate_in_labels = set("estimate_in_labels", 50);
  // If an unexplained shift u makes adapting change a share s of the answers, the mean confidence
  // is at most 1 − this · u · s.
  double doubt_per_change = set("doubt_per_change", 5);
  // An unexplained shift u divides the confidence above chance by 1 + this · u², if classes
  // overlap.
  double doubt_per_shift = set("doubt_per_shift", 10);

  // Adapting a regressor.
  // A column is one of an instrument's if the others explain this part of its variance.
  double redundant = set("redundant", 0.5);
  // Their shift is a fault if its squared Mahalanobis length is this many times a source row's, and
  // this many times what its size would give along the source's own directions.
  double foreign_length = set("foreign_length", 3);
  double foreign_direction = set("foreign_direction", 3);
  // A target of this many rows has half of its fault removed.
  double half_trusted_faults = set("half_trusted_faults", 4);
  // That length counts directions down to this part of the variance.
  double faintest_direction = set("faintest_direction", 1e-6);
  // A spread that has changed by this factor is half corrected, along with a fault.
  double foreign_stretch = set("foreign_stretch", 2);
  // Beyond so many standard deviations, a column's move acts only through the linear view's slope,
  // and only if that slope is so many standard errors from 0.
  double far_move = set("far_move", 4);
  double sure_slope = set("sure_slope", 3);

  // The features of so many rows are summed in single precision, if that moves none by more than
  // this share of its spread. Such errors average out.
  double least_rounded_rows = set("least_rounded_rows", 20'000);
  double rounding_share = set("rounding_share", 1e-3);

  // Novelty.
  // This part of the mean reach is added to every distance, so that copies are not infinitely near.
  double least_reach = set("least_reach", 0.1);
  // How much a low top score counts beside remoteness, where each is in units of its own spread.
  // The scores' spread is taken to be larger by the second number.
  double score_strangeness = set("score_strangeness", 1);
  double least_score_spread = set("least_score_spread", 0.05);
  // In a target, the mean strangeness of so many neighbours counts this many times a row's own. A
  // regression with this ridge carries it to new rows.
  double group_rows = set("group_rows", 20);
  double group_weight = set("group_weight", 2);
  double group_ridge = set("group_ridge", 1e-4);
  // A target with fewer rows shows no groups, and is measured as the source is.
  double fewest_watched_rows = set("fewest_watched_rows", 40);
  // At least this share of a target's rows is taken to be of known classes.
  double ordinary_share = set("ordinary_share", 0.5);
  // Their spread of strangeness is brought to the source's by a factor of at least this.
  double least_scale = set("least_scale", 0.6);
  // The level of a class in the target is that of this quantile of its rows. This part of its
  // excess over the source's is put down to the shift.
  double class_level = set("class_level", 0.1);
  double class_allowance = set("class_allowance", 0.75);
  // Doubt begins where a group is stranger than this share of the source's rows. It is whole after
  // so many times their distance from the median. A doubt within the margin of 0 or 1 is rounded.
  double doubted_share = set("doubted_share", 0.95);
  double doubt_span = set("doubt_span", 1);
  double doubt_margin = set("doubt_margin", 0.1);

  // A term with a smaller part in the answer is not worth its time at each prediction.
  double least_part = set("least_part", 0.01);
};

}  // namespace tcakit::prediction
