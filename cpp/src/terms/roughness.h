#pragma once

#include "terms/term.h"

namespace tcakit {

// The term zᵀ𝓛z = Σ mᵢⱼ (zᵢ − zⱼ)² over the edges of a graph, given as its Laplacian.
class Roughness : public Term {
 public:
  // The weights must outlive the term. The Laplacian already counts them.
  Roughness(SparseMatrix laplacian, Span<double> weights)
      : Term(Shape::square), laplacian_(std::move(laplacian)), weights_(weights) {}

  // For a Laplacian with at most so many entries, and its making.
  static Demand demand(Index entries);

  Index entries() const { return length(laplacian_.values); }

  Moment zero_moment(Index columns) const override { return {Mat::Zero(columns, columns), {}, {}}; }
  void add_columns(const Context& context, const ConstMatRef& centred,
                   Moment& moment) const override;
  void add_rows(const Context& context, const FeatureBlock& block, Moment& moment) const override;
  void add_rounded_rows(const Context& context, const RoundedFeatureBlock& block,
                        Moment& moment) const override;
  void add_product(const Context& context, const Components& z, const RowVec& factors,
                   MatRef y) const override;
  Vec diagonal() const override;

 private:
  SparseMatrix laplacian_;
  Span<double> weights_;
};

}  // namespace tcakit
