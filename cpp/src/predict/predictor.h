#pragma once

#include "predict/source.h"

namespace tcakit::prediction {

// A part of a row's scores: its values on a basis, as a scaling reads it, times some weights.
struct Expansion {
  std::shared_ptr<const KernelBasis> basis;
  std::shared_ptr<const ColumnScaling> scaling;
  Mapping mapping;
};

// The scores of one domain's rows, which are an intercept plus some terms.
struct Head {
  RowVec intercept;
  std::vector<Expansion> terms;
  // A classifier's answer may be a mixture. The scores then have the logits of each hypothesis in
  // turn, from the unadapted model's on, and these are the weights of their probabilities.
  RowVec mixture{};
  // Unless it is empty, this is added to the logarithms of a classifier's probabilities.
  RowVec log_class_weights{};

  // Adds a head whose column c belongs in this one's column `columns[c]`.
  void add(const Head& other, const std::vector<Index>& columns);
  void scale(const RowVec& factors);
  Mat scores(const Context& context, const Encoding& encoding, const Rows& rows) const;
};

// One scaling in which a domain's rows are compared with the source's landmarks. A landmark's reach
// is its distance from the domain's nearest rows.
struct Reachability {
  std::shared_ptr<const ColumnScaling> scaling;
  Vec reaches;
};

// What tells how strange a domain's rows are. Its heads have one column, or no terms.
struct NoveltyDetector {
  std::vector<Reachability> reachabilities;
  Head groups;         // what the rows around a row add to its own strangeness
  Head unknown_class;  // from 0 to 1 once it is clipped: how surely a row is in a group of no known
                       // class
  double scale = 1;    // of the strangeness, before it is compared with the source's
  Constants constants{};
  // An unknown class gets these logits, unless they are all equal. Where it is certain, a row's own
  // keep this part of their size, which the files of release 0.2.0 do not state.
  RowVec priors{};
  double kept_if_unknown = 0.1;
};

// A classifier is one part. A regressor has one for each set of outputs with the same labelled
// rows.
struct OutputGroup {
  Encoding encoding;
  std::vector<Head> heads;
  // Release 0.1.0 kept no source, and no detector for each head.
  std::shared_ptr<const Source> source;
  std::vector<NoveltyDetector> detectors{};
};

// All that Model::predict and Model::for_domain need. A row's scores are the sum of its parts'.
struct Predictor {
  PredictorInfo info;
  std::vector<OutputGroup> parts;
  // For each domain, and last for target rows of no named domain.
  std::vector<Index> head_of;

  // `domains` is empty, or has each row's number as the fit was given it.
  Prediction predict(const Context& context, const Rows& rows, Span<std::int32_t> domains) const;
  std::vector<double> novelty(const Context& context, const Rows& rows,
                              Span<std::int32_t> domains) const;
};

// `classes` is their number, if it is known yet.
void check_predictor_options(const PredictorOptions& options, std::optional<Index> classes = {});

// Refuses a cell of a category that is not the position of a level, −1 or NaN.
void check_cells(const Context& context, const MatrixView& X, const Levels& levels);

}  // namespace tcakit::prediction
