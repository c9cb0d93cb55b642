#include "predict/memory.h"

#include <algorithm>

#include "kernel/tile.h"
#include "predict/view.h"

namespace tcakit::prediction {
namespace {

struct FitSizes {
  Shape shape;
  Index rows, sampled, landmarks, groups, columns;
  Index widest_row;  // in non-zero values
  bool mostly_zero;
};

double bytes_for(const Context& context, const FitSizes& sizes) {
  const bool classifies = sizes.shape.classifies;
  const double sampled = real(sizes.sampled);
  const double landmarks = real(sizes.landmarks);
  const double columns = real(sizes.columns);
  const double sets = real(sizes.shape.n_domains + 1 + sizes.groups);
  const double outputs = real(sizes.shape.width);
  const double narrow = real(View::width_bound(sizes.landmarks, false));
  const double widest = real(View::width_bound(sizes.landmarks, !classifies));
  const double block = real(std::min(Columns::most_block_rows, sizes.rows));

  // A sparse value is held with its column, in lists that may be twice as long while they grow.
  const double row = sizes.mostly_zero ? 5 * real(sizes.widest_row) + 4 : 1.1 * columns;
  const double rescalings = sizes.mostly_zero ? 16 * columns : 24 * sets * columns;
  // A view and its ridge hold the sample's features twice, the landmarks with their kernel, the
  // axes, the sums and the rotation. Three are alive at once, and a regressor keeps two more's
  // landmarks.
  const auto view = [&](double features) {
    return (2 * sampled + landmarks + 2 * features) * features + landmarks * (landmarks + row);
  };
  const double views = view(narrow) + 2 * view(widest) + 2 * landmarks * row;
  // The steps that build a view follow one another, so only the largest counts.
  const double eigenproblem = 6 * landmarks * landmarks + 2 * landmarks * row;
  const double recipe = landmarks * (landmarks + widest + 2 * row);
  const double sums = recipe + block * (row + landmarks + 2 * widest) + (sampled + widest) * widest;
  // An edge of the graph is held several times over while the Laplacian is made.
  const double graph = classifies ? sampled * (2 * row + widest + 200) : 0;
  const double scores = 16 * (sampled + widest + sets) * outputs + 4 * sets * (widest + sets);
  const double tiles = real(context.threads() * tile_size) * (row + 8 * real(tile_size));

  const double numbers =
      rescalings + views + std::max({eigenproblem, sums, graph}) + scores + tiles;
  return sizeof(double) * numbers;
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
  return set.bytes() + Examples::bytes(set) +
         Survey::bytes(std::min(set.rows().cols(), set.rows().stored_values()));
}

double fit_bytes(const Context& context, TrainingSet& set, Index n_landmarks) {
  const Index sampled = Examples::sample_bound(set, n_landmarks);
  const FitSizes as_sparse{shape_of(set),
                           set.rows().count(),
                           sampled,
                           std::min(n_landmarks, sampled),
                           Examples::group_bound(set),
                           std::min(set.rows().cols(), set.rows().stored_values()),
                           widest_stored_row(set.data().X),
                           true};
  FitSizes as_dense = as_sparse;
  as_dense.mostly_zero = false;
  as_dense.columns = std::min(as_dense.columns, Survey::most_dense_ratio * as_dense.widest_row);
  return reading_bytes(set) + std::max(bytes_for(context, as_sparse), bytes_for(context, as_dense));
}

double solving_bytes(const Context& context, const Examples& examples, const Survey& survey) {
  return bytes_for(context,
                   {examples.population.shape(), examples.population_size, examples.count(),
                    length(examples.landmarks), examples.grouping.count, survey.columns.count(),
                    survey.widest_row, survey.columns.mostly_zero});
}

}  // namespace tcakit::prediction
