#include "model/domains.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/check.h"

namespace tcakit {

RowFactor encode(Span<std::int32_t> values, const std::function<bool(Index)>& used,
                 std::vector<std::int32_t>& distinct) {
  std::set<std::int32_t> seen;
  for (Index i = 0; i < values.size; ++i) {
    if (used(i)) seen.insert(values[i]);
  }
  distinct.assign(seen.begin(), seen.end());
  RowFactor factor{length(distinct), std::vector<std::int32_t>(values.size, -1), {}};
  for (Index i = 0; i < values.size; ++i) {
    if (!used(i)) continue;
    const auto place = std::lower_bound(distinct.begin(), distinct.end(), values[i]);
    factor.codes[i] = static_cast<std::int32_t>(place - distinct.begin());
  }
  return factor;
}

void check_domain_count(Index count) {
  constexpr Index most = 1000;
  require(count >= 1 && count <= most, "sample_domain has ", count,
          " distinct values; it must name from 1 to ", most, " domains");
}

void warn_if_one_domain(const Context& context, Index count) {
  if (count > 1) return;
  context.warn(Warning::Kind::data,
               "all rows are in one domain, so nothing is adapted: give sample_domain, or call "
               "adapt with the source and the target");
}

Domains read_domains(const Dataset& data) {
  if (data.domains.empty()) return {{1, std::vector<std::int32_t>(data.X.rows), {}}, 0};
  require(data.domains.size == data.X.rows, "sample_domain has ", data.domains.size,
          " entries, but X has ", data.X.rows, " rows");
  std::vector<std::int32_t> numbers;
  RowFactor members = encode(data.domains, [](Index) { return true; }, numbers);
  check_domain_count(members.width);
  return {std::move(members),
          std::lower_bound(numbers.begin(), numbers.end(), 0) - numbers.begin()};
}

// The mean of (uₐ − u_b)(uₐ − u_b)ᵀ over pairs is 2/(D − 1) · U (I − 11ᵀ/D) Uᵀ, where uₐ averages
// over domain a. Helmert's rows factor that centring matrix.
Mat domain_contrast(const Vec& sizes) {
  const Index count = sizes.size();
  Mat contrast = Mat::Zero(count - 1, count);
  for (Index k = 1; k < count; ++k) {
    const double scale = std::sqrt(2 / static_cast<double>((count - 1) * k * (k + 1)));
    contrast.row(k - 1).head(k) = scale * sizes.head(k).cwiseInverse();
    contrast(k - 1, k) = -scale * static_cast<double>(k) / sizes(k);
  }
  return contrast;
}

Objective weights_of(const Options& options) {
  Objective objective;
  objective.mu = options.mu.value_or(options.method == Method::jda ? 0.1 : 0.01);
  if (options.method == Method::sstca) {
    objective.label_weight = options.label_weight;
    objective.graph_weight = options.graph_weight;
  }
  return objective;
}

}  // namespace tcakit
