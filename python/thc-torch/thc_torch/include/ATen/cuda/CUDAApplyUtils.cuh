// In 1.x this brought in THCAtomics.cuh, and with it the rest of THC.
#pragma once
#pragma GCC system_header

#include_next <ATen/cuda/CUDAApplyUtils.cuh>
#include <THC/THCAtomics.cuh>
