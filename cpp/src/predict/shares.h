#pragma once

// Probabilities, and how common each class is in a target.

#include "predict/source.h"

namespace tcakit::prediction {

// Turns each row of logits into probabilities.
void take_softmax(MatRef logits);

// Sets the source's sharpness and biases, for the likeliest labels given their held-out scores.
void calibrate(const Context& context, const Mat& scores, const Mat& indicators, const Vec& weights,
               Source& source);

// The shares that make some rows likeliest, by expectation-maximisation (Saerens, Latinne and
// Decaestecker, 2002). The logits are for equally common classes. The steps start from the shares
// `before`, and stay near them where the rows say little.
RowVec likeliest_shares(const Job& job, const Mat& logits, const Vec& weights,
                        const RowVec& before);

// The squared distance from a target's mean to the nearest mixture of the source's class means.
double unexplained_shift(const Context& context, const Mat& class_means, const RowVec& mean);

// From 0 to 1. Any shift moves an estimate, as does chance, so a change of shares is believed only
// if it is large beside both.
double belief_in(const RowVec& estimate, const RowVec& before, double shift, double rows,
                 const Tuning& tuning);

// The number of equally common classes that would have the same entropy.
double effective_classes(const RowVec& shares);

// The factor of at most 1 on the logits that brings the mean top probability down to `confidence`.
double softening(const Context& context, const Mat& logits, const Vec& weights, double confidence);

// The mean top probability.
double confidence_of(Mat logits, const Vec& weights);

}  // namespace tcakit::prediction
