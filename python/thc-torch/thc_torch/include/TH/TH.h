// The part of TH that the CPU half of a PyTorch 1.x extension uses. It needs no CUDA.
#pragma once

#include <TH/THBlas.h>
#include <TH/THGeneral.h>
