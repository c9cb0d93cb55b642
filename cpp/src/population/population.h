#pragma once

#include "base/input.h"
#include "data/training_set.h"
#include "population/message.h"

namespace tcakit {

// The sizes on which all examples agree.
struct Shape {
  Index n_features, n_domains, n_targets;
  Index width;  // classes, or real targets
  bool classifies;
};

Shape shape_of(TrainingSet& set);

// Some examples, in one place: those of a fit in memory, or of a chunk, or of a sample.
struct Portion : Shape {
  explicit Portion(const Shape& shape) : Shape(shape) {}
  // The set's rows that have weight in `totals`, which is empty if each has 1.
  Portion(TrainingSet& set, Span<double> totals);

  // Keeps only these real targets, and only the rows that have them all as labelled. Empty: all.
  void keep_outputs(const std::vector<Index>& outputs);

  Index count() const { return weights.size(); }
  bool is_target(Index i) const { return domains[i] < n_targets; }
  // What these labelled examples should score: their classes' indicators, or their values.
  Mat responses(const std::vector<Index>& members) const;

  // Example i has the number `first + i`, which no example of another portion has.
  Index first = 0;
  Rows rows{MatrixView()}, covariates{MatrixView()};  // as they were given
  Vec weights;
  std::vector<std::int32_t> domains;  // from 0, targets first
  std::vector<std::int32_t> labels;   // as Labels::codes
  Mat values;                         // z-scored real targets
};

// All examples of a fit, which may be in memory or in chunks elsewhere. The fit learns of them only
// by asking questions. A question is a record that has
//   Answer                    a type of bounded size,
//   answer(context, portion)  the Answer for some of the examples,
//   join(total, later)        which adds to an Answer that for later examples,
//   topic, reads_X, fields    for the way to the chunks.
// A question that only chunks are asked may take a HeldChunk in place of the portion.
// chunks/answer.cpp lists them all.

enum class Topic : std::uint8_t {
  summaries,
  strata,
  picks,
  rows,
  level_sums,
  labelled_sums,
  columns,
  features,
  pseudo_labelled_features,
  powers,
  remainder,
};

// The usual parts of a question whose answers add up.
template <Topic about, class Sum, bool needs_rows = true>
struct Asking {
  using Answer = Sum;
  static constexpr Topic topic = about;
  static constexpr bool reads_X = needs_rows;
  static void join(Answer& total, const Answer& later) { total += later; }
};

// A chunk as its host gave it, and as it was read.
struct HeldChunk {
  const Chunk& chunk;
  const ChunkShape& shape;
  TrainingSet& set;
  Index first;
};

// Of the real targets, and then of the covariates.
struct SummariseColumns : Asking<Topic::summaries, std::vector<Summary>, false> {
  static Answer answer(const Context& context, const HeldChunk& part);
  static void join(Answer& total, const Answer& later);
};

// Rows that travel, with the way in which their host holds them.
struct Fetched {
  SparseMatrix values;
  bool sparse = false, single_precision = true;

  void fields(Message& message) { message(values, sparse, single_precision); }
  void append(const Context& context, const Rows& rows);
};

// Some examples' features, by their numbers in increasing order.
struct FetchRows : Asking<Topic::rows, Fetched> {
  std::vector<Index> numbers;

  void fields(Message& message) { message(numbers); }
  Answer answer(const Context& context, const Portion& portion) const;
  static void join(Answer& total, const Answer& later);
};

std::string release_name();

// Heads each question. It follows the release, so that a worker with another refuses it unread.
struct Heading {
  Topic topic;
  ChunkShape shape;
  std::vector<Index> outputs;  // as for Portion::keep_outputs

  void fields(Message& message) { message(topic, shape, outputs); }
};

class Population {
 public:
  // The context must outlive the population.
  Population(const Context& context, Portion whole)
      : context_(context), shape_(whole), local_(std::move(whole)) {}
  // Checks the dataset, and asks the chunks what their real targets and covariates are like.
  Population(const Context& context, const ChunkedDataset& data,
             Missing missing = Missing::refused);

  const Shape& shape() const { return shape_; }
  const ChunkShape& chunk_shape() const { return chunk_shape_; }
  // The same examples, after Portion::keep_outputs.
  Population with_outputs(const std::vector<Index>& outputs) const;
  // Gives a new domain's real targets, after that, the z-scores of a fitted model.
  void scale_targets(const RowVec& means, const RowVec& deviations);

  template <class Query>
  typename Query::Answer ask(Query query) const {
    return local_ ? query.answer(context_, *local_) : ask_chunks(std::move(query));
  }

  template <class Query>
  typename Query::Answer ask_chunks(Query query) const {
    const Heading heading{Query::topic, chunk_shape_, outputs_};
    const std::string reply =
        chunks_({Message::write(release_name(), heading, std::move(query)), Query::reads_X,
                 Query::topic == Topic::pseudo_labelled_features});
    return Message(reply).read<typename Query::Answer>();
  }

  // The features of these examples. Rows from chunks are held here until the next call.
  Rows fetch(const std::vector<Index>& numbers);
  const Fetched& fetched() const { return fetched_; }
  double fetched_bytes() const { return local_ ? 0 : OwnedRows::bytes(Rows(fetched_.values)); }

 private:
  const Context& context_;
  Shape shape_;
  std::optional<Portion> local_;
  ChunkShape chunk_shape_;
  std::vector<Index> outputs_;
  decltype(ChunkedDataset::ask) chunks_;
  Fetched fetched_;
};

}  // namespace tcakit
