// How TH and THC read the description of a column-major BLAS operand.
#pragma once

#include <c10/util/Exception.h>

#include <algorithm>
#include <cstdint>

namespace thc_torch {

inline bool is_transposed(char trans) {
  if (trans == 'n' || trans == 'N') return false;
  TORCH_CHECK(trans == 't' || trans == 'T' || trans == 'c' || trans == 'C', "trans must be one of: t, n, c");
  return true;
}

// `rows` and `columns` are those after `trans`. Callers pass a tensor's stride, which is arbitrary when only one
// column is stored; TH mended that, where BLAS would refuse it.
inline int64_t leading_dimension(char trans, int64_t rows, int64_t columns, int64_t given) {
  if (is_transposed(trans)) std::swap(rows, columns);
  const int64_t least = std::max<int64_t>(rows, 1);
  if (columns <= 1) return least;
  TORCH_CHECK(given >= least, "leading dimension should be at least ", least, ", but is ", given);
  return given;
}

}  // namespace thc_torch
