// Loads a predictor that either language saved, and predicts the rows given as arguments. Each line
// has a row's class and the probability of every class, or a regressor's values.

#include <tcakit/tcakit.h>

#include <iomanip>
#include <iostream>
#include <sstream>

int main(int count, char** arguments) try {
  if (count < 3) throw std::runtime_error("usage: predict_rows MODEL VALUE...");
  const tcakit::Model model = tcakit::Model::load(arguments[1]);
  const tcakit::Index width = model.n_features();
  if ((count - 2) % width != 0) {
    throw std::runtime_error("each row needs " + std::to_string(width) + " values");
  }
  tcakit::Matrix X((count - 2) / width, width);
  for (int i = 2; i < count; ++i) {
    std::istringstream text(arguments[i]);
    if (!(text >> X.values[i - 2]) || !text.eof()) {
      throw std::runtime_error(text.str() + " is not a number");
    }
  }

  // With no domains given, the rows are taken for the target's.
  const tcakit::Prediction answer = model.predict(X);
  const bool classifies = model.predictor()->classifies;
  const tcakit::Matrix& numbers = classifies ? answer.probabilities : answer.values;
  for (tcakit::Index i = 0; i < X.rows; ++i) {
    if (classifies) std::cout << model.class_names().names[answer.classes[i]] << ' ';
    for (tcakit::Index j = 0; j < numbers.cols; ++j) {
      std::cout << std::setprecision(17) << numbers(i, j) << (j + 1 < numbers.cols ? ' ' : '\n');
    }
  }
  return std::cout.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
