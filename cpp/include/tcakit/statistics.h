#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tcakit/options.h"
#include "tcakit/runtime.h"

namespace tcakit {

enum class Estimate : std::uint8_t { biased, unbiased };

// The squared maximum mean discrepancy. An unset gamma is chosen from the rows of both samples.
// For a precomputed kernel, X and Y hold each sample's rows of the kernel matrix of both.
// With n_landmarks, the kernel is its Nyström approximation on so many rows, which the seed picks.
// The time is then linear in the rows.
TCAKIT_API double mmd(const MatrixView& X, const MatrixView& Y, const Kernel& kernel = {},
                      Estimate estimate = Estimate::biased, const Runtime& runtime = {},
                      std::optional<Index> n_landmarks = {}, std::uint64_t seed = 0);

struct MmdTest {
  double statistic;  // the biased squared MMD
  double p_value;    // (1 + permutations that reach the statistic) / (1 + permutations)
  std::vector<double> null_distribution;
};

// `groups` has a number for each row of X and then of Y, and the permutations move whole groups. A
// number that both samples have is one group that was measured twice, whose halves change places.
TCAKIT_API MmdTest mmd_test(const MatrixView& X, const MatrixView& Y, const Kernel& kernel = {},
                            Index n_permutations = 999, std::uint64_t seed = 0,
                            const Runtime& runtime = {}, std::optional<Index> n_landmarks = {},
                            Span<std::int32_t> groups = {});

// tr(H K H K_y) / (n − 1)², for paired rows. Where a kernel is precomputed, its matrix is given.
TCAKIT_API double hsic(const MatrixView& X, const MatrixView& Y, const Kernel& kernel = {},
                       const Kernel& kernel_y = {}, const Runtime& runtime = {});

}  // namespace tcakit
