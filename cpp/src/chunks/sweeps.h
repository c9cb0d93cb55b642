#pragma once

#include "methods/nearest_class.h"
#include "model/driver.h"
#include "population/strata.h"

namespace tcakit {

// JDA and class shares in a chunked fit. Their terms treat alike all rows that have one domain and
// one class, known or pseudo-labelled. Such rows are a cell. The chunks sum each cell's features,
// and the method then runs on a set that has one row for each cell, with its total weight and mean
// features.

class ClassCells {
 public:
  // Until sums are taken, each cell has weight 1. The context must outlive the cells.
  ClassCells(const Context& context, const ChunkShape& shape, const ClassNames& class_names);

  // Whether the method may tell the classes' means apart. It refuses one that must, but cannot.
  static bool are_needed(const Options& options, const ChunkShape& shape);
  static Demand demand(const ChunkShape& shape);
  // What a chunk sums first. Its unlabelled rows count as pseudo-labelled as of class 0.
  static Sweep first_sweep(TrainingSet& chunk);
  // What it sums for each round of pseudo-labels, which are then its classes.
  static Sweep pseudo_labelled_sweep(TrainingSet& unlabelled);

  void take_first(const FeatureSums& total) { take(total.moments.at(0), 0); }
  // Gives the pseudo-labelled cells new weights and means, in place, so terms on the set follow
  // them.
  void take_pseudo_labelled(const FeatureSums& total) {
    take(total.moments.at(0), length(weights_) / 2);
  }

  TrainingSet& set() { return set_; }
  // Known or pseudo-labelled, for each cell.
  std::vector<std::int32_t> classes() const;
  // What a sweep over all the chunks' rows would give for its terms.
  std::vector<Moment> moments(const FeatureMap& map, const Sweep& sweep) const;

 private:
  // The cells from `first` on take this moment of their features.
  void take(const Moment& moment, Index first);

  const Context& context_;
  // The labelled cells come first. In each half, they run through the classes of each domain.
  std::vector<double> weights_;
  TrainingSet set_;
  Mat means_;
};

// The questions of an embedding's fit, each of which is a sweep over the chunks' rows.

// What the fit and each chunk make their features from.
struct FeatureSpec {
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
  FeatureSpec spec;
  ThinDirections thin{};  // with no weights for the whole sum

  void fields(Message& message) { message(spec, thin); }
  Answer answer(const Context& context, const HeldChunk& part) const;
};

// JDA: the sums of the unlabelled rows, in the cells of the classes that the latest model gives
// them.
struct SumPseudoLabelled : Asking<Topic::pseudo_labelled_features, FeatureSums> {
  FeatureSpec spec;
  std::string latest;
  // The embedding of some labelled rows, and of the trial rows with the class −1. They are empty
  // where the host has its own classifier.
  Mat references;
  std::vector<std::int32_t> classes;

  void fields(Message& message) { message(spec, latest, references, classes); }
  NearestClass nearest_class(const Context& context) const;
  Answer answer(const Context& context, const HeldChunk& part) const;
};

// What decides the signs of the latest model's components.
struct SumPowers : Asking<Topic::powers, Mat> {
  FeatureSpec spec;
  std::string latest;

  void fields(Message& message) { message(spec, latest); }
  Answer answer(const Context& context, const HeldChunk& part) const;
};

// The rows that an embedding's fit takes from the chunks: those that it would draw in memory.

struct Drawn {
  Picked picked;
  Rows rows{MatrixView()};

  std::vector<double> weights() const {
    std::vector<double> found;
    found.reserve(picked.examples.size());
    for (const Picked::Example& example : picked.examples) found.push_back(example.weight);
    return found;
  }
};

// Rows of the chunks, which the population holds.
struct Samples {
  Drawn landmarks, for_gamma, references, for_clusters, for_scatter;
  Index rows_with_weight = 0;
};

// X is read once for all the samples.
Samples draw_samples(Population& population, const Options& options, bool has_landmarks);

}  // namespace tcakit
