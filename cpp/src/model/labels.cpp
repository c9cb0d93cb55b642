#include "model/labels.h"

#include <cmath>

#include "base/check.h"
#include "base/input.h"
#include "model/domains.h"

namespace tcakit {
namespace {

RowFactor standardised_targets(const Context& context, const MatrixView& targets,
                               const std::vector<Index>& labelled) {
  Mat known = Rows(targets).select(labelled).to_dense(context);
  for (Index i = 0; i < known.rows(); ++i) {
    require(known.row(i).allFinite(), "y is NaN or infinite on row ", labelled[i],
            ", which is labelled; leave it out with labeled=");
  }
  for (Index j = 0; j < known.cols(); ++j) {
    auto column = known.col(j).array();
    require(column.minCoeff() < column.maxCoeff(), "column ", j, " of y is constant (", column(0),
            ") on the labelled rows");
    column -= column.mean();
    column *= std::sqrt(known.rows()) / column.matrix().stableNorm();
  }
  RowFactor factor{targets.cols, {}, Mat::Zero(targets.rows, targets.cols)};
  factor.values(labelled, Eigen::all) = known;
  return factor;
}

}  // namespace

RowFactor read_labels(const Context& context, const Dataset& data) {
  const Index rows = data.X.rows;
  require(data.labeled.empty() || data.labeled.size == rows, "labeled has ", data.labeled.size,
          " entries, but X has ", rows, " rows");
  const bool real = data.targets.rows > 0;
  require(real == data.classes.empty(), "this method needs y: either classes or targets");
  const Index given = real ? data.targets.rows : data.classes.size;
  require(given == rows, "y has ", given, " entries, but X has ", rows, " rows");

  const auto is_labelled = [&data](Index i) {
    return data.labeled.empty() ? data.domains.empty() || data.domains[i] >= 0
                                : data.labeled[i] != 0;
  };
  std::vector<Index> labelled;
  for (Index i = 0; i < rows; ++i) {
    if (is_labelled(i)) labelled.push_back(i);
  }
  require(!labelled.empty(), "no row is labelled: sample_domain marks every row as a target, or ",
          "labeled is false throughout");
  if (real) {
    check_layout(data.targets, "y");
    return standardised_targets(context, data.targets, labelled);
  }
  std::vector<std::int32_t> classes;
  RowFactor factor = encode(data.classes, is_labelled, classes);
  require(factor.width > 1, "y has only one class on the labelled rows; it needs two or more");
  return factor;
}

}  // namespace tcakit
