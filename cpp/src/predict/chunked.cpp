// The predictors' fits on rows in chunks: the side that asks, and the side that answers.

#include <algorithm>
#include <functional>
#include <utility>

#include "base/check.h"
#include "base/input.h"
#include "predict/alignment.h"
#include "predict/distinct.h"
#include "predict/problem.h"

namespace tcakit::prediction {
namespace {

Shape checked_shape(const ChunkedDataset& data, bool classifies) {
  const std::vector<std::int32_t>& domains = data.domains;
  require(data.ask != nullptr, "ChunkedDataset::ask is not set");
  require(data.n_features > 0, "n_features=", data.n_features, " must be at least 1");
  require(!domains.empty() && std::adjacent_find(domains.begin(), domains.end(),
                                                 std::greater_equal<>()) == domains.end(),
          "domains must list each domain's number once, in increasing order");
  const Index width = classifies ? length(data.class_names.names) : length(data.means);
  require(!classifies || width > 1, "class_names must name two classes or more");
  require(classifies || (width > 0 && length(data.deviations) == width),
          "means and deviations must each have an entry for every real target");
  const Index targets = std::lower_bound(domains.begin(), domains.end(), 0) - domains.begin();
  return {data.n_features, length(domains), targets, width, classifies};
}

Model fit_on_chunks(const ChunkedDataset& data, const PredictorOptions& options,
                    const Runtime& runtime, bool classifies) {
  const Context context(runtime);
  const Shape shape = checked_shape(data, classifies);
  const auto as_row = [](const std::vector<double>& list) -> RowVec {
    return Eigen::Map<const RowVec>(list.data(), length(list));
  };
  context.enter("rows");
  Problem problem(
      context,
      {checked_info(options, classifies, data.domains, data.domain_names), data.feature_names,
       data.class_names, as_row(data.means), as_row(data.deviations)},
      {context, shape, data.ask}, Budget(options.max_memory), 0);
  return classifies ? classify(problem) : regress(problem);
}

// The chunk's rows that have weight.
Portion portion_of(const Context& context, Chunk chunk, const Shape& shape, bool reads_X) {
  if (reads_X) {
    require(chunk.X.cols == shape.n_features, "a chunk of X has ", chunk.X.cols,
            " features, but the fit has ", shape.n_features);
    check_matrix(context, chunk.X, "a chunk of X");
  } else {
    chunk.X = {};
    chunk.X.rows = chunk.domains.size;
  }
  TrainingSet set(context, chunk, {shape.n_domains, shape.width, 0});
  require(set.labels().real() != shape.classifies,
          "a classifier's chunks take classes alone, and a regressor's take real targets");
  std::vector<Index> places;
  std::vector<double> weights;
  for (Index i = 0; i < chunk.X.rows; ++i) {
    if (weight_at(chunk.weights, i) == 0) continue;
    places.push_back(i);
    weights.push_back(weight_at(chunk.weights, i));
  }
  return {shape, set, std::move(places), weights};
}

Heading read_heading(Message& message) {
  auto heading = message.read<Heading>();
  require(heading.release == Heading::this_release(), "the fit does not run tcakit ",
          TCAKIT_VERSION, ", as this worker does; install one release on all machines");
  return heading;
}

// Calls visit with an empty question on this topic.
template <class Visit>
std::string on_topic(Topic topic, const Visit& visit) {
  switch (topic) {
    case Topic::strata: return visit(CountStrata());
    case Topic::picks: return visit(FindPicks());
    case Topic::rows: return visit(FetchRows());
    case Topic::groups: return visit(WeighGroups());
    case Topic::tallies: return visit(TallyColumns());
    case Topic::deviations: return visit(SumDeviations());
    case Topic::domain_sums: return visit(SumDomains());
    case Topic::labelled_sums: return visit(SumLabelled());
  }
  throw InvalidArgument("the question is unknown");
}

}  // namespace
}  // namespace tcakit::prediction

namespace tcakit {

using prediction::Message;

Model fit_chunked_classifier(const ChunkedDataset& data, const PredictorOptions& options,
                             const Runtime& runtime) {
  return prediction::fit_on_chunks(data, options, runtime, true);
}

Model fit_chunked_regressor(const ChunkedDataset& data, const PredictorOptions& options,
                            const Runtime& runtime) {
  return prediction::fit_on_chunks(data, options, runtime, false);
}

std::string answer(const Question& question, const Chunk& chunk, Index first_row,
                   const Runtime& runtime) {
  const Context context(runtime);
  Message message(question.bytes);
  const prediction::Heading heading = prediction::read_heading(message);
  return prediction::on_topic(heading.topic, [&](auto query) {
    message(query);
    auto portion = prediction::portion_of(context, chunk, heading.shape, query.reads_X);
    portion.first = first_row;
    return Message::write(query.answer(context, portion));
  });
}

std::string join_answers(const Question& question, const std::vector<std::string>& answers) {
  require(!answers.empty(), "there is no answer to join");
  Message message(question.bytes);
  return prediction::on_topic(prediction::read_heading(message).topic, [&](auto query) {
    using Answer = typename decltype(query)::Answer;
    auto total = Message(answers[0]).read<Answer>();
    for (Index k = 1; k < length(answers); ++k)
      query.join(total, Message(answers[k]).read<Answer>());
    return Message::write(std::move(total));
  });
}

std::vector<std::uint64_t> fingerprints(const Chunk& chunk, Index n_domains, Index n_labels,
                                        const Runtime& runtime) {
  const Context context(runtime);
  check_matrix(context, chunk.X, "a chunk of X");
  TrainingSet set(context, chunk, {n_domains, n_labels, 0});
  return prediction::row_hashes(context, set);
}

}  // namespace tcakit
