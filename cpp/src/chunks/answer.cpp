// The chunks' side of a fit: every question that they can be asked.

#include "chunks/pivoting.h"
#include "correct/corrector.h"
#include "predict/column_analysis.h"
#include "predict/learner.h"

namespace tcakit {
namespace {

// Calls visit with an empty question on this topic.
template <class Visit>
std::string on_topic(Topic topic, const Visit& visit) {
  switch (topic) {
    case Topic::summaries: return visit(SummariseColumns());
    case Topic::strata: return visit(CountStrata());
    case Topic::picks: return visit(FindPicks());
    case Topic::rows: return visit(FetchRows());
    case Topic::level_sums: return visit(prediction::SumLevels());
    case Topic::labelled_sums: return visit(prediction::SumLabelled());
    case Topic::columns: return visit(correction::SumColumns());
    case Topic::features: return visit(SumFeatures());
    case Topic::pseudo_labelled_features: return visit(SumPseudoLabelled());
    case Topic::powers: return visit(SumPowers());
    case Topic::remainder: return visit(ScanRemainder());
  }
  throw InvalidArgument("the question is unknown");
}

Heading read_heading(Message& message) {
  const auto release = message.read<std::string>();
  require(release == TCAKIT_VERSION, "the fit runs tcakit ", release, ", but this worker has ",
          TCAKIT_VERSION, "; install one release on all machines");
  return message.read<Heading>();
}

// Errors in a chunk count its rows from its start.
std::unique_ptr<TrainingSet> read_chunk(const Context& context, Chunk chunk,
                                        const ChunkShape& shape, Index first_row,
                                        bool reads_X) try {
  if (reads_X) {
    require(chunk.X.cols == shape.n_features, "a chunk of X has ", chunk.X.cols,
            " features, but the fit has ", shape.n_features);
    check_matrix(context, chunk.X, "X", shape.allows_missing ? Missing::allowed : Missing::refused);
  } else {
    chunk.X = {};
    chunk.X.rows = chunk.domains.size;
  }
  return std::make_unique<TrainingSet>(context, chunk, shape);
} catch (const InvalidArgument& error) {
  if (first_row == 0) throw;
  throw InvalidArgument(
      text(error.what(), " (counting from row ", first_row, ", where its chunk starts)"));
}

template <class Query, class = void>
constexpr bool takes_chunk = false;
template <class Query>
constexpr bool takes_chunk<Query, std::void_t<decltype(std::declval<Query>().answer(
                                      std::declval<Context>(), std::declval<HeldChunk>()))>> = true;

}  // namespace

std::string answer(const Question& question, const Chunk& chunk, Index first_row,
                   const Runtime& runtime) {
  const Context context(runtime);
  Message message(question.bytes);
  const Heading heading = read_heading(message);
  const bool skips_X = heading.topic == Topic::pseudo_labelled_features &&
                       std::count(chunk.classes.begin(), chunk.classes.end(), -1) == 0;
  return on_topic(heading.topic, [&](auto query) {
    message(query);
    const auto set =
        read_chunk(context, chunk, heading.shape, first_row, query.reads_X && !skips_X);
    if constexpr (takes_chunk<decltype(query)>) {
      return Message::write(
          query.answer(context, HeldChunk{chunk, heading.shape, *set, first_row}));
    } else {
      Portion portion(*set, set->weights());
      portion.keep_outputs(heading.outputs);
      portion.first = first_row;
      return Message::write(query.answer(context, portion));
    }
  });
}

std::string join_answers(const Question& question, const std::vector<std::string>& answers) {
  require(!answers.empty(), "there is no answer to join");
  Message message(question.bytes);
  return on_topic(read_heading(message).topic, [&](auto query) {
    using Answer = typename decltype(query)::Answer;
    auto total = Message(answers[0]).read<Answer>();
    for (Index k = 1; k < length(answers); ++k) {
      query.join(total, Message(answers[k]).read<Answer>());
    }
    return Message::write(std::move(total));
  });
}

}  // namespace tcakit
