/* The tensor functions of one element type. */

#include "../generated/THCTensor.h"

/* Whether a kernel on the current device can use all `count` tensors. NULL and empty ones are skipped. */
THC_API int THCTensor_(checkGPU)(THCState *state, unsigned int count, ...);

#if defined(THC_DIALECT_1X) && defined(__cplusplus)
/* The 1.x forms take constant arrays. Templates, so that a call which both forms fit goes to the classic one. */
extern "C++" {
template <class = void>
void THCTensor_(resizeNd)(THCState *state, THCTensor *tensor, int rank, const long *sizes, const long *strides) {
  THCTensor_(resizeNd)(state, tensor, rank, const_cast<long *>(sizes), const_cast<long *>(strides));
}

template <class = void>
void THCTensor_(setStorageNd)(THCState *state, THCTensor *tensor, THCStorage *storage, ptrdiff_t offset, int rank,
                              const long *sizes, const long *strides) {
  THCTensor_(setStorageNd)(state, tensor, storage, offset, rank, const_cast<long *>(sizes),
                           const_cast<long *>(strides));
}
}
#endif
