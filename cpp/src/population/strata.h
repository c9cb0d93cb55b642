#pragma once

// Drawing the sample from counts alone, so that it is the same however the examples are cut up.

#include "base/random.h"
#include "population/population.h"

namespace tcakit {

// A portion's examples of one domain that have one label, or that have none.
struct Stratum {
  Index portion;  // its first number
  std::int32_t domain, label;
  Index count;
  double weight;
};

// What tells strata apart. Whichever of the two does not is 0 in all of them.
struct Strata {
  bool by_domain = true, by_label = true;
};

struct CountStrata : Asking<Topic::strata, std::vector<Stratum>, false> {
  Strata strata;

  Answer answer(const Context& context, const Portion& portion) const;
  static void join(Answer& total, const Answer& later);
};

// An example, by its position in a stratum.
struct Pick {
  Index portion;
  std::int32_t domain, label;
  Index position;
};

// Examples in the order of their numbers.
struct Picked {
  struct Example {
    Index number;
    std::int32_t domain, label;
    double weight;
    Index row;  // among all rows, even those of weight 0
  };
  std::vector<Example> examples;
  std::vector<double> values;  // a row of real targets for each

  void fields(Message& message) { message(examples, values); }
  // The examples' positions, with those that pass the test before the others.
  std::vector<Index> order_with_first(const std::function<bool(const Example&)>& passes) const;
  Mat values_in(const std::vector<Index>& order, Index width) const;
};

struct FindPicks : Asking<Topic::picks, Picked, false> {
  std::vector<Pick> picks;  // each stratum's in increasing order
  Strata strata{};

  void fields(Message& message) { message(picks, strata); }
  Answer answer(const Context& context, const Portion& portion) const;
  static void join(Answer& total, const Answer& later);
};

// The examples at the positions that `choose` gives, from the number of examples in each stratum.
// The strata go by domain and then by label from −1, and here a DomainRow names a stratum.
Picked pick_examples(
    const Population& population, Strata strata,
    const std::function<std::vector<DomainRow>(const std::vector<Index>&)>& choose);

// So many positions below `size` in increasing order, or all of them.
std::vector<Index> random_positions(Index size, Index count, Random& random);

// Up to `places` labelled examples and as many unlabelled ones. The strata share the places
// equally, and one that needs fewer passes the rest on. So a rare class or a small domain is kept
// whole.
std::vector<Pick> draw_sample(const std::vector<Stratum>& strata, Index places, Random& random);

// The weight that each picked example stands for, so that each stratum keeps its own.
Vec represented_weights(const std::vector<Stratum>& strata, const Picked& picked);

}  // namespace tcakit
