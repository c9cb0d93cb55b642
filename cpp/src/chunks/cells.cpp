#include "chunks/cells.h"

#include <algorithm>

#include "base/check.h"
#include "methods/shift.h"

namespace tcakit {
namespace {

Index cell_count(Index domains, Index classes) { return 2 * domains * classes; }

TrainingSet set_of_cells(const Context& context, const ChunkShape& shape,
                         const ClassNames& class_names, Span<double> weights) {
  const Index half = weights.size / 2;
  std::vector<std::int32_t> domains;
  std::vector<std::int32_t> classes;
  for (Index cell = 0; cell < weights.size; ++cell) {
    domains.push_back(static_cast<std::int32_t>(cell % half / shape.n_labels));
    classes.push_back(cell < half ? static_cast<std::int32_t>(cell % shape.n_labels) : -1);
  }
  MatrixView no_features;
  no_features.rows = weights.size;
  return {context, Chunk{no_features, domains, classes, {}, weights}, shape, class_names};
}

// The indicator of each row's cell. Unlabelled rows go to the second half, if there is one.
TermPtr cell_indicators(TrainingSet& set, Index width) {
  const Labels& labels = set.labels();
  const auto entries = [&labels, &domains = set.domains()](Index row, std::vector<Entry>& out) {
    const Index first = domains.codes[row] * labels.width;
    const Index label = labels.codes[row];
    out.push_back({first + (label >= 0 ? label : domains.count * labels.width), 1});
  };
  return std::make_shared<ThinFactor>(
      ThinFactor::Definition{set.rows().count(), set.weights(), width, entries});
}

}  // namespace

Cells::Cells(const Context& context, const ChunkShape& shape, const ClassNames& class_names)
    : context_(context),
      weights_(cell_count(length(shape.roles), shape.n_labels), 1),
      set_(set_of_cells(context, shape, class_names, weights_)) {}

bool Cells::are_needed(const Options& options, const ChunkShape& shape) {
  const bool has_classes = shape.classifies && shape.n_labels > 0;
  if (options.method != Method::jda && !asks_for_shares(options)) {
    return has_classes &&
           judges_shares(options, {length(shape.roles), shape.roles, {}}, shape.n_labels);
  }
  require(has_classes, "in chunks, JDA and class_shares need classes, not real targets");
  return true;
}

Demand Cells::demand(const ChunkShape& shape) {
  return ThinFactor::demand(cell_count(length(shape.roles), shape.n_labels));
}

Sweep Cells::first_sweep(TrainingSet& chunk) {
  return {{cell_indicators(chunk, cell_count(chunk.domains().count, chunk.labels().width))}, true};
}

Sweep Cells::guessed_sweep(TrainingSet& unlabelled) {
  const Labels& guessed = unlabelled.labels();
  require(std::count(guessed.codes.begin(), guessed.codes.end(), -1) == 0,
          "the classifier must give every row a class");
  return {{cell_indicators(unlabelled, unlabelled.domains().count * guessed.width)}, false};
}

void Cells::take_first(FeatureSums total) {
  scatter_ = std::move(total);
  means_.resize(length(weights_), scatter_.totals.size());
  take(scatter_.moments.at(0), 0);
  scatter_.moments.clear();
}

void Cells::take(const Moment& moment, Index first) {
  for (Index k = 0; k < moment.totals.size(); ++k) {
    const double weight = moment.totals(k);
    weights_[first + k] = weight;
    means_.row(first + k) = moment.values.row(k) / (weight > 0 ? weight : 1);
  }
}

std::vector<std::int32_t> Cells::classes() const {
  const Index width = length(weights_) / cell_count(set_.domains().count, 1);
  std::vector<std::int32_t> classes(weights_.size());
  for (Index cell = 0; cell < length(classes); ++cell) {
    classes[cell] = static_cast<std::int32_t>(cell % width);
  }
  return classes;
}

FeatureSums Cells::sums(const FeatureMap& map, const Sweep& sweep) const {
  FeatureSums sums = sweep.with_scatter ? scatter_ : FeatureSums(map.width(), {});
  for (const TermPtr& term : sweep.terms) {
    Moment& moment = sums.moments.emplace_back(term->zero_moment(map.width()));
    term->add_rows(context_, {map, set_.rows(), 0, means_}, moment);
  }
  return sums;
}

}  // namespace tcakit
