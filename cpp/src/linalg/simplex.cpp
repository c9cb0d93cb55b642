// Wolfe's method (Mathematical Programming 11, 1976). It adds the point that lowers the norm most
// steeply, moves to the best affine combination of the chosen points, and drops any whose share
// falls to 0 on the way.

#include "linalg/factor.h"

namespace tcakit {
namespace {

// The shares, of any sign, that sum to 1 and give the least norm. None if the points are dependent.
Vec best_affine_shares(const Context& context, const Mat& products, double scale) {
  Mat lower = products.array() + scale;
  if (!cholesky(context, lower)) return {};
  Mat shares = Mat::Ones(lower.rows(), 1);
  solve_lower(context, lower, shares);
  solve_lower_transposed(context, lower, shares);
  return shares.col(0) / shares.sum();
}

// Moves the chosen points' shares to their best positive values. False if rounding prevents it.
bool solve_on_support(const Context& context, const Mat& products, double scale,
                      std::vector<Index>& chosen, Vec& shares) {
  for (;;) {
    const Vec goal = best_affine_shares(context, products(chosen, chosen), scale);
    if (goal.size() == 0) return false;
    const Vec now = shares(chosen);
    double step = 1;
    Index blocking = -1;
    for (Index k = 0; k < goal.size(); ++k) {
      if (goal(k) >= 0 || now(k) / (now(k) - goal(k)) >= step) continue;
      step = now(k) / (now(k) - goal(k));
      blocking = k;
    }
    shares(chosen) = (now + step * (goal - now)).cwiseMax(0);
    if (blocking < 0) return true;
    shares(chosen[blocking]) = 0;
    chosen.erase(chosen.begin() + blocking);
  }
}

}  // namespace

Vec nearest_mixture(const Context& context, const Mat& products) {
  const double scale = products.diagonal().maxCoeff();
  std::vector<Index> chosen(1);
  products.diagonal().minCoeff(chosen.data());
  Vec shares = Vec::Unit(products.rows(), chosen[0]);
  for (double previous = HUGE_VAL;;) {
    context.poll();
    Vec slopes = products * shares;
    const double norm = shares.dot(slopes);
    for (const Index k : chosen) slopes(k) = HUGE_VAL;
    Index steepest = 0;
    if (norm >= previous || slopes.minCoeff(&steepest) >= norm - 16 * epsilon * scale) break;
    previous = norm;
    chosen.push_back(steepest);
    if (!solve_on_support(context, products, scale, chosen, shares)) break;
  }
  return shares / shares.sum();
}

}  // namespace tcakit
