// Serves a classifier on records that the host already holds. A model takes its columns by
// position, so each of its names is looked up once among the record's fields.

#include <tcakit/tcakit.h>

#include <iomanip>
#include <iostream>
#include <map>

namespace {

struct Reading {
  int valve;
  double pressure, flow, temperature;
};

using Field = double Reading::*;

std::vector<Field> find_fields(const std::vector<std::string>& names) {
  if (names.empty()) throw std::runtime_error("the model has no column names; fit it on a frame");
  const std::map<std::string, Field> known{{"pressure", &Reading::pressure},
                                           {"flow", &Reading::flow},
                                           {"temperature", &Reading::temperature}};
  std::vector<Field> fields;
  for (const std::string& name : names) {
    if (known.count(name) == 0) throw std::runtime_error("a reading has no field '" + name + "'");
    fields.push_back(known.at(name));
  }
  return fields;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) throw std::runtime_error("usage: serve_records MODEL");
  const tcakit::Model model = tcakit::Model::load(arguments[1]);
  if (model.predictor() == nullptr || !model.predictor()->classifies) {
    throw std::runtime_error("the model is not a TransferClassifier");
  }
  const std::vector<Field> fields = find_fields(model.feature_names());

  // A real host has these from its sensors, its database or a request.
  const std::vector<Reading> readings{
      {101, 5.1, 0.3, 0.2}, {102, 7.9, 0.4, -0.1}, {103, -2, 0, 1.5}};
  tcakit::Matrix row(1, model.n_features());
  for (const Reading& reading : readings) {
    for (std::size_t j = 0; j < fields.size(); ++j) row.values[j] = reading.*fields[j];
    const tcakit::Prediction answer = model.predict(row);
    const int best = answer.classes[0];
    std::cout << "valve " << reading.valve << ": " << model.class_names().names[best] << " ("
              << std::fixed << std::setprecision(3) << answer.probabilities(0, best) << ")\n";
  }
  return std::cout.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
