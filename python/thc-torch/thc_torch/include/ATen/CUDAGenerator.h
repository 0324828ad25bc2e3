// Renamed in PyTorch 1.6.
#pragma once

#include <ATen/cuda/CUDAGeneratorImpl.h>

namespace at {
using CUDAGenerator = CUDAGeneratorImpl;
}
