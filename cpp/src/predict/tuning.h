#pragma once

// The predictors' tuned constants. `python -m bench.accuracy.ablation` measures what they buy.

#include "base/context.h"
#include "tcakit/predictor.h"

namespace tcakit::prediction {

// Rises from 0 to 1 with x, and is ½ where x is `half`. A higher power is a sharper step.
inline double step_at(double half, double x, double power) {
  return x > 0 ? 1 / (1 + std::pow(half / x, power)) : 0;
}

// Sizes, which also bound the memory. A domain's sample holds up to so many labelled examples for
// each landmark, and as many unlabelled ones. A preprocessing of the columns is tried on fewer
// landmarks.
constexpr Index sampled_per_landmark = 3, trial_landmarks = 300;
// The trailing three fifths of a smooth kernel's components add time and no accuracy.
constexpr Index smooth_features(Index landmarks) {
  return std::min(landmarks, std::max<Index>(400, landmarks * 2 / 5));
}
// A column is sparse if this share of its cells are its median, and then no target moves it. A
// table is held sparse if it has over so many features, and they are so on average.
constexpr double sparse_share = 0.9;
constexpr Index narrow_table = 256;

// Novelty takes a row's distance from so many landmarks. Stored models are read by this.
constexpr Index near = 5;

namespace tuning {

// What counts as few, small or sure, wherever that is asked.
// No statistic of fewer rows is stored, and so many give a mean half of its weight.
constexpr double fewest_rows = 3;
// So many rows give the spreads of a domain, or the bias of a class, half of their weight.
constexpr double half_trusted_rows = 10;
// A part of the whole that is too small to be worth its time, and one that is rare.
constexpr double least_part = 0.01;
constexpr double rare_share = 0.05;
// An estimate is beyond chance at so many standard errors.
constexpr double sure_errors = 3;
// This part of the mean spread is added to each before they are compared, so that none is 0.
constexpr double spread_floor = 0.1;

// Columns.
// A cell is an outlier if an empty stretch of this many times the others' range lies before it. On
// a side where no outlier was seen, a new row's may go as far as the second number.
constexpr double outlier_gap = 3;
constexpr double new_outlier_gap = 12;
// At most this share of a column's cells are outliers on each side.
constexpr double outlier_share = 0.2;
// Tails are heavy if the standard deviation is this many times the robust one. They are compressed
// beyond as many robust ones.
constexpr double heavy_tails = 1.6;
// Columns whose units are within this ratio all take part in a distance.
constexpr double like_units = 4;

// The source.
// A landmark is drawn around the mean of so many rows.
constexpr double group_rows = 5;
// Rows within this part of the median distance are copies, and are held out together.
constexpr double copy_distance = 0.01;
// The ridge is the largest whose leave-one-out error is within this part of the labels' variance of
// the least, as a smoother model travels better.
constexpr double ridge_tolerance = 0.02;
// Spectra are predicted from directions with so little of their variance. Classes need only the
// square root of this.
constexpr double least_ridge = 1e-9;
// On a table, the smooth learners of a regressor are charged this part of their error again.
constexpr double extrapolation_error = 1;
// The features of so many rows are summed in single precision, if that moves none by more than
// this share of its spread. Such errors average out. So many are also predicted in it, within a
// tenth of that.
constexpr double least_rounded_rows = 20'000;
constexpr double rounding_share = 1e-3;

// Learning from a target.
// If its labels are missed by twice the source's squared error, then this many of them weigh as
// much as the whole source.
constexpr double half_weight_labels = 100;
// A row's neighbours in the graph.
constexpr double neighbors = 10;
// Round r trusts the surest r / rounds of each class (Wang and Breckon, AAAI 2020).
constexpr double rounds = 8;
// The weight of the terms that pull the classes' means together.
constexpr double class_terms = 3;

// The weights of a classifier's hypotheses.
// The unadapted model has the second if all rows look like the source's, and at least the first.
constexpr double least_unadapted = 0.1;
constexpr double most_unadapted = 0.6;
// A shift is as likely one of measurement as not if the source's leave-one-out error is this part
// of its labels' variance, or if the columns have moved by so many squared standard deviations.
constexpr double overlap_error = 0.4;
constexpr double foreign_move = 0.9;
// How much another scaling of the rows counts beside standardising them for the source's shares.
constexpr double other_prior = 0.5;
// A target seems to be of one class if its probabilities have this part of the source's variance,
// unless standardising leaves under the second part of the unadapted model's mismatch.
constexpr double one_class_variance = 0.15;
constexpr double one_class_fit = 0.3;
// Guessing has half of the weight where the others' mismatch times their mean uncertainty is this.
constexpr double half_guessed = 0.13;

// A regressor's shift is a fault if its squared Mahalanobis length is this many times a source
// row's, and this many times what its size would give along the source's own directions. That
// length counts directions down to the second number's part of the variance.
constexpr double foreign_length = 3;
constexpr double faintest_direction = 1e-6;

// Novelty.
// In a target, the mean strangeness of a row's neighbours counts this many times its own.
constexpr double group_weight = 2;
// The target's spread of strangeness is brought to the source's by a factor of at least this.
constexpr double least_scale = 0.6;

}  // namespace tuning

using Levels = std::map<Index, std::vector<std::string>>;

// What a fit needs besides its rows.
struct Task {
  const Context& context;
  const PredictorOptions& options;
  const Levels& levels;
  const std::vector<std::string>& feature_names;
};

}  // namespace tcakit::prediction
