// Serves a classifier: reads CSV rows from standard input, and answers each as it arrives.
// The header's names are matched to the model's, so columns may come in any order, among others.
// A row must stand on one line.

#include <tcakit/tcakit.h>

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <limits>
#include <sstream>

namespace {

using Fields = std::vector<std::string>;

// A comma between quotes is text, and so is a doubled quote.
Fields split(const std::string& line) {
  Fields fields(1);
  bool quoted = false;
  char previous = ',';
  for (const char letter : line) {
    if (letter == '"') quoted = !quoted;
    if (letter == ',' && !quoted) {
      fields.emplace_back();
    } else if (letter != '"' || (quoted && previous == '"')) {
      fields.back() += letter;
    }
    previous = letter;
  }
  return fields;
}

// The next line's fields, or none at the end of the input. Empty lines are skipped.
Fields read_fields() {
  const std::string byte_order_mark = "\xEF\xBB\xBF";  // Spreadsheets begin a file with it.
  for (std::string line; std::getline(std::cin, line);) {
    if (line.rfind(byte_order_mark, 0) == 0) line.erase(0, byte_order_mark.size());
    line.erase(line.find_last_not_of('\r') + 1);
    if (!line.empty()) return split(line);
  }
  return {};
}

auto as_field(const std::string& text) { return std::quoted(text, '"', '"'); }

// A model takes its columns by position, so each of its names is looked up in the header.
std::vector<std::size_t> find_columns(const Fields& names, const Fields& header) {
  if (names.empty()) throw std::runtime_error("the model has no column names; fit it on a frame");
  std::vector<std::size_t> positions;
  for (const std::string& name : names) {
    if (std::count(header.begin(), header.end(), name) != 1) {
      throw std::runtime_error("the header must name the column '" + name + "' once");
    }
    positions.push_back(std::find(header.begin(), header.end(), name) - header.begin());
  }
  return positions;
}

tcakit::Matrix parse_row(const Fields& fields, const Fields& header,
                         const std::vector<std::size_t>& positions) {
  if (fields.size() != header.size()) {
    throw std::runtime_error("a row has " + std::to_string(fields.size()) +
                             " fields, but the header has " + std::to_string(header.size()));
  }
  tcakit::Matrix row(1, static_cast<tcakit::Index>(positions.size()));
  for (std::size_t j = 0; j < positions.size(); ++j) {
    std::istringstream text(fields[positions[j]]);
    if (!(text >> row.values[j]) || !text.eof()) {
      throw std::runtime_error("the column '" + header[positions[j]] + "' holds '" + text.str() +
                               "', which is not a number");
    }
  }
  return row;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) throw std::runtime_error("usage: predict_csv MODEL < ROWS.csv");
  const tcakit::Model model = tcakit::Model::load(arguments[1]);
  if (model.predictor() == nullptr || !model.predictor()->classifies) {
    throw std::runtime_error("the model is not a TransferClassifier");
  }
  const Fields& classes = model.class_names().names;
  const Fields header = read_fields();
  const std::vector<std::size_t> positions = find_columns(model.feature_names(), header);

  std::cout << std::setprecision(std::numeric_limits<double>::max_digits10) << "class";
  for (const std::string& name : classes) std::cout << ',' << as_field("p(" + name + ')');
  std::cout << '\n';
  // Reading from std::cin flushes std::cout, so no answer waits for the next row.
  for (Fields fields = read_fields(); !fields.empty(); fields = read_fields()) {
    const tcakit::Prediction answer = model.predict(parse_row(fields, header, positions));
    std::cout << as_field(classes[answer.classes[0]]);
    for (const double probability : answer.probabilities.values) std::cout << ',' << probability;
    std::cout << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
