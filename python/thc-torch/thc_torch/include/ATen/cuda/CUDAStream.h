// Moved to c10.
#pragma once

#include <c10/cuda/CUDAStream.h>
