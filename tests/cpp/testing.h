#pragma once

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <initializer_list>
#include <iostream>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "tcakit/tcakit.h"

namespace testing {

using tcakit::Index;

inline void expect(bool holds, const char* what, int line) {
  if (!holds) throw std::logic_error("line " + std::to_string(line) + ": " + what);
}

#define EXPECT(...) testing::expect((__VA_ARGS__), #__VA_ARGS__, __LINE__)

// Whether the call throws that error, with those words in its message.
template <class Failure, class Call>
bool throws(const std::string& words, const Call& call) {
  try {
    call();
  } catch (const Failure& failure) {
    return std::string(failure.what()).find(words) != std::string::npos;
  }
  return false;
}

inline int run(std::initializer_list<std::pair<const char*, void (*)()>> tests) {
  int failures = 0;
  for (const auto& [name, test] : tests) {
    try {
      test();
    } catch (const std::exception& error) {
      std::cerr << "FAILED " << name << ": " << error.what() << '\n';
      ++failures;
    }
  }
  return failures;
}

inline void set_variable(const char* name, const std::string& value) {
#ifdef _WIN32
  _putenv_s(name, value.c_str());
#else
  setenv(name, value.c_str(), 1);
#endif
}

// Three classes in two interleaved domains, of which the second is shifted.
struct Problem {
  tcakit::Matrix X;
  std::vector<std::int32_t> domains, classes;

  Problem(Index rows, Index cols) : X(rows, cols) {
    std::mt19937 random(rows);
    for (Index i = 0; i < rows; ++i) {
      domains.push_back(i % 5 < 2 ? -1 : 1);
      classes.push_back(static_cast<std::int32_t>(i % 3));
      for (Index j = 0; j < cols; ++j) {
        const double noise =
            static_cast<double>(random()) * 0x1p-30 / static_cast<double>(j % 4 + 1);
        X(i, j) = noise + (j % 3 == i % 3 ? 1.5 : 0) + 0.2 * domains.back();
      }
    }
  }

  tcakit::Dataset dataset() const {
    tcakit::Dataset data;
    data.X = X;
    data.domains = domains;
    data.classes = classes;
    return data;
  }
};

// The problem's rows in chunks of these sizes. It must outlive its dataset.
class Chunks {
 public:
  Chunks(const Problem& problem, std::vector<Index> sizes)
      : X_(problem.X), sizes_(std::move(sizes)) {
    for (Index i = 0; i < X_.rows; ++i) {
      domains_.push_back(problem.domains[i] < 0 ? 0 : 1);
      classes_.push_back(problem.domains[i] < 0 ? -1 : problem.classes[i]);
    }
  }

  tcakit::ChunkedDataset dataset() const {
    tcakit::ChunkedDataset data;
    data.n_features = X_.cols;
    data.domains = {-1, 1};
    data.class_names.names = {"a", "b", "c"};
    data.ask = [this](const tcakit::Question& question) {
      std::vector<std::string> answers;
      Index first = 0;
      for (const Index rows : sizes_) {
        const tcakit::MatrixView X(&X_.values[X_.cols * first], rows, X_.cols);
        const tcakit::Chunk chunk{question.reads_X ? X : tcakit::MatrixView(),
                                  {&domains_[first], rows},
                                  {&classes_[first], rows},
                                  {}};
        answers.push_back(tcakit::answer(question, chunk, first));
        first += rows;
      }
      return tcakit::join_answers(question, answers);
    };
    return data;
  }

 private:
  tcakit::Matrix X_;
  std::vector<Index> sizes_;
  std::vector<std::int32_t> domains_, classes_;
};

inline tcakit::Options options_for(Index components, tcakit::Method method = tcakit::Method::tca) {
  tcakit::Options options;
  options.method = method;
  options.n_components = components;
  return options;
}

inline tcakit::SparseMatrix to_sparse(const tcakit::Matrix& dense) {
  tcakit::SparseMatrix sparse;
  sparse.rows = dense.rows;
  sparse.cols = dense.cols;
  sparse.values = dense.values;
  for (Index e = 0; e < dense.rows * dense.cols; ++e) sparse.columns.push_back(e % dense.cols);
  for (Index i = 1; i <= dense.rows; ++i) sparse.offsets.push_back(i * dense.cols);
  return sparse;
}

// ‖a − b‖ / ‖b‖
inline double distance(const tcakit::Matrix& a, const tcakit::Matrix& b) {
  if (a.rows != b.rows || a.cols != b.cols) return HUGE_VAL;
  double error = 0;
  double size = 0;
  for (std::size_t e = 0; e < a.values.size(); ++e) {
    error += std::pow(a.values[e] - b.values[e], 2);
    size += std::pow(b.values[e], 2);
  }
  return std::sqrt(error / size);
}

}  // namespace testing
