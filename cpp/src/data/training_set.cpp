#include "data/training_set.h"

#include "base/input.h"
#include "base/random.h"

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
  const std::vector<std::int32_t>& values() const { return values_; }
  // How many of the values are less than this one.
  std::int32_t code(std::int32_t value) const {
    return static_cast<std::int32_t>(std::lower_bound(values_.begin(), values_.end(), value) -
                                     values_.begin());
  }

 private:
  std::vector<std::int32_t> values_;
};

void take_z_scores(Labels& labels) {
  for (Index j = 0; j < length(labels.summaries); ++j) {
    const Summary& summary = labels.summaries[j];
    labels.values.col(j) = (labels.values.col(j).array() - summary.mean) / summary.deviation;
  }
}

}  // namespace

void Summary::join(const Summary& other) {
  if (other.weight == 0) return;
  weight += other.weight;
  const double share = other.weight / weight;
  const double difference = other.mean - mean;
  mean += share * difference;
  deviation = std::hypot(std::sqrt(1 - share) * deviation, std::sqrt(share) * other.deviation,
                         std::sqrt(share * (1 - share)) * difference);
  lowest = std::min(lowest, other.lowest);
  highest = std::max(highest, other.highest);
  rows += other.rows;
}

std::vector<Summary> summarise(const Mat& values, Span<double> weights, Index first) {
  std::vector<Summary> summaries(values.cols());
  Vec known(values.rows());
  Vec shares(values.rows());
  for (Index j = 0; j < values.cols(); ++j) {
    Summary& summary = summaries[j];
    Index count = 0;
    for (Index i = 0; i < values.rows(); ++i) {
      if (std::isnan(values(i, j)) || weight_at(weights, i) == 0) continue;
      known(count) = values(i, j);
      shares(count++) = weight_at(weights, i);
      summary.rows += Random(first + i).next();
    }
    if (count == 0) continue;
    const auto column = known.head(count).array();
    summary.weight = shares.head(count).sum();
    const auto share = shares.head(count).array() / summary.weight;
    summary.mean = (share * column).sum();
    summary.deviation = ((column - summary.mean) * share.sqrt()).matrix().stableNorm();
    summary.lowest = column.minCoeff();
    summary.highest = column.maxCoeff();
  }
  return summaries;
}

std::vector<std::uint8_t> roles_of(const std::vector<std::int32_t>& numbers,
                                   const std::vector<std::int32_t>& target_domains) {
  std::vector<std::uint8_t> roles;
  roles.reserve(numbers.size());
  for (const std::int32_t number : numbers) {
    const bool listed = std::count(target_domains.begin(), target_domains.end(), number) > 0;
    roles.push_back(number < 0 || listed ? 1 : 0);
  }
  return roles;
}

void check_class_count(Index classes) {
  require(classes > 1, "y has only one class on the labelled rows; it needs two or more");
}

void check_targets(const std::vector<Summary>& targets) {
  for (Index j = 0; j < length(targets); ++j) {
    require(targets[j].weight > 0, "column ", j, " of y has no label");
    require(targets[j].lowest < targets[j].highest, "column ", j, " of y is constant (",
            targets[j].lowest, ") on the labelled rows");
  }
}

TrainingSet::TrainingSet(const Context& context, const Dataset& data)
    : context_(context), data_(data), whole_(true), rows_(data.X), weights_(data.weights) {
  check_layout(data.X, "X");
  require(data.X.rows > 1, "X has 1 sample; a fit needs 2 rows or more");
  keep_weighted_rows();
  read_domains();
  read_covariates(data.covariates.cols);
  standardise_covariates(summarise(covariates_, weights_));
}

TrainingSet::TrainingSet(const Context& context, const Chunk& chunk, const ChunkShape& shape,
                         const ClassNames& class_names)
    : context_(context), whole_(false), rows_(chunk.X), weights_(chunk.weights) {
  const Index rows = chunk.X.rows;
  data_.X = chunk.X;
  data_.targets = chunk.targets;
  data_.covariates = chunk.covariates;
  data_.class_names = class_names;
  const Index count = length(shape.roles);
  check_domain_count(count);
  check_weights(weights_, rows);
  domains_ = {count, shape.roles, checked_codes(chunk.domains, rows, 0, count, "domains")};
  read_covariates(shape.n_covariates);
  standardise_covariates(shape.covariates);
  Labels& labels = labels_.emplace();
  labels.width = shape.n_labels;
  labels.codes.assign(rows, -1);
  if (shape.n_labels == 0 || rows == 0) return;
  labels.codes =
      checked_codes(chunk.classes, rows, -1, shape.classifies ? shape.n_labels : 1, "classes");
  if (shape.classifies) return;
  require(chunk.targets.rows == rows && chunk.targets.cols == shape.n_labels, "targets has shape (",
          chunk.targets.rows, ", ", chunk.targets.cols, "); it must be (", rows, ", ",
          shape.n_labels, ")");
  labels.values = read_targets(labels.codes);
  labels.summaries = shape.targets;
  take_z_scores(labels);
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
  domains_.roles = roles_of(numbering.values(), data_.target_domains);
  std::vector<bool> weighted(domains_.count);
  for (Index i = 0; i < rows_.count(); ++i) {
    domains_.codes[i] = numbering.code(data_.domains[origin(i)]);
    weighted[domains_.codes[i]] = true;
  }
  for (Index d = 0; d < domains_.count; ++d) {
    if (weighted[d]) continue;
    const auto* first =
        std::find(data_.domains.begin(), data_.domains.end(), numbering.values()[d]);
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
}

// The term ignores a common offset, but its sums would lose digits to that of a timestamp.
void TrainingSet::standardise_covariates(const std::vector<Summary>& summaries) {
  for (Index j = 0; j < length(summaries); ++j) {
    const double range = summaries[j].highest - summaries[j].lowest;
    covariates_.col(j) =
        (covariates_.col(j).array() - summaries[j].mean) * (range > 0 ? 1 / range : 0);
  }
}

bool TrainingSet::has_labels() const {
  return labels_ ? labels_->width > 0 : !data_.classes.empty() || data_.targets.rows > 0;
}

const Labels& TrainingSet::labels() {
  if (!labels_) labels_ = read_labels();
  require(labels_->width > 0, "n_labels=", labels_->width, " must be at least 1 for this method");
  return *labels_;
}

bool TrainingSet::sources_vary() const {
  const bool has_values = data_.targets.rows > 0;
  if (!has_labels() || (has_values && !whole_)) return false;
  if (!labels_) check_label_lengths();
  if (has_values) check_layout(data_.targets, "y");
  RowVec label(has_values ? data_.targets.cols : 1);
  RowVec lowest = RowVec::Constant(label.size(), HUGE_VAL), highest = -lowest;
  for (Index i = 0; i < rows_.count(); ++i) {
    if (domains_.is_target(i) || weight_at(weights_, i) == 0) continue;
    if (labels_ ? labels_->codes[i] < 0 : !is_labelled(i)) continue;
    if (has_values) {
      Rows(data_.targets).read(origin(i), label.data());
    } else {
      label(0) = labels_ ? labels_->codes[i] : data_.classes[origin(i)];
    }
    lowest = (label.array() < lowest.array()).select(label, lowest);
    highest = (label.array() > highest.array()).select(label, highest);
  }
  return (lowest.array() < highest.array()).all();
}

bool TrainingSet::is_labelled(Index row) const {
  return data_.labeled.empty() ? !domains_.is_target(row) : data_.labeled[origin(row)] != 0;
}

void TrainingSet::check_label_lengths() const {
  if (!data_.labeled.empty()) check_length("labeled", data_.labeled.size, data_.X.rows);
  const bool real_targets = data_.targets.rows > 0;
  require(real_targets == data_.classes.empty(), "this method needs y: either classes or targets");
  check_length("y", real_targets ? data_.targets.rows : data_.classes.size, data_.X.rows);
}

Labels TrainingSet::read_labels() const {
  check_label_lengths();
  std::vector<Index> labelled;
  for (Index i = 0; i < rows_.count(); ++i) {
    if (is_labelled(i)) labelled.push_back(i);
  }
  require(!labelled.empty(), "no row is labelled: sample_domain marks every row as a target, or ",
          "labeled is false throughout", kept_.empty() ? "" : ", or their sample_weight is zero");
  Labels labels;
  labels.codes.assign(rows_.count(), -1);
  if (data_.targets.rows > 0) {
    for (const Index i : labelled) labels.codes[i] = 0;
    labels.width = data_.targets.cols;
    labels.values = read_targets(labels.codes);
    labels.summaries = summarise(labels.values, weights_);
    check_targets(labels.summaries);
    take_z_scores(labels);
    return labels;
  }
  std::set<std::int32_t> classes;
  for (const Index i : labelled) classes.insert(data_.classes[origin(i)]);
  const Numbering numbering(classes);
  labels.width = numbering.count();
  check_class_count(labels.width);
  const Index names = length(data_.class_names.names);
  require(names == 0 || names == labels.width, "class_names has ", names,
          " entries, but the labelled rows have ", labels.width, " classes");
  for (const Index i : labelled) labels.codes[i] = numbering.code(data_.classes[origin(i)]);
  return labels;
}

Mat TrainingSet::read_targets(const std::vector<std::int32_t>& codes) const {
  check_layout(data_.targets, "y");
  const Rows targets(data_.targets);
  Mat values = Mat::Constant(rows_.count(), targets.cols(), NAN);
  for (Index i = 0; i < values.rows(); ++i) {
    if (codes[i] < 0) continue;
    targets.read(origin(i), values.row(i).data());
    const auto row = values.row(i).array();
    require(!row.isNaN().all() && !row.isInf().any(), "y is NaN or infinite on row ", origin(i),
            ", which is labelled; leave it out with labeled=");
  }
  return values;
}

// While labels are read, the list of labelled rows and a second copy of real targets exist too.
double TrainingSet::bytes() const {
  const double label_bytes =
      labels_ ? 16 * real(rows_.count()) + 16 * real(labels_->values.size()) : 0;
  return 4 * real(rows_.count()) + 32 * real(length(kept_)) + 8 * real(covariates_.size()) +
         label_bytes;
}

}  // namespace tcakit
