// Loads a model that either language saved, and embeds the rows given as arguments.

#include <tcakit/tcakit.h>

#include <iomanip>
#include <iostream>
#include <sstream>

int main(int count, char** arguments) try {
  if (count < 3) throw std::runtime_error("usage: embed_rows MODEL VALUE...");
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

  const tcakit::Matrix Z = model.transform(X);
  for (tcakit::Index i = 0; i < Z.rows; ++i) {
    for (tcakit::Index j = 0; j < Z.cols; ++j) {
      std::cout << std::setprecision(17) << Z(i, j) << (j + 1 < Z.cols ? ' ' : '\n');
    }
  }
  return std::cout.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
