#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tcakit/export.h"
#include "tcakit/options.h"
#include "tcakit/runtime.h"
#include "tcakit/views.h"

namespace tcakit {

// One explanation of a target's shift, and its weight in a predictor's answer.
struct Hypothesis {
  std::string name;
  double weight = 0;
};

// What a fit used and reached.
struct Report {
  std::string route;  // dense, stored, tiled, low_rank, features, wide, sparse or nystrom
  std::string isa;    // baseline, avx2 or avx512
  int threads = 1;
  Index passes = 0;     // products with K, or sweeps that sum over the rows
  Index solves = 1;     // above 1 for JDA only
  double residual = 0;  // the worst component's, or its rounding error if that is larger
  bool converged = true;
  double stored_fraction = 0;  // of K's tiles
  // Nyström: tr(K − K̂) / tr(K), the share of the kernel that the landmarks miss.
  std::optional<double> approximation_error;
  std::vector<std::pair<std::string, double>> seconds;  // by phase
  std::vector<Warning> warnings;
  // The share of the true neighbours that an approximate search found, estimated on a sample.
  std::optional<double> neighbor_recall{};
  // How much a predictor was adapted to its target, from 0 for the source's own model to 1, and
  // why.
  std::optional<double> adaptation{};
  std::string adaptation_reason{};
  std::vector<Hypothesis> hypotheses{};  // a predictor's, with the unadapted model first
};

// What the user calls the classes. `kind` lets Python give back numbers as numbers, and dates as
// dates: its own, or NumPy's two types.
struct ClassNames {
  enum class Kind : std::uint8_t { text, integer, real, boolean, date, datetime64, timedelta64 };
  std::vector<std::string> names;
  Kind kind = Kind::text;
};

// LocalTCA's clusters, which it finds on a sample of the rows.
struct RowClusters {
  std::vector<Index> rows;  // their positions, in increasing order
  // For one row after another, its cluster in each of a few clusterings. It is −1 where the row's
  // domain does not share the cluster with another.
  std::vector<Index> labels;
};

// A predictor's answers, with a row for each row that it was given.
struct Prediction {
  // A regressor's values, or a classifier's logits, with a column for each target or class.
  Matrix values;
  // A classifier's only. A class is a position in Model::class_names.
  Matrix probabilities;
  std::vector<std::int32_t> classes;
};

// A raw value: a missing value, a number, or the level of a category. A boolean is the number 0
// or 1.
using RawValue = std::variant<std::monostate, double, std::string>;
using RawRecord = std::vector<RawValue>;  // with a cell for each column

struct CorrectorInfo;
struct PredictorInfo;
struct NewDomain;

// A fitted embedding or predictor. It never changes, so copies are cheap and threads may share one.
class TCAKIT_API Model {
 public:
  struct State;
  explicit Model(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  Matrix transform(const MatrixView& X, const Runtime& runtime = {}) const;
  void transform(const MatrixView& X, const OutputView& out, const Runtime& runtime = {}) const;

  // For a model from fit_classifier or fit_regressor, which has no embedding. `domains` gives each
  // row's domain by its number in the fit. Without it, the rows are the target's.
  Prediction predict(const MatrixView& X, Span<std::int32_t> domains = {},
                     const Runtime& runtime = {}) const;
  // How unlike the source each row is, from 0 to 1: the share of held-out source rows that are less
  // strange. `domains` is as for predict.
  std::vector<double> novelty(const MatrixView& X, Span<std::int32_t> domains = {},
                              const Runtime& runtime = {}) const;
  // For a model from fit_corrector: the rows in the reference's units. `domains` is as for predict,
  // and `covariates` has the columns of the fit's.
  Matrix correct(const MatrixView& X, Span<std::int32_t> domains = {},
                 const MatrixView& covariates = {}, const Runtime& runtime = {}) const;
  void correct(const MatrixView& X, const OutputView& out, Span<std::int32_t> domains,
               const MatrixView& covariates, const Runtime& runtime = {}) const;

  // A predictor or a corrector for the rows of one new domain, which in it is −1, and the source is
  // 1. For LocalTCA, a model whose transform puts that domain's rows among the fitted ones.
  Model for_domain(const MatrixView& X, const Runtime& runtime = {}) const;
  Model for_domain(const MatrixView& X, const NewDomain& known, const Runtime& runtime = {}) const;
  // Raw records as the rows that those take: NaN for a missing value, and for a category the
  // position of its level in PredictorInfo::levels, or −1 if the fit did not see it.
  Matrix encode(const std::vector<RawRecord>& records) const;
  // Each is null for any other kind of model.
  const PredictorInfo* predictor() const;
  const CorrectorInfo* corrector() const;

  Index n_features() const;
  Index n_components() const;
  const std::vector<double>& eigenvalues() const;  // descending
  // W: a row for each training row, or each feature (primal), or each landmark (Nyström).
  const Matrix& eigenvectors() const;
  const Options& options() const;  // as given
  const Kernel& kernel() const;    // as used: gamma is set if the kernel has one
  const std::vector<std::string>& feature_names() const;
  // The text of column labels that are no names, such as the wavelengths 400 and 402 of a frame.
  const std::vector<std::string>& column_labels() const;
  Model with_column_labels(std::vector<std::string> labels) const;
  const Report& report() const;
  const ClassNames& class_names() const;
  // If the fit allowed for class shares: a row for each target, in the order of the domains'
  // numbers, and a column for each class, or for each cluster of real targets.
  const Matrix& class_shares() const;
  const RowClusters& clusters() const;

  // A failed save leaves any older file at the path whole.
  void save(const std::string& path) const;
  static Model load(const std::string& path);
  std::string to_bytes() const;
  static Model from_bytes(std::string_view bytes);
  // Bytes cannot hold a kernel function, so save and to_bytes refuse a model that has one. These
  // two store all the rest, and take the function back.
  std::string to_bytes_without_function() const;
  static Model from_bytes(std::string_view bytes, const KernelFunction& function);

 private:
  friend const State& state_of(const Model& model) { return *model.state_; }
  std::shared_ptr<const State> state_;
};

}  // namespace tcakit
