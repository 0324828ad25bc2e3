/* The tensor functions of one element type. */

#include "../generated/THCTensor.h"

/* Whether a kernel on the current device can use all `count` tensors. NULL and empty ones are skipped. */
THC_API int THCTensor_(checkGPU)(THCState *state, unsigned int count, ...);

#ifdef THC_DIALECT_1X
#include "THCTensor1x.h"
#else
#include "../generated/THCTensorClassic.h"

/* Source gets PyTorch 0.4.0's form. The symbol of this name is cutorch's, which takes only a contiguous tensor. */
THC_API THCTensor *THCTensor_(newView)(THCState *state, THCTensor *tensor, THLongStorage *sizes)
    __asm__("THCTensor_newView");
#endif
