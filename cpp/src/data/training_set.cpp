#include "data/training_set.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/check.h"
#include "base/input.h"

namespace tcakit {
namespace {

void check_domain_count(Index count) {
  constexpr Index most = 1000;
  require(count >= 1 && count <= most, "sample_domain has ", count,
          " distinct values; it must name from 1 to ", most, " domains");
}

void check_length(const char* name, Index size, Index rows) {
  require(size == rows, name, " has ", size, " entries, but X has ", rows, " rows");
}

std::vector<std::int32_t> checked_codes(Span<std::int32_t> codes, Index rows, Index lowest,
                                        Index count, const char* name) {
  check_length(name, codes.size, rows);
  for (const std::int32_t code : codes) {
    require(code >= lowest && code < count, name, " holds ", code, "; codes run from ", lowest,
            " to ", count - 1);
  }
  return {codes.begin(), codes.end()};
}

// Numbers distinct values from 0, in increasing order.
class Numbering {
 public:
  explicit Numbering(const std::set<std::int32_t>& values)
      : values_(values.begin(), values.end()) {}

  Index count() const { return length(values_); }
  std::int32_t value(Index code) const { return values_[code]; }
  // How many of the values are less than this one.
  std::int32_t code(std::int32_t value) const {
    return static_cast<std::int32_t>(std::lower_bound(values_.begin(), values_.end(), value) -
                                     values_.begin());
  }

 private:
  std::vector<std::int32_t> values_;
};

}  // namespace

TrainingSet::TrainingSet(const Context& context, const Dataset& data)
    : context_(context), data_(data), whole_(true), rows_(data.X), weights_(data.weights) {
  check_layout(data.X, "X");
  require(data.X.rows > 1, "X has 1 sample; a fit needs 2 rows or more");
  keep_weighted_rows();
  read_domains();
  read_covariates(data.covariates.cols);
}

TrainingSet::TrainingSet(const Context& context, const Chunk& chunk, const ChunkShape& shape)
    : context_(context), whole_(false), rows_(chunk.X), weights_(chunk.weights) {
  const Index rows = chunk.X.rows;
  data_.X = chunk.X;
  data_.covariates = chunk.covariates;
  data_.class_names = shape.roles.class_names;
  check_domain_count(shape.domains);
  check_weights(weights_, rows);
  domains_ = {shape.domains, shape.roles.n_targets,
              checked_codes(chunk.domains, rows, 0, shape.domains, "domains")};
  read_covariates(shape.covariates);
  Labels& labels = labels_.emplace();
  labels.width = shape.labels;
  if (shape.labels > 0 && chunk.targets.rows > 0) {
    require(chunk.targets.rows == rows && chunk.targets.cols == shape.labels, "targets has shape (",
            chunk.targets.rows, ", ", chunk.targets.cols, "); it must be (", rows, ", ",
            shape.labels, ")");
    check_matrix(context, chunk.targets, "targets");
    labels.values = Rows(chunk.targets).to_dense(context);
    labels.codes.resize(rows);
    if (!chunk.classes.empty()) labels.codes = checked_codes(chunk.classes, rows, -1, 1, "classes");
  } else if (shape.labels > 0) {
    labels.codes = checked_codes(chunk.classes, rows, -1, shape.labels, "classes");
  }
}

void TrainingSet::keep_weighted_rows() {
  check_weights(weights_, data_.X.rows);
  if (std::find(weights_.begin(), weights_.end(), 0.0) == weights_.end()) return;
  for (Index i = 0; i < weights_.size; ++i) {
    if (weights_[i] == 0) continue;
    kept_.push_back(i);
    kept_weights_.push_back(weights_[i]);
  }
  require(!kept_.empty(), "sample_weight is zero on every row; some weights must be positive");
  require(kept_.size() > 1, "sample_weight leaves 1 sample; a fit needs 2 rows or more");
  weights_ = kept_weights_;
  rows_ = rows_.select(kept_);
}

void TrainingSet::read_domains() {
  domains_.codes.resize(rows_.count());
  if (data_.domains.empty()) return;
  check_length("sample_domain", data_.domains.size, data_.X.rows);
  const Numbering numbering({data_.domains.begin(), data_.domains.end()});
  check_domain_count(numbering.count());
  domains_.count = numbering.count();
  domains_.targets = numbering.code(0);
  std::vector<bool> weighted(domains_.count);
  for (Index i = 0; i < rows_.count(); ++i) {
    domains_.codes[i] = numbering.code(data_.domains[origin(i)]);
    weighted[domains_.codes[i]] = true;
  }
  for (Index d = 0; d < domains_.count; ++d) {
    if (weighted[d]) continue;
    const auto* first = std::find(data_.domains.begin(), data_.domains.end(), numbering.value(d));
    throw InvalidArgument(text("the domain of row ", first - data_.domains.begin(),
                               " has no weight: sample_weight is zero on all of its rows"));
  }
}

void TrainingSet::read_covariates(Index width) {
  const MatrixView& given = data_.covariates;
  covariates_.resize(0, width);
  if (width == 0 || data_.X.rows == 0) return;
  require(given.rows == data_.X.rows && given.cols == width, "covariates has shape (", given.rows,
          ", ", given.cols, "); it must be (", data_.X.rows, ", ", width,
          "), a row for each row of X");
  check_matrix(context_, given, "covariates");
  covariates_ = (kept_.empty() ? Rows(given) : Rows(given).select(kept_)).to_dense(context_);
  // The term ignores a common offset, but its sums would lose digits to that of a timestamp.
  if (whole_) covariates_.rowwise() -= covariates_.colwise().mean().eval();
}

bool TrainingSet::has_labels() const {
  return labels_ ? labels_->width > 0 : !data_.classes.empty() || data_.targets.rows > 0;
}

const Labels& TrainingSet::labels() {
  if (!labels_) labels_ = read_labels();
  require(labels_->width > 0, "n_labels=", labels_->width, " must be at least 1 for this method");
  return *labels_;
}

bool TrainingSet::is_labelled(Index row) const {
  return data_.labeled.empty() ? !domains_.is_target(row) : data_.labeled[origin(row)] != 0;
}

Labels TrainingSet::read_labels() const {
  if (!data_.labeled.empty()) check_length("labeled", data_.labeled.size, data_.X.rows);
  const bool real_targets = data_.targets.rows > 0;
  require(real_targets == data_.classes.empty(), "this method needs y: either classes or targets");
  check_length("y", real_targets ? data_.targets.rows : data_.classes.size, data_.X.rows);

  std::vector<Index> labelled;
  for (Index i = 0; i < rows_.count(); ++i) {
    if (is_labelled(i)) labelled.push_back(i);
  }
  require(!labelled.empty(), "no row is labelled: sample_domain marks every row as a target, or ",
          "labeled is false throughout", kept_.empty() ? "" : ", or their sample_weight is zero");
  Labels labels;
  labels.codes.assign(rows_.count(), -1);
  if (real_targets) {
    read_targets(labelled, labels);
    return labels;
  }
  std::set<std::int32_t> classes;
  for (const Index i : labelled) classes.insert(data_.classes[origin(i)]);
  const Numbering numbering(classes);
  labels.width = numbering.count();
  require(labels.width > 1, "y has only one class on the labelled rows; it needs two or more");
  const Index names = length(data_.class_names.names);
  require(names == 0 || names == labels.width, "class_names has ", names,
          " entries, but the labelled rows have ", labels.width, " classes");
  for (const Index i : labelled) labels.codes[i] = numbering.code(data_.classes[origin(i)]);
  return labels;
}

void TrainingSet::read_targets(const std::vector<Index>& labelled, Labels& labels) const {
  check_layout(data_.targets, "y");
  labels.width = data_.targets.cols;
  Mat known(length(labelled), labels.width);
  Vec shares(known.rows());
  for (Index k = 0; k < known.rows(); ++k) {
    Rows(data_.targets).read(origin(labelled[k]), known.row(k).data());
    require(known.row(k).allFinite(), "y is NaN or infinite on row ", origin(labelled[k]),
            ", which is labelled; leave it out with labeled=");
    shares(k) = weight_at(weights_, labelled[k]);
    labels.codes[labelled[k]] = 0;
  }
  shares /= shares.sum();
  labels.means.resize(labels.width);
  labels.deviations.resize(labels.width);
  for (Index j = 0; j < labels.width; ++j) {
    auto column = known.col(j).array();
    require(column.minCoeff() < column.maxCoeff(), "column ", j, " of y is constant (", column(0),
            ") on the labelled rows");
    labels.means(j) = shares.dot(known.col(j));
    column -= labels.means(j);
    labels.deviations(j) = (column * shares.array().sqrt()).matrix().stableNorm();
    column /= labels.deviations(j);
  }
  labels.values = Mat::Zero(rows_.count(), labels.width);
  labels.values(labelled, all) = known;
}

// While labels are read, the list of labelled rows and a second copy of real targets exist too.
double TrainingSet::bytes() const {
  const double label_bytes =
      labels_ ? 16 * real(rows_.count()) + 16 * real(labels_->values.size()) : 0;
  return 4 * real(rows_.count()) + 32 * real(length(kept_)) + 8 * real(covariates_.size()) +
         label_bytes;
}

}  // namespace tcakit
