// Learns to tell worn valves from sound ones, for a second sensor that reads 5 too high.

#include <tcakit/tcakit.h>

#include <iostream>
#include <random>

int main(int count, char** arguments) try {
  if (count != 2) throw std::runtime_error("usage: fit_classifier MODEL");
  const tcakit::Index rows = 400;
  tcakit::Matrix X(rows, 2);
  std::vector<std::int32_t> domains, classes;
  std::mt19937 random(0);  // NOLINT(bugprone-random-generator-seed): the output should repeat
  std::normal_distribution<double> noise(0, 0.5);
  for (tcakit::Index i = 0; i < rows; ++i) {
    const bool is_target = i >= rows / 2, is_worn = i % 2 == 1;
    X(i, 0) = (is_worn ? 3 : 0) + (is_target ? 5 : 0) + noise(random);
    X(i, 1) = noise(random);
    domains.push_back(is_target ? -1 : 1);
    classes.push_back(!is_target && is_worn ? 1 : 0);  // The target's entries are never read.
  }

  tcakit::Dataset data;
  data.X = X;
  data.domains = domains;
  data.classes = classes;
  data.class_names.names = {"sound", "worn"};
  const tcakit::Model model = tcakit::fit_classifier(data);
  model.save(arguments[1]);
  std::cout << "estimated share of worn valves: " << model.class_shares()(0, 1) << '\n';
  return std::cout.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
