// PyTorch's leftover file of this name has the atomics, but no longer brings in the rest of THC, as it did in 1.x.
#pragma once

#include <ATen/cuda/Atomic.cuh>
#include <THC/THC.h>
#include <THC/THCNumerics.cuh>
