/* One of each thing that a program may still hold when its process or its device comes to an end. */
#ifndef THC_TESTS_OBJECTS_H
#define THC_TESTS_OBJECTS_H

#include "blocks.h"

typedef struct Objects {
  THCState *state;
  THCStream *stream;
  THCEvent *event;
  Block *little, *large, *shared, *view;
  THCudaTensor *tensor;
  void *raw, *pinned, *cached_pinned, *managed;
} Objects;

static inline Objects make_objects(void) {
  Objects made;
  made.state = THCState_alloc();
  THCudaInit(made.state);
  THCState_reserveStreams(made.state, 1, 1);
  CHECK(THCState_getDeviceScratchSpace(made.state, 0, 1) != NULL);
  made.stream = new_stream();
  made.event = THCEvent_new(0);
  made.little = new_filled(4 * KiB, 1);
  made.large = new_block_on(made.stream, 3 * MiB);
  made.shared = new_block_on(getStreamFromPool(false, 0), 2 * MiB);
  THCudaIntStorage_recordStream(NULL, made.shared, made.stream);
  made.view = THCudaIntStorage_newView(NULL, made.little, 1, 2);
  made.tensor = THCudaTensor_newWithSize2d(made.state, 3, 4);
  CHECK_EQUAL(THCudaMalloc(made.state, &made.raw, 100), cudaSuccess);
  made.pinned = THCudaHostAlloc(made.state, 100);
  made.cached_pinned = THCCachingHostAllocator.malloc(NULL, 100);
  CHECK_EQUAL(THCCachingHostAllocator_recordEvent(made.cached_pinned, made.stream), cudaSuccess);
  made.managed = THCUVAAllocator.malloc(NULL, 100);
  THCEvent_record(made.event, made.stream);
  return made;
}

/* Must never raise. With no handler, an error would end the process with status 255. */
static inline void free_objects(const Objects *held) {
  THC_clearError();
  THCEvent_free(held->event);
  THCStream_free(held->stream);
  free_block(held->little);
  free_block(held->large);
  free_block(held->shared);
  free_block(held->view);
  THCudaTensor_free(held->state, held->tensor);
  THCudaFree(held->state, held->raw);
  THCudaHostFree(held->state, held->pinned);
  THCCachingHostAllocator.free(NULL, held->cached_pinned);
  THCUVAAllocator.free(NULL, held->managed);
  THCudaShutdown(held->state);
  THCState_free(held->state);
}

#endif
