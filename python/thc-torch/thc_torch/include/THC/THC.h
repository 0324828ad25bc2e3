// THC for PyTorch 1.x extensions that are built inside today's PyTorch. Everything forwards to PyTorch and nothing
// links libTHC: a second runtime would have its own current stream and its own memory pool.
#pragma once

#include <THC/THCBlas.h>
#include <THC/THCGeneral.h>
// Also in THCDeviceUtils.cuh, but PyTorch still ships a file of that name, which may be found before ours.
#include <THC/THCRounding.h>
