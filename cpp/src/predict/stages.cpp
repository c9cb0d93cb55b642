#include "predict/stages.h"

#include "predict/target.h"

namespace tcakit::prediction {
namespace {

// The logit of a class that a head knows nothing of. It is never predicted, yet stays finite.
constexpr double never = -700;

template <class Test>
std::vector<Stratum> strata_where(const std::vector<Stratum>& strata, const Test& passes) {
  std::vector<Stratum> kept;
  std::copy_if(strata.begin(), strata.end(), std::back_inserter(kept), passes);
  return kept;
}

// The labelled rows of the sources or, if those are too few to learn from, of all domains.
std::vector<Stratum> source_strata(const std::vector<Stratum>& strata, const Shape& shape) {
  const auto labelled = strata_where(strata, [](const Stratum& one) { return one.label >= 0; });
  const auto own =
      strata_where(labelled, [&](const Stratum& one) { return one.domain >= shape.n_targets; });
  std::set<Index> classes;
  Index count = 0;
  for (const Stratum& stratum : own) {
    classes.insert(stratum.label);
    count += stratum.count;
  }
  return (shape.classifies ? length(classes) : count) > 1 ? own : labelled;
}

// Outputs that are labelled on the same rows go together, so that each uses all its labels.
std::vector<std::vector<Index>> output_sets(const std::vector<Index>& outputs,
                                            const std::vector<Summary>& targets) {
  if (targets.empty()) return {{}};
  std::map<std::uint64_t, std::vector<Index>> by_rows;
  for (const Index j : outputs) by_rows[targets[j].rows].push_back(j);
  std::vector<std::vector<Index>> sets;
  sets.reserve(by_rows.size());
  for (auto& [rows, set] : by_rows) sets.push_back(std::move(set));
  return sets;
}

std::vector<Index> places_in(const Source& source, std::vector<Index> outputs) {
  for (Index& j : outputs) {
    j = std::find(source.outputs.begin(), source.outputs.end(), j) - source.outputs.begin();
  }
  return outputs;
}

// Gathers the heads of a predictor. A part's first is the source's, and the targets' follow.
class PredictorBuilder {
 public:
  PredictorBuilder(const Context& context, Description description, const FitData& fit_data)
      : description_(std::move(description)),
        task_{context, description_.info.options, description_.info.levels,
              description_.feature_names},
        budget_(task_.options.max_memory),
        held_bytes_(fit_data.held_bytes),
        targets_(fit_data.population.shape().n_targets),
        width_(description_.info.n_outputs) {
    check_predictor_options(task_.options, description_.info.classifies ? width_ : 0);
    if (description_.info.classifies) shares_ = Mat::Zero(std::max<Index>(targets_, 1), width_);
  }

  void learn(Population population, const std::vector<Index>& outputs,
             const std::vector<Summary>& targets);
  void add_part(std::shared_ptr<const Source> source,
                const std::shared_ptr<const ColumnScaling>& scaling);
  // Adapts the last part. For a regressor, the population has only these outputs.
  void adapt(Population& population, const std::vector<Stratum>& strata,
             const std::vector<Index>& outputs);
  Model finish(Index n_features);

 private:
  Examples sample_of(Population& population, const std::vector<Stratum>& strata) const;
  void check_budget(const Examples& examples, const std::vector<Stratum>& strata,
                    const Encoding& encoding) const;
  RowVec shares_for(bool new_rows) const;
  void add_values(Index place, Head head, const std::vector<Index>& outputs);
  void set_mixture(Index place, const std::shared_ptr<const ColumnScaling>& scaling,
                   const Adaptation& adapted, const std::vector<Index>& outputs);

  Description description_;
  Task task_;
  Budget budget_;
  double held_bytes_;
  Index targets_, width_;
  std::vector<OutputGroup> parts_;
  std::vector<ColumnScaling> aligned_;
  Mat shares_;
  Report report_;
};

Examples PredictorBuilder::sample_of(Population& population,
                                     const std::vector<Stratum>& strata) const {
  task_.context.enter("rows");
  const Index landmarks =
      std::min(task_.options.n_landmarks, sample_bound(strata, task_.options.n_landmarks));
  return {population, strata, sampled_per_landmark * landmarks, task_.options.seed};
}

// It covers the largest target's sample too, so that a refusal comes before the source is learnt.
void PredictorBuilder::check_budget(const Examples& examples, const std::vector<Stratum>& strata,
                                    const Encoding& encoding) const {
  const auto is_target = [&](const Stratum& one) { return one.domain < targets_; };
  const Index landmarks = task_.options.n_landmarks;
  const FitSizes sizes{
      examples,
      std::max(examples.count(), sample_bound(strata_where(strata, is_target), landmarks)),
      landmarks,
      encoding.count(),
      widest_row(task_.context, examples.rows),
      encoding.mostly_zero};
  budget_.check(
      held_bytes_ + examples.population.fetched_bytes() + stages_bytes(task_.context, sizes),
      "lower n_landmarks");
}

void PredictorBuilder::learn(Population population, const std::vector<Index>& outputs,
                             const std::vector<Summary>& targets) {
  const std::vector<Stratum> strata = population.ask(CountStrata());
  std::set<Index> domains, labels;
  for (const Stratum& stratum : strata) {
    domains.insert(stratum.domain);
    if (stratum.label >= 0) labels.insert(stratum.label);
  }
  const Shape& shape = population.shape();
  require(length(domains) == shape.n_domains,
          "each domain needs at least one row of positive weight");
  require(length(labels) == (shape.classifies ? shape.width : 1),
          "each class or real target needs a labelled row of positive weight");
  {
    const Context& context = task_.context;
    const Examples examples = sample_of(population, source_strata(strata, shape));
    const SampleColumns cells(context, examples);
    const ColumnAnalysis analysis(task_, cells);
    check_budget(examples, strata, analysis.common.encoding);
    PredictorInfo& info = description_.info;
    std::set<Index> relied_on(info.relied_on.begin(), info.relied_on.end());
    relied_on.insert(analysis.relied_on.begin(), analysis.relied_on.end());
    info.relied_on.assign(relied_on.begin(), relied_on.end());
    const auto has_values = [&](Index j) {
      return !std::binary_search(analysis.empty_columns.begin(), analysis.empty_columns.end(), j);
    };
    if (parts_.empty()) info.empty_columns = analysis.empty_columns;
    info.empty_columns.erase(
        std::remove_if(info.empty_columns.begin(), info.empty_columns.end(), has_values),
        info.empty_columns.end());
    bool scaled = false;
    auto source = std::make_shared<Source>(learn_source(task_, cells, analysis, scaled));
    info.scaled_columns = info.scaled_columns || scaled;
    aligned_ = std::exchange(source->aligned, {});
    const auto scaling = std::make_shared<const ColumnScaling>(
        with_far_bounds(task_, cells, source->encoding, *source->scaling));
    if (!shape.classifies) {
      source->outputs = outputs;
      source->output_means = source->output_deviations = RowVec(length(outputs));
      for (Index k = 0; k < length(outputs); ++k) {
        source->output_means(k) = targets[outputs[k]].mean;
        source->output_deviations(k) = targets[outputs[k]].deviation;
      }
    }
    add_part(std::move(source), scaling);
  }
  adapt(population, strata, outputs);
}

void PredictorBuilder::add_part(std::shared_ptr<const Source> source,
                                const std::shared_ptr<const ColumnScaling>& scaling) {
  const Index heads = 1 + targets_ + (targets_ > 1 ? 1 : 0);
  const Source& learnt = *source;
  parts_.push_back({learnt.encoding, std::vector(heads, Head{RowVec::Zero(width_), {}}),
                    std::move(source), std::vector(heads, source_detector(learnt, scaling))});
  if (!learnt.classifies) {
    add_values(0, source_head(task_, learnt, scaling), learnt.outputs);
    return;
  }
  if (targets_ == 0) shares_ = shares_for(true);
  set_mixture(0, scaling, {}, {});
}

// Shares that are given are those of the rows to come.
RowVec PredictorBuilder::shares_for(bool new_rows) const {
  const Source& source = *parts_.back().source;
  const std::vector<double>& given = task_.options.class_shares;
  return new_rows && !given.empty() ? RowVec(as_row(given)(source.outputs)) : source.shares;
}

void PredictorBuilder::add_values(Index place, Head head, const std::vector<Index>& outputs) {
  const Source& source = *parts_.back().source;
  const std::vector<Index> own = places_in(source, outputs);
  head.scale(source.output_deviations(own));
  head.intercept += source.output_means(own);
  require(head.intercept.allFinite(), "the predictor overflows; scale y down");
  parts_.back().heads[place].add(head, outputs);
}

// The first hypothesis is the source's own model in its own scaling, whatever the target.
void PredictorBuilder::set_mixture(Index place, const std::shared_ptr<const ColumnScaling>& scaling,
                                   const Adaptation& adapted, const std::vector<Index>& outputs) {
  const Source& source = *parts_.back().source;
  const Index count = std::max<Index>(length(adapted.heads), 1);
  Head whole{RowVec::Constant(count * width_, never), {}, RowVec::Ones(count)};
  for (Index h = 0; h < count; ++h) {
    std::vector<Index> columns = h == 0 ? source.outputs : outputs;
    for (Index& column : columns) column += h * width_;
    whole.intercept(columns).setZero();
    whole.add(h > 0 ? adapted.heads[h]
                    : unadapted_classifier(task_, source, scaling,
                                           shares_for(place > 0 || targets_ == 0)),
              columns);
    if (count > 1) whole.mixture(h) = adapted.hypotheses[h].weight;
  }
  whole.log_class_weights = log_of(as_row(task_.options.class_weights));
  parts_.back().heads[place] = std::move(whole);
}

// Several targets get a head each, and a last one as if they were one target.
void PredictorBuilder::adapt(Population& population, const std::vector<Stratum>& strata,
                             const std::vector<Index>& outputs) {
  const Source& source = *parts_.back().source;
  for (Index t = 0; t + 1 < length(parts_.back().heads); ++t) {
    const auto is_own = [&](const Stratum& one) {
      return t < targets_ ? one.domain == t : one.domain < targets_;
    };
    const Examples examples = sample_of(population, strata_where(strata, is_own));
    check_budget(examples, {}, source.encoding);
    std::vector<Index> answered = outputs;
    for (Index c = 0; source.classifies && c < width_; ++c) {
      const bool is_learnt = std::count(source.outputs.begin(), source.outputs.end(), c) > 0;
      if (is_learnt || examples.label_weights(c) > 0) answered.push_back(c);
    }
    const auto scaling = parts_.back().heads[0].terms.at(0).scaling;
    const Target target(task_, source, examples, answered, scaling);
    Adaptation adapted = source.classifies ? adapt_classifier(target) : adapt_regressor(target);
    if (source.classifies) {
      set_mixture(t + 1, scaling, adapted, answered);
    } else {
      add_values(t + 1, std::move(adapted.heads[0]), answered);
    }
    report_.hypotheses = adapted.hypotheses;
    NoveltyDetector& detector = parts_.back().detectors[t + 1] = std::move(adapted.detector);
    if (source.classifies) {
      const RowVec priors = std::exchange(detector.priors, RowVec::Zero(width_));
      detector.priors(answered) = priors;
    }
    if (source.classifies && t < targets_) shares_.row(t)(answered) = adapted.shares;
    report_.adaptation = adapted.amount;
    report_.adaptation_reason = std::move(adapted.reason);
  }
}

// A level that no feature stands for is dropped, so that the model keeps no word of a target's.
void drop_unused_levels(Levels& levels, std::vector<OutputGroup>& parts) {
  for (auto& [column, names] : levels) {
    std::map<Index, Index> used;
    std::vector<Feature*> features;
    for (OutputGroup& part : parts) {
      for (Feature& feature : part.encoding.features) {
        if (feature.column == column) features.push_back(&feature);
      }
    }
    for (const Feature* feature : features) {
      if (feature->level >= 0) used[feature->level];
      for (Index level = 0; level < feature->sums.size(); ++level) {
        if (feature->sums(level) != 0) used[level];
      }
    }
    std::vector<std::string> kept;
    std::vector<Index> places;
    for (auto& [level, place] : used) {
      place = length(kept);
      kept.push_back(names.at(level));
      places.push_back(level);
    }
    for (Feature* feature : features) {
      feature->spellings.clear();
      if (feature->level >= 0) feature->level = used[feature->level];
      if (feature->level > Feature::first_effect) continue;
      feature->sums = feature->sums(places).eval();
      feature->counts = feature->counts(places).eval();
    }
    names = std::move(kept);
  }
  for (OutputGroup& part : parts) {
    if (levels.empty()) break;
    auto source = std::make_shared<Source>(*part.source);
    source->encoding = part.encoding;
    part.source = std::move(source);
  }
}

Model PredictorBuilder::finish(Index n_features) {
  const Context& context = task_.context;
  std::vector<Index> head_of(description_.info.domains.size() + 1);
  std::iota(head_of.begin(), head_of.begin() + targets_, 1);
  head_of.back() = length(parts_[0].heads) - 1;
  for (Index d = targets_; d < length(aligned_); ++d) {
    Head own = parts_[0].heads[0];
    const auto scaling = std::make_shared<ColumnScaling>(*own.terms.at(0).scaling);
    scaling->centres = aligned_[d].centres;
    for (Expansion& term : own.terms) term.scaling = scaling;
    head_of[d] = length(parts_[0].heads);
    parts_[0].heads.push_back(std::move(own));
    parts_[0].detectors.push_back(source_detector(*parts_[0].source, scaling));
  }
  drop_unused_levels(description_.info.levels, parts_);
  if (targets_ == 0) {
    report_.adaptation = 0;
    report_.hypotheses = {{"unadapted", 1}};
    report_.adaptation_reason = "The fit had no target; for_domain adapts the model to one.";
  }
  auto state = std::make_shared<Model::State>();
  state->mapping.n_features = n_features;
  state->feature_names = description_.feature_names;
  state->column_labels = description_.column_labels;
  state->class_names = description_.class_names;
  state->class_shares = to_matrix(shares_);
  state->predictor =
      std::make_shared<const Predictor>(Predictor{description_.info, std::move(parts_), head_of});
  state->report = report_;
  state->report.route = "nystrom";
  state->report.isa = context.simd().name;
  state->report.threads = context.threads();
  context.hand_over(state->report);
  return Model(std::move(state));
}

}  // namespace

Model fit_both_stages(const Context& context, Description description, FitData fit_data) {
  const Shape shape = fit_data.population.shape();
  check_feature_names(description.feature_names, shape.n_features);
  description.info.n_outputs = shape.width;
  PredictorBuilder builder(context, std::move(description), fit_data);
  std::vector<Index> all_outputs = positions(length(fit_data.targets));
  for (const std::vector<Index>& outputs : output_sets(all_outputs, fit_data.targets)) {
    builder.learn(fit_data.population.with_outputs(outputs), outputs, fit_data.targets);
  }
  return builder.finish(shape.n_features);
}

Model adapt_again(const Context& context, const Predictor& fitted, const std::vector<Index>& places,
                  Description description, FitData fit_data) {
  PredictorBuilder builder(context, std::move(description), fit_data);
  for (const OutputGroup& part : fitted.parts) {
    std::shared_ptr<const Source> source = part.source;
    std::vector<Index> renumbered;
    for (const Index c : source->outputs) renumbered.push_back(places[c]);
    if (renumbered != source->outputs) {
      auto copy = std::make_shared<Source>(*source);
      copy->outputs = renumbered;
      source = std::move(copy);
    }
    builder.add_part(source, part.heads[0].terms.at(0).scaling);
    for (const std::vector<Index>& outputs : output_sets(source->outputs, fit_data.targets)) {
      Population population = fit_data.population.with_outputs(outputs);
      if (!source->classifies) {
        const std::vector<Index> own = places_in(*source, outputs);
        population.scale_targets(source->output_means(own), source->output_deviations(own));
      }
      builder.adapt(population, population.ask(CountStrata()), outputs);
    }
  }
  return builder.finish(fit_data.population.shape().n_features);
}

}  // namespace tcakit::prediction
