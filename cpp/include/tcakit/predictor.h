#pragma once

// Classifiers and regressors for a target domain. docs/predictors.md gives the method.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tcakit/fit.h"

namespace tcakit {

// What is known of the way in which a target differs from the source.
enum class Shift : std::uint8_t {
  automatic,    // nothing: the rows decide, and doubt shows in the probabilities
  measurement,  // the same kinds of thing were measured differently, so the shift is removed
  population,   // the columns mean what they did, so only the classes' shares may change
};

struct PredictorOptions {
  // The rows on which the kernel is taken. Time and memory grow with its square.
  Index n_landmarks = 1000;
  // Whether to bring the columns to one scale. Unset: if that predicts held-out labels better.
  std::optional<bool> scale_columns;
  // Classifier: weigh each class by the inverse of its share, so that a rare one is not ignored.
  bool balanced = false;
  // Classifier: a further weight for each class, in the order of the classes' numbers.
  std::vector<double> class_weights;
  // Bytes of working memory. Unset: half of what the machine or container has free.
  std::optional<std::int64_t> max_memory;
  // Picks the landmarks and the sample of rows.
  std::uint64_t seed = 0;
  // Classifier: the targets' shares of the classes, if they are known. Otherwise they are
  // estimated, or are the source's.
  std::vector<double> class_shares{};
  bool estimate_shares = true;
  Shift shift = Shift::automatic;
};

// As for_each_option. The checks, the model file and the Python bindings all follow this list.
template <class Visit>
void for_each_predictor_option(const Visit& visit) {
  visit("n_landmarks", &PredictorOptions::n_landmarks, Range::count);
  visit("scale_columns", &PredictorOptions::scale_columns, Range::any);
  visit("balanced", &PredictorOptions::balanced, Range::any);
  visit("class_weights", &PredictorOptions::class_weights, Range::not_negative);
  visit("max_memory", &PredictorOptions::max_memory, Range::count);
  visit("seed", &PredictorOptions::seed, Range::any);
  visit("estimate_shares", &PredictorOptions::estimate_shares, Range::any);
  visit("class_shares", &PredictorOptions::class_shares, Range::not_negative);
  visit("shift", &PredictorOptions::shift, Range::any);
}

// What a model that predicts knows, beyond what every model does.
struct PredictorInfo {
  bool classifies = true;
  PredictorOptions options;  // as given
  bool scaled_columns = false;
  // The fit's domains in increasing order, so the targets come first.
  std::vector<std::int32_t> domains;
  ClassNames domain_names;                             // empty, or one for each
  std::map<Index, std::vector<std::string>> levels{};  // as in Dataset: those that the source had
  Index n_outputs = 0;                                 // classes, or real targets
  // In increasing order: the categories that explain the labels, and the other columns of which
  // the source held nothing.
  std::vector<Index> relied_on{}, empty_columns{};
};

// What may be known of a new domain, for Model::for_domain. A span is empty or has one entry a row.
struct NewDomain {
  // Positions in the model's class names, and −1 on unlabelled rows.
  Span<std::int32_t> classes{};
  // A regressor's labels, with NaN where there is none.
  MatrixView targets{};
  Span<double> weights{};
  // If the domain has further classes: the model's names and theirs, to which `classes` then
  // refers.
  ClassNames class_names{};
  // Unset: those of the model.
  std::optional<PredictorOptions> options{};
  // Unset: that of the options.
  std::optional<Shift> shift{};
  // A corrector's: the rows' covariates, or some standards as the reference and as the new domain
  // measured them, row for row.
  MatrixView covariates{}, on_reference{}, on_new{};
};

// Throws InvalidArgument, with the reason, if Model::for_domain cannot adapt this model.
TCAKIT_API void check_adaptable(const Model& model);

// The levels that some texts name: without padding or blanks, and in an order that case leaves
// alone.
TCAKIT_API std::vector<std::string> distinct_levels(const std::vector<std::string>& spellings);

// Each spelling's position among the levels. One that is no level itself may differ from just one
// in padding and letter case or, if it was read as a number, in leading zeros.
inline constexpr Index unknown_level = -1, blank_level = -2;
TCAKIT_API std::vector<Index> match_levels(const std::vector<std::string>& levels,
                                           const std::vector<std::string>& spellings,
                                           bool were_numbers = false);

// For a column that a model relies on: throws InvalidArgument if nearly no row has a known level.
// `places` is from match_levels, and `rows` counts each spelling's.
TCAKIT_API void check_known_levels(const std::string& column,
                                   const std::vector<std::string>& levels,
                                   const std::vector<std::string>& spellings,
                                   const std::vector<Index>& places,
                                   const std::vector<Index>& rows);

// Raw records as the X and the levels of a Dataset. A column that holds any text is a category.
struct CodedTable {
  Matrix X;
  std::map<Index, std::vector<std::string>> levels;
};
TCAKIT_API CodedTable to_table(const std::vector<RawRecord>& records);

// A model of Dataset::classes, whose X may have NaN for missing values. Model::predict gives its
// answers. With no target it is the source's own, which Model::for_domain adapts later.
TCAKIT_API Model fit_classifier(const Dataset& data, const PredictorOptions& options = {},
                                const Runtime& runtime = {});

// A model of Dataset::targets.
TCAKIT_API Model fit_regressor(const Dataset& data, const PredictorOptions& options = {},
                               const Runtime& runtime = {});

}  // namespace tcakit
