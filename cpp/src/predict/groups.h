#pragma once

#include <cstdint>
#include <vector>

#include "data/shares.h"
#include "population/strata.h"

namespace tcakit::prediction {

// The reference examples show what the labels look like before any shift. They are the labelled
// source rows, and the labelled target rows of any class that the sources lack. Each has a group:
// its class, or its cluster of real targets.
struct Grouping {
  std::vector<std::uint8_t> in_source;  // for each label
  Mat centres;                          // of the clusters, if there are any
  Index count = 1;

  void fields(Message& message) { message(in_source, centres, count); }

  bool is_reference(bool is_target, std::int32_t label) const {
    return label >= 0 && !(is_target && in_source[label] != 0);
  }
  // −1 for an example that is no reference.
  std::int32_t group_of(const Portion& portion, Index i) const;

  // Makes the groups clusters of the reference examples' real targets, or of very many of them.
  // `sampled` has the numbers of the fit's sample, in increasing order.
  void cluster(const Context& context, const Population& population, std::vector<Stratum> strata,
               const std::vector<Index>& sampled, std::uint64_t seed);
};

// The groups' weights, with a row for each domain.
struct WeighGroups : Asking<Topic::groups, Mat, false> {
  Grouping grouping;

  void fields(Message& message) { message(grouping); }
  Answer answer(const Context& context, const Portion& portion) const;
};

}  // namespace tcakit::prediction
