// The dense formulas, in a program that has an Eigen of its own.

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cstdlib>

#include "testing.h"

namespace {

using namespace tcakit;
using namespace testing;
using Dense = Eigen::MatrixXd;

Dense dense(const Matrix& matrix) {
  return Eigen::Map<const Dense>(matrix.values.data(), matrix.cols, matrix.rows).transpose();
}

Dense kernel_of(const Dense& X, const Kernel& kernel) {
  const double gamma = kernel.gamma.value_or(1);
  return Dense::NullaryExpr(X.rows(), X.rows(), [&](Index i, Index j) {
    const Eigen::VectorXd step = X.row(i) - X.row(j);
    switch (kernel.type) {
      case KernelType::rbf: return std::exp(-gamma * step.squaredNorm());
      case KernelType::laplacian: return std::exp(-gamma * step.lpNorm<1>());
      case KernelType::exponential: return std::exp(-gamma * step.norm());
      default: return X.row(i).dot(X.row(j));
    }
  });
}

Eigen::VectorXd mean_difference(const Problem& problem) {
  Eigen::VectorXd e(problem.X.rows);
  for (Index i = 0; i < e.size(); ++i) {
    const std::int32_t domain = problem.domains[i];
    e(i) = domain /
           static_cast<double>(std::count(problem.domains.begin(), problem.domains.end(), domain));
  }
  return e;
}

Dense laplacian_of(const Dense& X, Index k, double sigma) {
  const Dense weights = kernel_of(X, {KernelType::rbf, 0.5 / (sigma * sigma)});
  Dense M = Dense::Zero(X.rows(), X.rows());
  for (Index i = 0; i < X.rows(); ++i) {
    Eigen::VectorXd left = weights.row(i);
    for (Index found = 0, j = i; found < k; ++found) {
      left(j) = -1;
      const double weight = left.maxCoeff(&j);
      M(i, j) = M(j, i) = weight;
    }
  }
  return Dense(M.rowwise().sum().asDiagonal()) - M;
}

void check_fit(Index rows, KernelType type, Method method) {
  const Problem problem(rows, 5);
  Options options = options_for(3, method);
  options.kernel.type = type;
  options.sigma = 1;
  options.graph_weight = 0.1;
  const Dense X = dense(problem.X);
  const Dense K = kernel_of(X, resolve_gamma(problem.X, options.kernel));
  const Dense HK = K.rowwise() - K.colwise().mean();
  const Eigen::VectorXd shift = K * mean_difference(problem);
  Dense A = shift * shift.transpose() + 0.01 * Dense::Identity(rows, rows);
  Dense B = HK.transpose() * HK;
  if (method == Method::sstca) {
    Dense sums = Dense::Zero(3, rows);
    for (Index i = 0; i < rows; ++i) {
      if (problem.domains[i] > 0) sums.row(problem.classes[i]) += HK.row(i);
    }
    A += options.graph_weight * K * laplacian_of(X, options.n_neighbors, 1) * K;
    B = (1 - options.label_weight) * B + options.label_weight * sums.transpose() * sums;
  }
  const Eigen::GeneralizedSelfAdjointEigenSolver<Dense> solver(B, A);

  for (const std::string& isa : config().isas) {
    set_variable("TCAKIT_ISA", isa);
    const Embedded fitted = fit_transform(problem.dataset(), options);
    EXPECT(fitted.model.report().isa == isa);
    for (Index j = 0; j < 3; ++j) {
      const Eigen::VectorXd z = K * solver.eigenvectors().col(rows - 1 - j).normalized();
      const Eigen::VectorXd found = dense(fitted.embedding).col(j);
      EXPECT(std::abs(fitted.model.eigenvalues()[j] / solver.eigenvalues()(rows - 1 - j) - 1) <
             1e-5);
      EXPECT(std::min((found - z).norm(), (found + z).norm()) < 1e-5 * z.norm());
    }
  }
}

void fits() {
  for (const KernelType type :
       {KernelType::rbf, KernelType::laplacian, KernelType::exponential, KernelType::linear}) {
    check_fit(61, type, Method::sstca);
    check_fit(61, type, Method::tca);
  }
  check_fit(201, KernelType::rbf, Method::tca);
  check_fit(361, KernelType::rbf, Method::sstca);
}

void statistics() {
  const Problem first(140, 3);
  const Problem second(140, 2);
  const Kernel kernel{KernelType::rbf, 0.2};
  const Dense K = kernel_of(dense(first.X), kernel);
  EXPECT((dense(kernel_matrix(first.X, first.X, kernel)) - K).norm() < 1e-11);

  const Dense H = Dense::Identity(140, 140).array() - 1.0 / 140;
  const double expected = (H * K * H * kernel_of(dense(second.X), kernel)).trace() / (139 * 139);
  EXPECT(std::abs(hsic(first.X, second.X, kernel, kernel) - expected) < 1e-12);

  const MatrixView top(first.X.values.data(), 40, 3);
  const MatrixView bottom(&first.X.values[120], 100, 3);
  const double discrepancy = K.topLeftCorner(40, 40).mean() + K.bottomRightCorner(100, 100).mean() -
                             2 * K.topRightCorner(40, 100).mean();
  EXPECT(std::abs(mmd(top, bottom, kernel) - discrepancy) < 1e-12);
  EXPECT(std::abs(mmd_test(top, bottom, kernel, 19).statistic - discrepancy) < 1e-12);

  const SparseMatrix sparse = knn_laplacian(first.X, 4, 1.0);
  Dense difference = laplacian_of(dense(first.X), 4, 1);
  for (Index i = 0; i < 140; ++i) {
    for (Index e = sparse.offsets[i]; e < sparse.offsets[i + 1]; ++e) {
      difference(i, sparse.columns[e]) -= sparse.values[e];
    }
  }
  EXPECT(difference.norm() < 1e-12);
}

}  // namespace

int main() { return run({{"fits", fits}, {"statistics", statistics}}); }
