#pragma once

#include "data/column_effects.h"
#include "population/population.h"
#include "tcakit/corrector.h"

namespace tcakit::correction {

// From raw covariates to the row u = [1, z − origin], where z has an indicator for each level of a
// category but its first.
struct CovariateDesign {
  std::vector<Index> levels;  // for each covariate, or 0 for a number
  RowVec origin;

  void fields(Message& message) { message(levels, origin); }
  // For each entry of z, its covariate.
  std::vector<Index> owners() const;
  void read(const Rows& covariates, Index row, RowVec& u) const;
};

// Its origin is 0. Refuses too many covariates.
CovariateDesign design_of(const CorrectorOptions& options, Index n_covariates);

// With f = centre + (z − origin) · slopes, a value x is corrected to f + (x − f − offset) / gain.
struct Corrector {
  CorrectorInfo info;
  Mat centres;  // shaped like the offsets
  // The row of the offsets for rows that come with no domain, or −1.
  Index usual_row = -1;
  CovariateDesign design;
  Mat slopes;

  // Of the reference, for further domains. The ranges run from the first decile to the last.
  ClassMoments reference;
  RowVec class_counts, ranges;
  // A predictor of its labels, which estimates a domain's shares and judges its shift.
  std::optional<Model> judge;

  // From paired standards, for the first domain: a row of filter weights for each corrected column.
  Mat filters;
};

// What a domain's rows, or those of one class in it, say of each column once the covariates'
// effects are taken off.
struct GroupMoments {
  std::int32_t domain, label;
  RowVec weights, means, squares;  // the squares are about the means
};

// The sums of a group's rows, where x is a row less its domain's origin.
struct GroupSums {
  std::int32_t domain = 0, label = 0;
  Mat gram, moment;  // Σ w uᵀu and Σ w uᵀx
  RowVec squares;
  std::vector<Mat> lacking;  // for each column, the gram of the rows that have no value there

  void fields(Message& message) { message(domain, label, gram, moment, squares, lacking); }
  void operator+=(const GroupSums& other);
};

// Each matrix has a row for each domain. A value beyond its bounds counts as missing. x gets one
// more column, its product with the scales, whose variance shows how much the columns have in
// common.
struct SumColumns : Asking<Topic::columns, std::vector<GroupSums>> {
  Mat origins, lowest, highest, scales;
  CovariateDesign design;

  void fields(Message& message) { message(origins, lowest, highest, scales, design); }
  Answer answer(const Context& context, const Portion& portion) const;
  static void join(Answer& total, const Answer& later);
};

// Least squares within the groups. Refuses a covariate that varies only between them.
Mat covariate_slopes(const Context& context, const std::vector<GroupSums>& groups,
                     const Corrector& corrector);
std::vector<GroupMoments> group_moments(const Context& context,
                                        const std::vector<GroupSums>& groups, const Mat& origins,
                                        const Mat& slopes);

// Gives the corrector an offset, a gain and a filter for each column of its first domain.
void learn_from_pairs(const Context& context, const MatrixView& on_reference,
                      const MatrixView& on_new, Corrector& corrector);
// What the filters add to a row of the corrected columns, from which the domain's means are taken.
RowVec filtered(const Mat& filters, const RowVec& centred);

// `state` has the names of the columns and the classes.
Model fit_corrector(const Context& context, Population population, Index n_covariates,
                    CorrectorInfo info, Model::State state);
Model corrector_for_domain(const Context& context, const Model& model, Population population,
                           const NewDomain& known);

}  // namespace tcakit::correction
