// Adds the factories of PyTorch 0.4, which took the type first, as in at::zeros(at::CUDA(at::kFloat), {2, 3}).
#pragma once
#pragma GCC system_header

#include_next <ATen/Functions.h>
#include <ATen/core/DeprecatedTypeProperties.h>

namespace at {

inline Tensor zeros(const DeprecatedTypeProperties &type, IntArrayRef sizes) { return zeros(sizes, type.options()); }
inline Tensor ones(const DeprecatedTypeProperties &type, IntArrayRef sizes) { return ones(sizes, type.options()); }

}  // namespace at
