#pragma once

// Every method takes the largest θ of B w = θ A w, where
//   A = K (E Eᵀ + λ𝓛) K + μI,   B = K H (γ Y Yᵀ + (1 − γ) I) H K.

#include <cstdint>
#include <vector>

#include "base/context.h"
#include "base/matrix.h"

namespace tcakit {

// A thin matrix with a row for each data row: indicators of groups, or real values.
struct RowFactor {
  Index width = 0;
  std::vector<std::int32_t> codes;  // the column of each row's 1, or −1 for none
  Mat values;                       // used if there are no codes

  // sums ← sums + (this factor's rows from `first`)ᵀ block
  void add_sums(const Context& context, Index first, const ConstMatRef& block, MatRef sums) const;
  Mat sums(const Context& context, const ConstMatRef& block) const;
  // out ← out + this · coefficients
  void add_product_to(const Context& context, const Mat& coefficients, MatRef out) const;
  Vec column_totals() const;
};

struct Objective {
  // E = groups · contrastᵀ. A group is a domain, or for JDA a class within a domain.
  RowFactor groups;
  Mat contrast;
  RowFactor labels;        // Y
  SparseMatrix laplacian;  // 𝓛, if graph_weight > 0
  double mu = 0;
  double label_weight = 0;  // γ
  double graph_weight = 0;  // λ

  bool has_graph() const { return graph_weight > 0; }
};

// What an objective needs of P = K V, for an orthonormal basis V.
struct Moments {
  double count = 0;
  RowVec mean;
  Mat scatter;      // Pᵀ H P
  Mat group_sums;   // groupsᵀ H P
  Vec group_sizes;  // groupsᵀ 1
  Mat label_sums;   // Yᵀ H P
  Mat roughness;    // Pᵀ 𝓛 P

  // Eᵀ P
  Mat shifts(const Mat& contrast) const;
};

}  // namespace tcakit
