// Often included for the class alone. Its conversions took a THCudaTensor, which an extension on ATen does not have.
#pragma once

#include <THC/THC.h>
#include <THC/THCDeviceTensor.cuh>
