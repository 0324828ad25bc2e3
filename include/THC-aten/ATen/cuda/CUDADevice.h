// A name that code of the 1.x years includes.
#pragma once

#include <ATen/cuda/CUDAContext.h>
