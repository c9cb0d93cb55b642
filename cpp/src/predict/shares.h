#pragma once

// Probabilities, and how common each class is in a target.

#include "predict/source.h"

namespace tcakit::prediction {

// Each row of logits as probabilities.
Mat softmax(Mat logits);
// A class of no weight or no share is never predicted, yet its logit stays finite.
RowVec log_of(const RowVec& values);
// The place of each row's largest value.
std::vector<Index> winners_of(const ConstMatRef& values);

// Sets the source's sharpness and biases, for the likeliest labels given their held-out scores.
void calibrate(const Job& job, const Mat& scores, const Mat& indicators, const Vec& weights,
               Source& source);

// The shares that make some rows likeliest, by expectation-maximisation (Saerens, Latinne and
// Decaestecker, 2002). The logits are for equally common classes. The steps start from the shares
// `before`, and stay near them where the rows say little.
RowVec likeliest_shares(const Job& job, const Mat& logits, const Vec& weights,
                        const RowVec& before);

}  // namespace tcakit::prediction
