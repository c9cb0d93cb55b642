// Fits TCA on two simulated sensors, of which one reads high, and saves the model.

#include <tcakit/tcakit.h>

#include <cmath>
#include <iostream>

int main(int count, char** arguments) try {
  if (count != 2) throw std::runtime_error("usage: fit_and_save MODEL");
  constexpr tcakit::Index each = 200;
  tcakit::Matrix X(2 * each, 3);
  std::vector<std::int32_t> domains;
  for (tcakit::Index i = 0; i < X.rows; ++i) {
    const auto time = static_cast<double>(i);
    domains.push_back(i < each ? 1 : -1);
    X(i, 0) = std::sin(time);
    X(i, 1) = std::cos(0.37 * time);
    X(i, 2) = 0.3 * std::sin(2.1 * time) + (i < each ? 0 : 2);
  }

  tcakit::Dataset data;
  data.X = X;
  data.domains = domains;
  data.feature_names = {"pressure", "flow", "temperature"};
  tcakit::Options options;
  options.n_components = 2;
  const auto [model, Z] = tcakit::fit_transform(data, options);
  model.save(arguments[1]);

  const auto gap = [](const tcakit::Matrix& rows) {
    return tcakit::mmd({rows.values.data(), each, rows.cols},
                       {&rows.values[each * rows.cols], each, rows.cols});
  };
  std::cout << "MMD² before " << gap(X) << ", after " << gap(Z) << '\n';
  return gap(Z) < gap(X) / 10 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
