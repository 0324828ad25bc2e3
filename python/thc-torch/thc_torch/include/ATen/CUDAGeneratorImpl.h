// Moved in PyTorch 1.11.
#pragma once

#include <ATen/cuda/CUDAGeneratorImpl.h>
