/* THC_DEBUG. New handles are made after each free, as reusing the freed one's memory would hide the mistake. */
#include "child.h"
#include "ints.h"

#define CHECK_CAUGHT(function, ...)                         \
  do {                                                      \
    CHECK_REFUSED("use after free", function(__VA_ARGS__)); \
    CHECK_CONTAINS(THC_lastErrorMessage(), #function);      \
  } while (0)

/* Freeing never raises, so this runs with no handler to catch it. */
#define CHECK_REPORTED(function, ...)                      \
  do {                                                     \
    start_capture(), function(__VA_ARGS__), end_capture(); \
    CHECK_CONTAINS(captured_stderr, "freed");              \
    CHECK_CONTAINS(captured_stderr, #function);            \
  } while (0)

TEST(a_freed_storage_or_tensor_is_caught) {
  THCudaIntStorage *storage, *next_storage;
  THCudaIntTensor *tensor, *next_tensor;
  setenv("THC_DEBUG", "on", 1);
  storage = new_ints(4, 1), tensor = THCudaIntTensor_newWithSize1d(NULL, 4);
  THCudaIntStorage_free(NULL, storage), THCudaIntTensor_free(NULL, tensor);
  next_storage = new_ints(4, 2), next_tensor = THCudaIntTensor_newWithSize1d(NULL, 4);
  CHECK_CAUGHT(THCudaIntStorage_get, NULL, storage, 0);
  CHECK_CAUGHT(THCudaIntStorage_copy, NULL, next_storage, storage);
  CHECK_CAUGHT(THCStorage_retain, NULL, storage);
  CHECK_CAUGHT(THCudaIntTensor_newWithStorage1d, NULL, storage, 0, 1, 1);
  CHECK_CAUGHT(THCudaIntTensor_nDimension, NULL, tensor);
  CHECK_CAUGHT(THCudaIntTensor_copy, NULL, next_tensor, tensor);
  CHECK_REPORTED(THCudaIntStorage_free, NULL, storage);
  CHECK_REPORTED(THCudaIntTensor_free, NULL, tensor);
  CHECK(next_storage->refcount == 1 && next_tensor->refcount == 1 && THCudaIntStorage_get(NULL, next_storage, 3) == 2);
  THCudaIntStorage_free(NULL, next_tensor->storage);
  CHECK_CAUGHT(THCudaIntTensor_zero, NULL, next_tensor);
}

TEST(a_freed_stream_or_event_is_caught) {
  THCStream *stream, *next_stream;
  THCEvent *event, *next_event;
  setenv("THC_DEBUG", "True", 1);
  stream = THCStream_new(0), event = THCEvent_new(0);
  THCStream_free(stream), THCEvent_free(event);
  next_stream = THCStream_new(0), next_event = THCEvent_new(0);
  CHECK_CAUGHT(THCStream_synchronize, stream);
  CHECK_CAUGHT(THCState_setStream, NULL, stream);
  CHECK_CAUGHT(THCEvent_record, next_event, stream);
  CHECK_CAUGHT(THCEvent_block, event, next_stream);
  CHECK_REPORTED(THCStream_free, stream);
  CHECK_REPORTED(THCEvent_free, event);
  CHECK(THCStream_refcount(next_stream) == 1 && THCEvent_query(next_event));
}

static void shut_down_with_leaks(void) {
  /* Kept in reach, so that a leak checker does not report them too. */
  static void *volatile leaks[4];
  THCudaIntStorage_free(NULL, new_ints(4321, 1));
  leaks[0] = new_ints(1234, 1), leaks[1] = THCudaTensor_newWithSize2d(NULL, 56, 78);
  leaks[2] = THCStream_new(0), leaks[3] = THCEvent_new(0);
  THCudaShutdown(NULL);
  CHECK_EQUAL(THCudaIntStorage_get(NULL, leaks[0], 0), 1);
}

static void shut_down_cleanly(void) {
  THCState_reserveStreams(NULL, 2, 0);
  THCState_setCurrentStreamIndex(NULL, 2);
  THCState_getCurrentDeviceScratchSpace(NULL);
  THCStream_waitStream(getStreamFromPool(true, 0), NULL);
  THCudaIntStorage_free(NULL, new_ints(4, 1));
  THCudaShutdown(NULL);
}

TEST(shutdown_lists_the_leaks_and_nothing_else) {
  setenv("THC_DEBUG", "off", 1);
  CHECK(run_in_child(shut_down_with_leaks) == 0 && !strstr(captured_stderr, "alive"));
  setenv("THC_DEBUG", "1", 1);
  /* With the type's name, as the digits alone could be part of an address. */
  CHECK(run_in_child(shut_down_with_leaks) == 0 && !strstr(captured_stderr, "4321 Int"));
  CHECK(strstr(captured_stderr, "1234 Int") && strstr(captured_stderr, "56 x 78"));
  CHECK(strstr(captured_stderr, "stream") && strstr(captured_stderr, "event"));
  CHECK(run_in_child(shut_down_cleanly) == 0 && !strstr(captured_stderr, "alive"));
}

TEST(a_free_that_would_take_anothers_reference_is_refused) {
  THCudaIntStorage *base, *view;
  THCStream *stream;
  setenv("THC_DEBUG", "on", 1);
  base = new_ints(4, 1), view = THCudaIntStorage_newView(NULL, base, 0, 2);
  THCudaIntStorage_free(NULL, base);
  CHECK_REPORTED(THCudaIntStorage_free, NULL, base);
  CHECK(device_stats(0).allocated > 0 && THCudaIntStorage_get(NULL, view, 1) == 1);
  THCudaIntStorage_free(NULL, view);
  CHECK_EQUAL(device_stats(0).allocated, 0);

  stream = THCStream_new(0);
  THCState_setStream(NULL, stream), THCStream_free(stream);
  CHECK_REPORTED(THCStream_free, stream);
  CHECK_EQUAL(THCStream_refcount(stream), 1);
}

TEST(a_freed_state_is_caught) {
  THCState *state = THCState_alloc();
  setenv("THC_DEBUG", "on", 1);
  THCudaInit(state), THCState_free(state);
  CHECK_CAUGHT(THCudaIntStorage_newWithSize, state, 4);
  CHECK_CAUGHT(THCudaInit, state);
  CHECK_REPORTED(THCudaShutdown, state);
  CHECK_REPORTED(THCState_free, state);
}

TEST(a_second_free_of_host_memory_is_reported) {
  void *plain, *cached;
  setenv("THC_DEBUG", "on", 1);
  plain = THCudaHostAllocator.malloc(NULL, 64), cached = THCCachingHostAllocator.malloc(NULL, 64);
  THCudaHostAllocator.free(NULL, plain), THCCachingHostAllocator.free(NULL, cached);
  CHECK_REPORTED(THCudaHostAllocator.free, NULL, plain);
  CHECK_REPORTED(THCCachingHostAllocator.free, NULL, cached);
}
