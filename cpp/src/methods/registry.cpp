#include "methods/formulation.h"

namespace tcakit {

std::unique_ptr<Formulation> formulate_tca(const Setting& setting);
std::unique_ptr<Formulation> formulate_sstca(const Setting& setting);
std::unique_ptr<Formulation> formulate_jda(const Setting& setting);
std::unique_ptr<Formulation> formulate_mida(const Setting& setting);
std::unique_ptr<Formulation> formulate_local_tca(const Setting& setting);

std::unique_ptr<Formulation> formulate(const Setting& setting) {
  // In the order of Method.
  constexpr std::array makers{formulate_tca, formulate_sstca, formulate_jda, formulate_mida,
                              formulate_local_tca};
  static_assert(makers.size() == method_names.size());
  return makers.at(static_cast<std::size_t>(setting.options.method))(setting);
}

}  // namespace tcakit
