#include "terms/thin_factor.h"

#include "base/parallel.h"

namespace tcakit {
namespace {

// Threads share large sums by column. Small ones have too few columns for that, so each stretch of
// rows gets a copy of its own.
constexpr Index most_copied_sums = 1024;
constexpr Index most_copies = 32;

}  // namespace

template <class Visit>
void ThinFactor::for_rows(Index first, Index count, const Visit& visit) const {
  std::vector<Entry> entries;
  for (Index i = first; i < first + count; ++i) {
    entries.clear();
    f_.entries(i, entries);
    visit(i, weight_at(f_.weights, i), entries);
  }
}

ThinFactor::ThinFactor(Definition definition)
    : Term(Shape::thin),
      f_(std::move(definition)),
      totals_(Vec::Zero(f_.width)),
      squares_(totals_) {
  for_rows(0, f_.rows, [this](Index, double weight, const std::vector<Entry>& entries) {
    for (const Entry& entry : entries) {
      totals_(entry.column) += weight * entry.value;
      squares_(entry.column) += weight * entry.value * entry.value;
    }
  });
}

// A space holds the moment in up to three sets of coordinates, and a solve copies Eᵀ P five times.
Demand ThinFactor::demand(Index width, Index mixed_width) {
  Demand demand;
  demand.bytes = 3 * 8 * real(width) * real(mixed_width + 2);
  demand.bytes_per_column = 8 * real(3 * width + 5 * std::max(width, mixed_width));
  demand.bytes_per_component = 3 * 8 * real(width);
  return demand;
}

Moment ThinFactor::zero_moment(Index columns) const {
  return {Mat::Zero(f_.width, columns), totals_, squares_};
}

void ThinFactor::add_sums(const Context& context, Index first, const ConstMatRef& block,
                          MatRef sums) const {
  const auto add = [&](Index top, Index rows, Index left, MatRef to) {
    for_rows(first + top, rows, [&](Index i, double weight, const std::vector<Entry>& entries) {
      for (const Entry& entry : entries) {
        to.row(entry.column) +=
            weight * entry.value * block.row(i - first).segment(left, to.cols());
      }
    });
  };
  if (sums.size() > most_copied_sums) {
    parallel_blocks(context, block.cols(), 128, [&](Index left, Index cols, int) {
      add(0, block.rows(), left, sums.middleCols(left, cols));
    });
    return;
  }
  const Index step = std::max(rows_per_task(block.cols()), ceil_div(block.rows(), most_copies));
  sums += sum_of_blocks(context, block.rows(), step, [&](Index top, Index rows) {
    Mat copy = Mat::Zero(sums.rows(), sums.cols());
    add(top, rows, 0, copy);
    return copy;
  });
}

void ThinFactor::add_columns(const Context& context, const ConstMatRef& centred,
                             Moment& moment) const {
  const Index fresh = centred.cols() - moment.values.cols();
  moment.values.conservativeResize(Eigen::NoChange, centred.cols());
  moment.values.rightCols(fresh).setZero();
  add_sums(context, 0, centred.rightCols(fresh), moment.values.rightCols(fresh));
}

void ThinFactor::add_rows(const Context& context, const FeatureBlock& block, Moment& moment) const {
  add_sums(context, block.first, block.features, moment.values);
}

std::vector<FactorEntry> ThinFactor::factor_entries(Index first, Index count) const {
  std::vector<FactorEntry> found;
  for_rows(first, count, [&](Index i, double weight, const std::vector<Entry>& entries) {
    for (const Entry& entry : entries)
      found.push_back({i - first, entry.column, weight * entry.value});
  });
  return found;
}

void ThinFactor::add_rounded_rows(const Context& context, const RoundedFeatureBlock& block,
                                  Moment& moment) const {
  const std::vector<FactorEntry> entries = factor_entries(block.first, block.features.rows());
  parallel_for(context, block.features.bands(), [&](Index k, int) {
    const RoundedBlock::Band band = block.features.band(k);
    for (const FactorEntry& entry : entries) {
      context.simd().f32.add_scaled(entry.value, band.row(entry.row).data(), band.cols(),
                                    &moment.values(entry.column, k * RoundedBlock::band_width));
    }
  });
}

void ThinFactor::spread(const Context& context, const Mat& coefficients, const RowVec& offset,
                        MatRef out) const {
  parallel_blocks(
      context, out.rows(), rows_per_task(out.cols()), [&](Index first, Index rows, int) {
        for_rows(first, rows, [&](Index i, double weight, const std::vector<Entry>& entries) {
          if (f_.centred) out.row(i) -= weight * offset;
          for (const Entry& entry : entries) {
            out.row(i) += weight * entry.value * coefficients.row(entry.column);
          }
        });
      });
}

void ThinFactor::add_product(const Context& context, const Components& z, const RowVec& factors,
                             MatRef y) const {
  Mat coefficients = z.thin * factors.asDiagonal();
  if (f_.mix) coefficients = product(context, f_.mix(totals_).transpose(), coefficients);
  spread(context, coefficients, product(context, totals_.transpose(), coefficients) / z.count, y);
}

ThinRows ThinFactor::thin_rows(const Context& context, const Moment& moment, const RowVec& mean,
                               double count) const {
  ThinRows rows{moment.values, moment.squares.cwiseSqrt()};
  Vec totals = moment.totals;
  if (f_.mix) {
    const Mat mix = f_.mix(moment.totals);
    rows = {product(context, mix, moment.values), (mix.cwiseAbs2() * moment.squares).cwiseSqrt()};
    totals = mix * totals;
  }
  // The moment is of H P, so the mean is still to come. A difference of means has none of it, and
  // rounding in its total must not bring a large mean in.
  for (Index k = 0; k < totals.size() && !f_.centred; ++k) {
    if (std::abs(totals(k)) > 1e-9 * rows.lengths(k) * std::sqrt(count)) {
      rows.values.row(k) += totals(k) * mean;
      rows.with_mean = true;
    }
  }
  return rows;
}

Mat ThinFactor::columns(const Context& context, Index first, Index count) const {
  const Mat mix = f_.mix ? Mat(f_.mix(totals_).middleRows(first, count).transpose())
                         : Mat(Mat::Identity(f_.width, f_.width).middleCols(first, count));
  Mat values = Mat::Zero(f_.rows, count);
  spread(context, mix, RowVec::Zero(count), values);
  return values;
}

Mat ThinFactor::start_vectors(const Context& context) const { return columns(context, 0, rank()); }

Mat ThinFactor::mixed(const Context& context, Mat sums) const {
  return f_.mix ? product(context, f_.mix(totals_), sums) : std::move(sums);
}

Mat ThinFactor::transposed_times(const Context& context, const ConstMatRef& block) const {
  Mat sums = Mat::Zero(f_.width, block.cols());
  add_sums(context, 0, block, sums);
  return mixed(context, std::move(sums));
}

Mat ThinFactor::overlap(const Context& context, const ThinFactor& other) const {
  Mat sums = Mat::Zero(f_.width, other.f_.width);
  std::vector<Entry> theirs;
  for_rows(0, f_.rows, [&](Index i, double weight, const std::vector<Entry>& ours) {
    theirs.clear();
    other.f_.entries(i, theirs);
    for (const Entry& a : ours) {
      for (const Entry& b : theirs) sums(a.column, b.column) += weight * a.value * b.value;
    }
  });
  return other.mixed(context, mixed(context, std::move(sums)).transpose()).transpose();
}

}  // namespace tcakit
