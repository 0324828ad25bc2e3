/* States as classic programs made them. */
#ifndef THC_TESTS_STATES_H
#define THC_TESTS_STATES_H

#include "check.h"

/* With no allocator chosen, or with the two caches, as Torch7 chose them. */
static inline THCState *new_classic_state(bool has_caches) {
  THCState *made = THCState_alloc();
  if (has_caches) {
    THCState_setDeviceAllocator(made, THCCachingAllocator_get());
    made->cudaHostAllocator = &THCCachingHostAllocator;
  }
  THCudaInit(made);
  return made;
}

static inline void end_state(THCState *ended) {
  THCudaShutdown(ended);
  THCState_free(ended);
}

#endif
