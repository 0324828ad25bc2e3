/* Tensors of each element type: views on a storage, with no arithmetic. */
#ifndef THC_TENSOR_INC
#define THC_TENSOR_INC

#include "THCStorage.h"

#ifdef THC_DIALECT_1X
#include "generic/THCAnyTensor1x.h"
#endif

#define THC_GENERIC_FILE "generic/THCTensor.h"
#include "THCGenerateEveryType.h"

#endif
