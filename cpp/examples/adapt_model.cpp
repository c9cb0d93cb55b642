// Loads a classifier of valves, adapts it to this plant's own records, and predicts them. The
// source's rows are not needed. Given `fit` too, it first fits and saves such a model.

#include <tcakit/tcakit.h>

#include <iostream>
#include <random>

namespace {

// A pressure, which is sometimes missing, and a maker. Every other valve is worn.
std::vector<tcakit::RawRecord> valves(int count, double sensor_offset) {
  std::mt19937 random(count);  // NOLINT(bugprone-random-generator-seed): the output should repeat
  std::normal_distribution<double> noise(0, 0.4);
  std::vector<tcakit::RawRecord> records;
  for (int i = 0; i < count; ++i) {
    const double pressure = 3 * (i % 2) + sensor_offset + noise(random);
    records.push_back({i % 50 == 49 ? tcakit::RawValue() : pressure,
                       std::string(i % 3 == 0 ? "north" : "south")});
  }
  return records;
}

void fit_and_save(const char* path) {
  const tcakit::CodedTable table = tcakit::to_table(valves(300, 0));
  std::vector<std::int32_t> classes(table.X.rows);
  for (std::size_t i = 1; i < classes.size(); i += 2) classes[i] = 1;
  tcakit::Dataset data;
  data.X = table.X;
  data.levels = table.levels;
  data.feature_names = {"pressure", "maker"};
  data.classes = classes;
  data.class_names.names = {"sound", "worn"};
  tcakit::fit_classifier(data).save(path);
}

}  // namespace

int main(int count, char** arguments) try {
  const bool fits = count == 3 && std::string(arguments[2]) == "fit";
  if (count != 2 && !fits) throw std::runtime_error("usage: adapt_model MODEL [fit]");
  if (fits) fit_and_save(arguments[1]);

  const tcakit::Model base = tcakit::Model::load(arguments[1]);
  const tcakit::Matrix X = base.encode(valves(100, 5));  // This plant's sensor reads 5 too high.
  const tcakit::Model plant = base.for_domain(X);

  const auto before = base.predict(X).classes, after = plant.predict(X).classes;
  const std::vector<std::string>& names = plant.class_names().names;
  for (std::size_t i = 0; i < 4; ++i) {
    std::cout << "valve " << i << ": " << names[before[i]] << " -> " << names[after[i]] << '\n';
  }
  std::cout << plant.report().adaptation_reason << '\n';
  return std::cout.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
