#pragma once

#include "methods/formulation.h"

namespace tcakit {

// The term ‖YᵀHz‖². Y has a column for each class or real target, and is 0 where a row has no
// label.
inline TermPtr label_term(TrainingSet& set) {
  return set.memo().get<ThinFactor>("labels", {}, [&set] {
    const Labels& labels = set.labels();
    const auto entries = [&labels](Index row, std::vector<Entry>& out) {
      if (labels.codes[row] < 0) return;
      if (!labels.real()) out.push_back({labels.codes[row], 1});
      for (Index j = 0; j < labels.values.cols(); ++j) {
        if (!std::isnan(labels.values(row, j))) out.push_back({j, labels.values(row, j)});
      }
    };
    return std::make_shared<ThinFactor>(
        ThinFactor::Definition{set.rows().count(), set.weights(), labels.width, entries, true});
  });
}

// Reads and checks the labels.
inline Demand label_demand(TrainingSet& set) { return ThinFactor::demand(set.labels().width); }

}  // namespace tcakit
