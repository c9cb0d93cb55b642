#include "predict/memory.h"

#include "kernel/tile.h"
#include "predict/view.h"

namespace tcakit::prediction {

double reading_bytes(TrainingSet& set) {
  return set.bytes() + Examples::bytes(set) + Survey::bytes(set.rows());
}

double fit_bytes(const Context& context, TrainingSet& set, const Examples& examples,
                 const Survey& survey) {
  const double sampled = real(examples.sampled);
  const double landmarks = real(length(examples.landmarks));
  const double columns = real(survey.columns.count());
  const double block = real(std::min(survey.columns.block_rows(), examples.count()));
  const double sets = real(examples.n_domains + 1 + examples.group_shares.size());
  const double outputs = real(examples.width);
  const auto width = [&](bool all_components) {
    return real(View::width_bound(length(examples.landmarks), all_components));
  };
  const double widest = width(!examples.classifies());

  // A sparse value is held with its column, in lists that may be twice as long while they grow.
  const double row = survey.columns.mostly_zero ? 5 * real(survey.widest_row) + 4 : 1.1 * columns;
  const double rescalings = survey.columns.mostly_zero ? 16 * columns : 24 * sets * columns;
  // A view and its ridge hold the sample's features twice, the landmarks with their kernel, the
  // axes and the rotation. Three are alive at once.
  const auto view = [&](double features) {
    return (2 * sampled + landmarks + features) * features + landmarks * (landmarks + row);
  };
  // A regressor's earlier views leave their landmarks behind.
  const double views = view(width(false)) + 2 * view(widest) + 2 * landmarks * row;
  // The steps that build a view follow one another, so only the largest counts.
  const double eigenproblem = 6 * landmarks * landmarks + 2 * landmarks * row;
  const double sums = block * (row + landmarks + 2 * widest) + sampled * widest + widest * widest;
  const double graph = examples.classifies() ? sampled * (2 * row + widest + 200) : 0;
  const double scores = 16 * (sampled + widest + sets) * outputs + 4 * sets * (widest + sets);
  const double tiles = real(context.threads() * tile_size) * (row + 8 * real(tile_size));

  const double numbers =
      rescalings + views + std::max({eigenproblem, sums, graph}) + scores + tiles;
  return reading_bytes(set) + sizeof(double) * numbers;
}

}  // namespace tcakit::prediction
