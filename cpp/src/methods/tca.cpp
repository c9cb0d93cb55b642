// Transfer Component Analysis (Pan, Tsang, Kwok and Yang, IEEE Transactions on Neural Networks
// 2011):
//   B = K H K,   A = K L K + μI.

#include "methods/shift.h"

namespace tcakit {
namespace {

class Tca : public ShiftFormulation {
 public:
  using ShiftFormulation::ShiftFormulation;

  Demand demand() const override { return shift_.demand(); }

  Objective objective(Space& space) override {
    return Objective()
        .maximise(1, scatter_term(setting_.set.weights()))
        .minimise(1, shift_.term(space))
        .minimise(setting_.options.mu.value_or(0.01), ridge_term());
  }
};

}  // namespace

std::unique_ptr<Formulation> formulate_tca(const Setting& setting) {
  return std::make_unique<Tca>(setting);
}

}  // namespace tcakit
