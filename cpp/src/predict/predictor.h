#pragma once

#include <memory>
#include <vector>

#include "predict/source.h"
#include "tcakit/predictor.h"

namespace tcakit::prediction {

// A part of a row's scores: its values on a basis, as a frame reads it, times some weights.
struct Term {
  std::shared_ptr<const Basis> basis;
  std::shared_ptr<const Frame> frame;
  Mapping mapping;
};

// The scores of one domain's rows, which are an intercept plus some terms.
struct Head {
  RowVec intercept;
  std::vector<Term> terms;

  // Adds a head whose column c belongs in this one's column `columns[c]`.
  void add(const Head& other, const std::vector<Index>& columns);
  void scale(const RowVec& factors);
};

// A classifier is one part. A regressor has one for each set of outputs with the same labelled
// rows.
struct Part {
  Encoding encoding;
  std::vector<Head> heads;
  std::shared_ptr<const Source> source;  // Release 0.1.0 kept none.
};

// All that Model::predict and Model::for_domain need. A row's scores are the sum of its parts'.
struct Predictor {
  PredictorInfo info;
  std::vector<Part> parts;
  // For each domain, and last for target rows of no named domain.
  std::vector<Index> head_of;

  // `domains` is empty, or has each row's number as the fit was given it.
  Prediction predict(const Context& context, const Rows& rows, Span<std::int32_t> domains) const;
};

// `classes` is their number, if it is known yet.
void check_predictor_options(const PredictorOptions& options, std::optional<Index> classes = {});

// Refuses infinity, and a cell of a category that is not the position of a level, −1 or NaN.
void check_cells(const Context& context, const MatrixView& X, const Levels& levels);

}  // namespace tcakit::prediction
