
#include "storage/layout.h"

namespace tcakit {
namespace {

using prediction::ColumnScaling;
using prediction::KernelBasis;

// Release 0.2.0 stored one ridge, one blend and one matrix of errors for all outputs.
void spread_over_outputs(prediction::Source& source) {
  const Index outputs = length(source.outputs);
  if (source.errors.rows() != source.errors.cols()) return;
  require(outputs == source.mean_response.size() && source.errors.rows() <= 3,
          "the errors do not match the rest");
  source.errors = source.errors.replicate(outputs, 1).eval();
  for (prediction::Learner& learner : source.learners) {
    for (RowVec* row : {&learner.ridges, &learner.parts}) {
      if (row->size() == 1) *row = RowVec::Constant(outputs, (*row)(0));
    }
  }
}

// The records of a predictor's parts, which are written and read by the same calls.
template <class Archive>
class GroupRecords {
 public:
  static constexpr bool reads = std::is_same_v<Archive, RecordReader>;

  GroupRecords(const Context& context, Archive& archive) : context_(context), archive_(archive) {}

  // The items of a list are the records name0, name1 and so on.
  template <class List, class Each>
  void list(const std::string& name, List& items, const Each& each) {
    Index count = length(items);
    archive_.field(name + "s", count);
    if constexpr (reads) {
      require(count >= 0 && count <= archive_.unread(), name, "s is out of range");
      items.resize(count);
    }
    for (Index k = 0; k < count; ++k) each(text(name, k), items[k]);
  }

  template <class P>
  void part(const std::string& name, P& own, bool classifies) {
    using prediction::Feature;
    auto& features = own.encoding.features;
    member_field(archive_, name + ".columns", features, &Feature::column);
    member_field(archive_, name + ".levels", features, &Feature::level);
    member_field(archive_, name + ".origins", features, &Feature::origin);
    member_field(archive_, name + ".knees", features, &Feature::knee);
    for (Index j = 0; j < length(features); ++j) {
      if (features[j].level > Feature::first_effect) continue;
      dense(text(name, ".sums", j), features[j].sums);
      dense(text(name, ".counts", j), features[j].counts);
    }
    archive_.field(name + ".mostly_zero", own.encoding.mostly_zero);
    archive_.field(name + ".word_slots", own.encoding.word_slots);
    list(name + ".head", own.heads,
         [&](const std::string& of_head, auto& one) { head(of_head, one); });
    bool has_source = own.source != nullptr;
    archive_.field(name + ".has_source", has_source);
    if (!has_source) return;
    list(name + ".watch", own.detectors, [&](const std::string& of_detector, auto& detector) {
      list(of_detector + ".lookout", detector.reachabilities,
           [&](const std::string& of_reachability, auto& reachability) {
             link(of_reachability + ".frame", reachability.scaling);
             dense(of_reachability + ".reaches", reachability.reaches);
           });
      head(of_detector + ".groups", detector.groups);
      head(of_detector + ".doubt", detector.unknown_class);
      archive_.field(of_detector + ".scale", detector.scale);
      dense(of_detector + ".priors", detector.priors);
      archive_.field(of_detector + ".kept_in_doubt", detector.kept_if_unknown);
      constants(of_detector, detector.constants);
    });
    if constexpr (reads) {
      auto read = std::make_shared<prediction::Source>();
      read->classifies = classifies;
      read->encoding = own.encoding;
      source(name + ".source", *read);
      spread_over_outputs(*read);
      own.source = std::move(read);
    } else {
      source(name + ".source", *own.source);
    }
  }

 private:
  template <class H>
  void head(const std::string& name, H& own) {
    dense(name + ".intercept", own.intercept);
    dense(name + ".mixture", own.mixture);
    dense(name + ".log_class_weights", own.log_class_weights);
    list(name + ".term", own.terms, [&](const std::string& of_term, auto& term) {
      link(of_term + ".basis", term.basis);
      link(of_term + ".frame", term.scaling);
      Mat weights = as_eigen(term.mapping.weights);
      dense(of_term + ".weights", weights);
      if constexpr (reads) term.mapping = term.basis->mapping(weights);
    });
  }

  template <class S>
  void source(const std::string& name, S& own) {
    archive_.field(name + ".outputs", own.outputs);
    link(name + ".frame", own.scaling);
    list(name + ".learner", own.learners, [&](const std::string& of_learner, auto& learner) {
      link(of_learner + ".basis", learner.pca.basis);
      dense(of_learner + ".axes", learner.pca.axes);
      dense(of_learner + ".centre", learner.pca.centre);
      dense(of_learner + ".variances", learner.variances);
      dense(of_learner + ".moment", learner.moment);
      dense(of_learner + ".ridge", learner.ridges);
      dense(of_learner + ".part", learner.parts);
    });
    dense(name + ".mean_response", own.mean_response);
    dense(name + ".errors", own.errors);
    archive_.field(name + ".variance", own.variance);
    archive_.field(name + ".count", own.count);
    archive_.field(name + ".weight", own.weight);
    archive_.field(name + ".movable", own.movable);
    dense(name + ".means", own.means);
    dense(name + ".variances", own.variances);
    dense(name + ".at_median", own.at_median);
    dense(name + ".second_values", own.second_values);
    dense(name + ".shares", own.shares);
    dense(name + ".biases", own.biases);
    archive_.field(name + ".sharpness", own.sharpness);
    dense(name + ".output_means", own.output_means);
    dense(name + ".output_deviations", own.output_deviations);
    dense(name + ".units", own.units);
    constants(name, own.constants);
    dense(name + ".reaches", own.reaches);
    archive_.field(name + ".least_distance", own.least_distance);
    archive_.field(name + ".score_weight", own.score_weight);
    dense(name + ".quantiles", own.quantiles);
    dense(name + ".group_quantiles", own.group_quantiles);
  }

  template <class C>
  void constants(const std::string& name, C& own) {
    member_field(archive_, name + ".constants.columns", own.values, &Entry::column);
    member_field(archive_, name + ".constants.values", own.values, &Entry::value);
    archive_.field(name + ".constants.novelty", own.novelty);
  }

  // A vector is a list, and a matrix has its shape too.
  template <class Values>
  void dense(const std::string& name, Values& values) {
    Matrix held;
    if constexpr (!reads) {
      held = Matrix(values.rows(), values.cols());
      as_eigen(held) = values;
    }
    if constexpr (std::decay_t<Values>::IsVectorAtCompileTime) {
      archive_.field(name, held.values);
      if constexpr (reads) values = Eigen::Map<Values>(held.values.data(), length(held.values));
    } else {
      matrix_field(archive_, name, held);
      require(held.rows >= 0 && held.cols >= 0 &&
                  real(held.rows) * real(held.cols) == real(length(held.values)),
              name, " does not match its shape");
      if constexpr (reads) values = as_eigen(held);
    }
  }

  std::shared_ptr<const ColumnScaling> records(const std::string& name,
                                               const ColumnScaling* given) {
    ColumnScaling scaling = given ? *given : ColumnScaling();
    dense(name + ".lowest", scaling.lowest);
    dense(name + ".highest", scaling.highest);
    dense(name + ".centres", scaling.centres);
    dense(name + ".factors", scaling.factors);
    dense(name + ".floors", scaling.floors);
    dense(name + ".ceilings", scaling.ceilings);
    archive_.field(name + ".word_factor", scaling.word_factor);
    archive_.field(name + ".no_words", scaling.no_words);
    return std::make_shared<const ColumnScaling>(std::move(scaling));
  }

  std::shared_ptr<const KernelBasis> records(const std::string& name, const KernelBasis* given) {
    KernelType type = given ? given->type() : KernelType::linear;
    double gamma = given ? given->gamma() : 1;
    Matrix rows = given ? given->landmarks().dense() : Matrix();
    SparseMatrix sparse = given ? given->landmarks().sparse() : SparseMatrix();
    archive_.field(name + ".kernel", type);
    archive_.field(name + ".gamma", gamma);
    matrix_field(archive_, name + ".landmarks", rows);
    matrix_field(archive_, name + ".sparse", sparse);
    archive_.field(name + ".sparse.offsets", sparse.offsets);
    archive_.field(name + ".sparse.columns", sparse.columns);
    if (given) return nullptr;
    return checked_basis(
        context_, type, gamma,
        sparse.rows != 0 ? OwnedRows(std::move(sparse)) : OwnedRows(std::move(rows)));
  }

  // A basis or a scaling is stored once, under its number, however many terms use it.
  template <class Pointer>
  void link(const std::string& name, Pointer& pointer) {
    using Shared = std::decay_t<Pointer>;
    auto& seen = std::get<std::vector<Shared>>(seen_);
    Index number = reads ? -1 : std::find(seen.begin(), seen.end(), pointer) - seen.begin();
    archive_.field(name, number);
    require(number >= 0 && number <= length(seen), name, " is out of range");
    if (number == length(seen)) {
      const bool is_scaling = std::is_same_v<Shared, std::shared_ptr<const ColumnScaling>>;
      const Shared read =
          records(text(is_scaling ? "predictor.frame" : "predictor.basis", number), pointer.get());
      seen.push_back(reads ? read : pointer);
    }
    if constexpr (reads) pointer = seen[number];
  }

  const Context& context_;
  Archive& archive_;
  std::tuple<std::vector<std::shared_ptr<const KernelBasis>>,
             std::vector<std::shared_ptr<const ColumnScaling>>>
      seen_;
};

template <class Archive, class P>
void predictor_records(const Context& context, Archive& archive, P& predictor) {
  auto& info = predictor.info;
  for_each_predictor_option([&](const char* name, auto member, Range) {
    archive.field(text("options.predictor.", name), info.options.*member);
  });
  archive.field("report.scaled_columns", info.scaled_columns);
  archive.field("predictor.classifies", info.classifies);
  archive.field("predictor.domains", info.domains);
  archive.field("predictor.domain_names", info.domain_names.names);
  archive.field("predictor.domain_kind", info.domain_names.kind);
  archive.field("predictor.n_outputs", info.n_outputs);
  archive.field("predictor.relied_on", info.relied_on);
  archive.field("predictor.empty_columns", info.empty_columns);
  archive.field("predictor.head_of", predictor.head_of);
  std::vector<Index> categories;
  categories.reserve(info.levels.size());
  for (const auto& [column, names] : info.levels) categories.push_back(column);
  archive.field("predictor.categories", categories);
  for (const Index column : categories) {
    if constexpr (GroupRecords<Archive>::reads) info.levels[column];
    archive.field(text("predictor.levels", column), info.levels.at(column));
  }
  GroupRecords<Archive> records(context, archive);
  records.list("predictor.part", predictor.parts, [&](const std::string& name, auto& part) {
    records.part(name, part, info.classifies);
  });
}

}  // namespace

void write_predictor(RecordWriter& writer, const prediction::Predictor& predictor) {
  predictor_records(Context(Runtime{}).serial(), writer, predictor);
}

std::shared_ptr<const prediction::Predictor> read_predictor(const Context& context,
                                                            RecordReader& reader,
                                                            const Model::State& state) {
  prediction::Predictor predictor;
  std::optional<Index> views;
  reader.field("predictor.views", views);
  predictor_records(context, reader, predictor);
  if (!views && predictor.parts.empty() && predictor.info.domains.empty()) return nullptr;
  if (views) {
    require(*views > 0 && *views <= reader.unread(), "it has ", *views, " views");
    read_views(context, reader, *views, predictor);
  }
  check_predictor(predictor, state);
  return std::make_shared<const prediction::Predictor>(std::move(predictor));
}

}  // namespace tcakit
