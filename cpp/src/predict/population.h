#pragma once

// All examples of a fit, which may be in memory or in chunks elsewhere. The fit learns of them only
// by asking questions. A question is a record that has
//   Answer                    a type of bounded size,
//   answer(context, portion)  the Answer for some of the examples,
//   join(total, later)        which adds to an Answer that for later examples,
//   topic, reads_X, fields    for the way to the chunks.
// predict/chunked.cpp lists them all.

#include <memory>
#include <optional>
#include <utility>

#include "predict/message.h"
#include "predict/portion.h"
#include "tcakit/chunked_predictor.h"

namespace tcakit::prediction {

enum class Topic : std::uint8_t {
  strata,
  picks,
  rows,
  groups,
  tallies,
  deviations,
  domain_sums,
  labelled_sums,
};

// The usual parts of a question whose answers add up.
template <Topic about, class Sum, bool needs_rows = true>
struct Asking {
  using Answer = Sum;
  static constexpr Topic topic = about;
  static constexpr bool reads_X = needs_rows;
  static void join(Answer& total, const Answer& later) { total += later; }
};

// Some examples' features, by their numbers in increasing order.
struct FetchRows : Asking<Topic::rows, SparseMatrix> {
  std::vector<Index> numbers;

  void fields(Message& message) { message(numbers); }
  Answer answer(const Context& context, const Portion& portion) const;
  static void join(Answer& total, const Answer& later);
};

// Heads each question, so that a worker with another release refuses it.
struct Heading {
  std::vector<char> release;
  Topic topic;
  Shape shape;

  void fields(Message& message) { message(release, topic, shape); }
  static std::vector<char> this_release();
};

class Population {
 public:
  using Ask = decltype(ChunkedDataset::ask);

  // The context must outlive the population.
  Population(const Context& context, Portion whole)
      : context_(context), shape_(whole), local_(std::move(whole)) {}
  Population(const Context& context, const Shape& shape, Ask chunks)
      : context_(context), shape_(shape), chunks_(std::move(chunks)) {}

  const Shape& shape() const { return shape_; }

  template <class Query>
  typename Query::Answer ask(Query query) const {
    if (local_) return query.answer(context_, *local_);
    const Heading heading{Heading::this_release(), Query::topic, shape_};
    const std::string reply = chunks_({Message::write(heading, std::move(query)), Query::reads_X});
    return Message(reply).read<typename Query::Answer>();
  }

  // The features of these examples. Rows from chunks are held here until the next call.
  Rows fetch(const std::vector<Index>& numbers);
  double fetched_bytes() const { return local_ ? 0 : OwnedRows::bytes(Rows(fetched_)); }

 private:
  const Context& context_;
  Shape shape_;
  std::optional<Portion> local_;
  Ask chunks_;
  SparseMatrix fetched_;
};

}  // namespace tcakit::prediction
