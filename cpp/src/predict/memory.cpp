#include "predict/memory.h"

#include <algorithm>

#include "kernel/tile.h"
#include "predict/view.h"

namespace tcakit::prediction {
namespace {

struct FitSizes {
  Index sampled, landmarks, groups, columns;
  Index widest_row;  // in non-zero values
  bool mostly_zero;
};

double bytes_for(const Context& context, TrainingSet& set, const FitSizes& sizes) {
  const bool classifies = !set.labels().real();
  const double sampled = real(sizes.sampled);
  const double landmarks = real(sizes.landmarks);
  const double columns = real(sizes.columns);
  const double sets = real(set.domains().count + 1 + sizes.groups);
  const double outputs = real(set.labels().width);
  const double narrow = real(View::width_bound(sizes.landmarks, false));
  const double widest = real(View::width_bound(sizes.landmarks, !classifies));
  const double block = real(std::min(Columns::most_block_rows, set.rows().count()));

  // A sparse value is held with its column, in lists that may be twice as long while they grow.
  const double row = sizes.mostly_zero ? 5 * real(sizes.widest_row) + 4 : 1.1 * columns;
  const double rescalings = sizes.mostly_zero ? 16 * columns : 24 * sets * columns;
  // A view and its ridge hold the sample's features twice, the landmarks with their kernel, the
  // axes and the rotation. Three are alive at once, and a regressor keeps two more's landmarks.
  const auto view = [&](double features) {
    return (2 * sampled + landmarks + features) * features + landmarks * (landmarks + row);
  };
  const double views = view(narrow) + 2 * view(widest) + 2 * landmarks * row;
  // The steps that build a view follow one another, so only the largest counts.
  const double eigenproblem = 6 * landmarks * landmarks + 2 * landmarks * row;
  const double sums = block * (row + landmarks + 2 * widest) + (sampled + widest) * widest;
  // An edge of the graph is held several times over while the Laplacian is made.
  const double graph = classifies ? sampled * (2 * row + widest + 200) : 0;
  const double scores = 16 * (sampled + widest + sets) * outputs + 4 * sets * (widest + sets);
  const double tiles = real(context.threads() * tile_size) * (row + 8 * real(tile_size));

  const double numbers =
      rescalings + views + std::max({eigenproblem, sums, graph}) + scores + tiles;
  return reading_bytes(set) + sizeof(double) * numbers;
}

Index widest_stored_row(const MatrixView& X) {
  if (!X.sparse()) return X.cols;
  Index widest = 0;
  for (Index i = 0; i < X.rows; ++i) {
    widest = std::max(widest, index_at(X, X.offsets, i + 1) - index_at(X, X.offsets, i));
  }
  return widest;
}

}  // namespace

double reading_bytes(TrainingSet& set) {
  return set.bytes() + Examples::bytes(set) + Survey::bytes(set.rows());
}

double fit_bytes(const Context& context, TrainingSet& set, Index n_landmarks) {
  const Index sampled = Examples::sample_bound(set, n_landmarks);
  const FitSizes as_sparse{sampled,
                           std::min(n_landmarks, sampled),
                           Examples::group_bound(set),
                           std::min(set.rows().cols(), set.rows().stored_values()),
                           widest_stored_row(set.data().X),
                           true};
  FitSizes as_dense = as_sparse;
  as_dense.mostly_zero = false;
  as_dense.columns = std::min(as_dense.columns, Survey::most_dense_ratio * as_dense.widest_row);
  return std::max(bytes_for(context, set, as_sparse), bytes_for(context, set, as_dense));
}

double fit_bytes(const Context& context, TrainingSet& set, const Examples& examples,
                 const Survey& survey) {
  return bytes_for(context, set,
                   {examples.sampled, length(examples.landmarks), examples.group_shares.size(),
                    survey.columns.count(), survey.widest_row, survey.columns.mostly_zero});
}

}  // namespace tcakit::prediction
