#pragma once

// The questions of an embedding's fit, each of which is a sweep over the chunks' rows.

#include "methods/nearest_class.h"
#include "model/signs.h"
#include "population/population.h"
#include "space/summed_space.h"

namespace tcakit {

// What the fit and each chunk make their features from.
struct Job {
  Options options;  // with gamma set
  Fetched landmarks;
  SummedPlan plan{};
  bool in_cells = false;
  // As in FeatureMap::adopt_pivots. The fit decides these once, because another processor could
  // break a tie otherwise, and its sums would then be of other features.
  std::vector<Index> pivots{};
  bool whitens = false;

  void fields(Message& message) { message(options, landmarks, plan, in_cells, pivots, whitens); }
  // Sets those two for a Nyström fit, and gives its map.
  FeatureMap factor_landmarks(const Context& context);
  FeatureMap feature_map(const Context& context, const KernelFunction& function) const;
  // The signs of a mapping's components, by the leading landmarks.
  SignRule sign_rule(const Context& context, const Mapping& mapping) const;
};

// The sums of the first solve, or of the cells.
struct SumFeatures : Asking<Topic::features, FeatureSums> {
  Job job;

  void fields(Message& message) { message(job); }
  Answer answer(const Context& context, const Part& part) const;
};

// JDA: the sums of the unlabelled rows, in the cells of the classes that a draft gives them.
struct SumGuessed : Asking<Topic::guessed_features, FeatureSums> {
  Job job;
  std::string draft;
  // The embedding of some labelled rows, and of the trial rows with the class −1. They are empty
  // where the host has its own classifier.
  Mat references;
  std::vector<std::int32_t> classes;

  void fields(Message& message) { message(job, draft, references, classes); }
  NearestClass nearest_class(const Context& context) const;
  Answer answer(const Context& context, const Part& part) const;
};

// What decides the signs of a draft's components.
struct SumPowers : Asking<Topic::powers, Mat> {
  Job job;
  std::string draft;

  void fields(Message& message) { message(job, draft); }
  Answer answer(const Context& context, const Part& part) const;
};

}  // namespace tcakit
