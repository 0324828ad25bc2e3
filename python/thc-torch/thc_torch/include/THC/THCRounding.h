// Grid-size arithmetic, for host and device code.
#pragma once

#include <c10/macros/Macros.h>

template <typename T>
C10_HOST_DEVICE constexpr T THCCeilDiv(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename T>
C10_HOST_DEVICE constexpr T THCRoundUp(T value, T multiple) {
  return THCCeilDiv(value, multiple) * multiple;
}
