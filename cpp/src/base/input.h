#pragma once

#include <optional>

#include "base/rows.h"

namespace tcakit {

// Refuses a view that is empty or whose CSR structure is broken. Reads no value.
void check_layout(const MatrixView& view, const char* name);

enum class Gaps : std::uint8_t { refused, allowed };

// check_layout, and as a rule refuses NaN and infinity. It names the first place.
void check_matrix(const Context& context, const MatrixView& view, const char* name,
                  Gaps gaps = Gaps::refused);

// check_matrix on both, which must have the same features.
void check_samples(const Context& context, const MatrixView& X, const MatrixView& Y);

// Refuses a dense matrix that is not square, or not symmetric up to rounding.
void check_symmetric(const Context& context, const Rows& rows, const char* name);

void check_output(const OutputView& out, Index rows, Index cols);

// Refuses a list that is not empty and has no entry for each row, or a negative or non-finite one.
void check_weights(Span<double> weights, Index rows);

void check_positive(double value, const char* name);

// The first row that differs from row 0.
std::optional<Index> first_distinct_row(const Context& context, const Rows& rows);

}  // namespace tcakit
