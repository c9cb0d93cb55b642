#pragma once

// The survey of an exact fit in chunks: what the job's pivots leave of K on every row.

#include "chunks/sweeps.h"

namespace tcakit {

// k(rows, rows), for a distance or poly kernel.
Mat kernel_among(const Context& context, const Kernel& kernel, const Rows& rows);

struct Surveyed {
  // A row's `part` of the remainder is its weight times its diagonal entry. Its priority is that
  // over a uniform random number, so a row with a large part is sure to be offered.
  struct Offer {
    double priority, part, weight;
  };

  double weight = 0, trace = 0;  // Σ sᵢ, and Σ sᵢ k(xᵢ, xᵢ)
  double remainder = 0;          // the trace of K − K̂
  // At most `places` rows, with the highest priorities first.
  Index places = 0;
  std::vector<Offer> offers;
  Fetched offered;

  void fields(Message& message) { message(weight, trace, remainder, places, offers, offered); }
  void offer(const Context& context, const Rows& rows, const std::vector<Offer>& theirs);
  // K − K̂ among the offered rows, each times the root of the weight that it stands for.
  Mat sampled_remainder(const Context& context, const Job& job) const;
};

struct SurveyRemainder : Asking<Topic::remainder, Surveyed> {
  Job job;
  Index places;

  void fields(Message& message) { message(job, places); }
  Answer answer(const Context& context, const Part& part) const;
  static void join(Answer& total, const Answer& later);
};

}  // namespace tcakit
