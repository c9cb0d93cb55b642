#include "population/population.h"

namespace tcakit {

Shape shape_of(TrainingSet& set) {
  const bool labelled = set.has_labels();
  return {set.rows().cols(), set.domains().count, set.domains().targets(),
          labelled ? set.labels().width : 0, !labelled || !set.labels().real()};
}

Portion::Portion(TrainingSet& set, Span<double> totals) : Shape(shape_of(set)) {
  std::vector<Index> places;
  for (Index i = 0; i < set.rows().count(); ++i) {
    if (weight_at(totals, i) > 0) places.push_back(i);
  }
  weights.resize(length(places));
  domains.resize(places.size());
  labels.assign(places.size(), -1);
  for (Index k = 0; k < length(places); ++k) {
    weights(k) = weight_at(totals, places[k]);
    domains[k] = set.domains().codes[places[k]];
    if (width > 0) labels[k] = set.labels().codes[places[k]];
  }
  if (!classifies) values = set.labels().values(places, all);
  if (!set.kept().empty()) {
    for (Index& place : places) place = set.kept()[place];
  }
  if (set.data().covariates.cols > 0) covariates = Rows(set.data().covariates).select_owned(places);
  rows = Rows(set.data().X).select_owned(std::move(places));
}

void Portion::keep_outputs(const std::vector<Index>& outputs) {
  if (outputs.empty()) return;
  width = length(outputs);
  values = values(all, outputs).eval();
  for (Index i = 0; i < count(); ++i) {
    if (!values.row(i).hasNaN()) continue;
    labels[i] = -1;
    values.row(i).setZero();
  }
}

Mat Portion::responses(const std::vector<Index>& members) const {
  if (!classifies) return values(members, all);
  Mat indicators = Mat::Zero(length(members), width);
  for (Index k = 0; k < length(members); ++k) indicators(k, labels[members[k]]) = 1;
  return indicators;
}

std::vector<Summary> SummariseColumns::answer(const Context& /*context*/, const HeldChunk& part) {
  TrainingSet& set = part.set;
  const Mat none;
  Answer summaries =
      summarise(part.shape.classifies ? none : set.labels().values, set.weights(), part.first);
  for (const Summary& one : summarise(set.covariates(), set.weights())) summaries.push_back(one);
  return summaries;
}

void SummariseColumns::join(Answer& total, const Answer& later) {
  for (Index j = 0; j < length(total); ++j) total[j].join(later.at(j));
}

void Fetched::append(const Context& context, const Rows& rows) {
  std::vector<Entry> entries;
  for (Index i = 0; i < rows.count(); ++i, ++values.rows) {
    context.poll();
    rows.read(i, entries);
    append_row(values, entries);
  }
  values.cols = rows.cols();
}

Fetched FetchRows::answer(const Context& context, const Portion& portion) const {
  Fetched found{{}, portion.rows.sparse(), portion.rows.single_precision()};
  for (const Index number : numbers) {
    if (number < portion.first || number >= portion.first + portion.count()) continue;
    found.append(context, portion.rows.slice(number - portion.first, 1));
  }
  return found;
}

void FetchRows::join(Fetched& total, const Fetched& later) {
  if (later.values.rows > 0) total.append(Context(Runtime{}), Rows(later.values));
  total.sparse = total.sparse || later.sparse;
  total.single_precision = total.single_precision && later.single_precision;
}

Population::Population(const Context& context, const ChunkedDataset& data, Missing missing)
    : context_(context), chunks_(data.ask) {
  const std::vector<std::int32_t>& domains = data.domains;
  require(data.ask != nullptr, "ChunkedDataset::ask is not set");
  require(data.n_features > 0, "n_features=", data.n_features, " must be at least 1");
  require(!domains.empty() && std::adjacent_find(domains.begin(), domains.end(),
                                                 std::greater_equal<>()) == domains.end(),
          "domains must list each domain's number once, in increasing order");
  require(std::min(data.n_outputs, data.n_covariates) >= 0,
          "n_outputs and n_covariates must not be negative");
  const bool classifies = data.n_outputs == 0;
  const Index width = classifies ? length(data.class_names.names) : data.n_outputs;
  if (classifies && width > 0) check_class_count(width);
  ChunkShape& shape = chunk_shape_;
  shape = {roles_of(domains, data.target_domains), data.n_features, width, data.n_covariates,
           classifies};
  shape_ = {data.n_features, length(domains), std::count(shape.roles.begin(), shape.roles.end(), 1),
            width, classifies};
  shape.allows_missing = missing == Missing::allowed;
  if (data.n_outputs + data.n_covariates == 0) return;
  const std::vector<Summary> columns = ask_chunks(SummariseColumns());
  require(length(columns) == data.n_outputs + data.n_covariates,
          "the answer is another question's");
  shape.targets.assign(columns.begin(), columns.begin() + data.n_outputs);
  shape.covariates.assign(columns.begin() + data.n_outputs, columns.end());
}

Population Population::with_outputs(const std::vector<Index>& outputs) const {
  Population narrowed = *this;
  if (outputs.empty()) return narrowed;
  narrowed.shape_.width = length(outputs);
  narrowed.outputs_ = outputs;
  if (narrowed.local_) narrowed.local_->keep_outputs(outputs);
  return narrowed;
}

void Population::scale_targets(const RowVec& means, const RowVec& deviations) {
  if (local_) {
    local_->values = (local_->values.rowwise() - means).array().rowwise() / deviations.array();
    return;
  }
  for (Index k = 0; k < means.size(); ++k) {
    chunk_shape_.targets[outputs_[k]].mean = means(k);
    chunk_shape_.targets[outputs_[k]].deviation = deviations(k);
  }
}

Rows Population::fetch(const std::vector<Index>& numbers) {
  if (local_) return local_->rows.select_owned(numbers);
  std::vector<Index> sorted = numbers;
  std::sort(sorted.begin(), sorted.end());
  fetched_ = ask(FetchRows{{}, sorted});
  require(fetched_.values.rows == length(numbers), "the chunks' rows changed during the fit");
  std::vector<Index> places;
  places.reserve(numbers.size());
  for (const Index number : numbers) {
    places.push_back(std::lower_bound(sorted.begin(), sorted.end(), number) - sorted.begin());
  }
  return Rows(fetched_.values).select_owned(std::move(places));
}

std::string release_name() { return TCAKIT_VERSION; }

}  // namespace tcakit
