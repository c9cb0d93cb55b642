#pragma once

#include "terms/term.h"

namespace tcakit {

// The term ‖Eᵀz‖², where E = S F Mᵀ has few columns: differences of means, labels or covariates.
// F is never stored. Its rows are asked for one at a time.
class ThinFactor : public Term {
 public:
  struct Definition {
    Index rows;
    Span<double> weights;
    Index width;  // of F
    // Appends a row's non-zero entries. Threads call it at the same time.
    std::function<void(Index row, std::vector<Entry>& entries)> entries;
    // Whether the term acts on H z.
    bool centred = false;
    // M, given the weighted totals of F's columns, and its number of rows. Unset: M = I.
    std::function<Mat(const Vec& totals)> mix{};
    Index mixed_width = 0;
  };

  explicit ThinFactor(Definition definition);

  // For a factor of this width. `mixed_width` is 0 if it has no M.
  static Demand demand(Index width, Index mixed_width = 0);

  Index rank() const override { return f_.mix ? f_.mixed_width : f_.width; }
  Moment zero_moment(Index columns) const override;
  void add_columns(const Context& context, const ConstMatRef& centred,
                   Moment& moment) const override;
  void add_rows(const Context& context, const FeatureBlock& block, Moment& moment) const override;
  std::vector<FactorEntry> factor_entries(Index first, Index count) const override;
  void add_rounded_rows(const Context& context, const RoundedFeatureBlock& block,
                        Moment& moment) const override;
  void add_product(const Context& context, const Components& z, const RowVec& factors,
                   MatRef y) const override;
  ThinRows thin_rows(const Context& context, const Moment& moment, const RowVec& mean,
                     double count) const override;
  Mat start_vectors(const Context& context) const override;

  // `count` columns of E, from `first` on.
  Mat columns(const Context& context, Index first, Index count) const;
  // Eᵀ block
  Mat transposed_times(const Context& context, const ConstMatRef& block) const;
  // Eᵀ S⁻¹ E′ for the other term's E′. With whole weights, that is EᵀE′ on the repeated rows.
  Mat overlap(const Context& context, const ThinFactor& other) const;

 private:
  // Calls visit(row, weight, entries) for each of `count` rows from `first` on.
  template <class Visit>
  void for_rows(Index first, Index count, const Visit& visit) const;
  // sums ← sums + (rows of S F from `first` on)ᵀ block
  void add_sums(const Context& context, Index first, const ConstMatRef& block, MatRef sums) const;
  // out ← out + S (F coefficients − offset)
  void spread(const Context& context, const Mat& coefficients, const RowVec& offset,
              MatRef out) const;
  // M sums
  Mat mixed(const Context& context, Mat sums) const;

  Definition f_;
  Vec totals_, squares_;  // over this term's own rows, which in a chunked fit are one chunk's
};

}  // namespace tcakit
