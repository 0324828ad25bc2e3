// PyTorch's leftover file of this name has the warp functions but has lost THCCeilDiv and THCRoundUp.
#pragma once

#include <ATen/cuda/DeviceUtils.cuh>
#include <THC/THCRounding.h>
