/* Stream handles, pools, and the current stream. */
#include "child.h"
#include "ints.h"
#include "streams.h"

enum { POOL = 32 };

TEST(pools_go_round_32_non_blocking_streams_a_priority) {
  THCStream *seen[2 * POOL];
  for (int index = 0; index < 2 * POOL; index++) {
    seen[index] = getStreamFromPool(index % 2, -1);
    CHECK(THCStream_flags(seen[index]) == cudaStreamNonBlocking && THCStream_device(seen[index]) == 0);
    CHECK_EQUAL(THCStream_priority(seen[index]) < 0, index % 2);
    for (int earlier = 0; earlier < index; earlier++) CHECK(seen[earlier]->stream != seen[index]->stream);
  }
  for (int index = 0; index < 2 * POOL; index++) CHECK(THCStream_fromPool(-(index % 2), 0) == seen[index]);
}

TEST(default_and_pool_streams_outlive_every_free) {
  THCStream *permanent[] = {THCStream_defaultStream(0), getStreamFromPool(false, 0)};
  for (int index = 0; index < 2; index++) {
    int before = THCStream_refcount(permanent[index]);
    THCStream_retain(permanent[index]);
    CHECK_EQUAL(THCStream_refcount(permanent[index]), before);
    for (int round = 0; round < 5; round++) THCStream_free(permanent[index]);
    THCState_setStream(NULL, permanent[index]);
    THCudaIntStorage_free(NULL, new_ints(4, 1));
  }
  CHECK(permanent[0]->stream == NULL && THC_lastError() == THC_OK);
}

TEST(priorities_are_clamped_and_flags_are_checked) {
  int least, greatest;
  THCStream_priorityRange(-1, &least, &greatest);
  CHECK(least == 0 && greatest < 0);
  for (int wanted = greatest - 2; wanted <= least + 2; wanted++) {
    THCStream *stream = THCStream_newOnDevice(0, wanted & 1, wanted), *twin = THCStream_newWithPriority(0, wanted);
    CHECK_EQUAL(THCStream_priority(stream), THMax(greatest, THMin(least, wanted)));
    CHECK(THCStream_priority(twin) == THCStream_priority(stream) && twin->stream != stream->stream);
    CHECK_EQUAL(THCStream_flags(stream), wanted & 1);
    THCStream_free(stream), THCStream_free(twin);
  }
  CHECK_REFUSED("invalid stream flags: 2", CHECK(THCStream_new(2) == NULL));
}

TEST(null_is_the_current_stream_except_in_retain_and_free) {
  THCStream *stream = THCStream_newOnDevice(-1, cudaStreamNonBlocking, -1), *previous = THCStream_exchange(stream);
  CHECK(previous == THCStream_defaultStream(0) && THCStream_current(-1) == stream && stream->refcount == 2);
  CHECK(THCStream_stream(NULL) == stream->stream && THCStream_priority(NULL) == -1 && THCStream_device(NULL) == 0);
  THCStream_retain(NULL);
  CHECK_EQUAL(stream->refcount, 2);
  THCStream_free(NULL), THCStream_free(stream);
  CHECK_EQUAL(stream->refcount, 1);
  CHECK(THCStream_exchange(previous) == stream && stream->refcount == 1 && THCStream_query(stream));
  THCStream_free(stream);
}

static THCStream *shared;

static void use_the_shared_stream(void) {
  CHECK(THCStream_current(0) == THCStream_defaultStream(0));
  THCState_setStream(NULL, shared);
  CHECK_EQUAL(shared->refcount, 2);
}

TEST(the_current_stream_belongs_to_a_thread_and_is_released_with_it) {
  THCStream *own = use_new_stream();
  shared = THCStream_new(0);
  run_in_thread(use_the_shared_stream);
  CHECK(THCStream_current(0) == own && shared->refcount == 1);
  THCStream_free(shared);
}

TEST(each_device_has_its_own_current_stream_and_pools) {
  THCStream *far;
  require_two_devices();
  far = THCStream_newOnDevice(1, 0, 0);
  CHECK_REFUSED("invalid stream", THCState_setStream(NULL, far));
  CHECK_REFUSED("invalid stream", THCState_setStreamOnDevice(NULL, 0, far));
  CHECK(THCStream_exchange(far) == THCStream_defaultStream(1) && THCDevice_get() == 0);
  CHECK(THCState_getStreamOnDevice(NULL, 1) == far && THCStream_current(-1) == THCStream_defaultStream(0));
  CHECK(getStreamFromPool(true, 1)->device == 1 && getStreamFromPool(true, -1)->device == 0);
  THCStream_synchronize(far), THCStream_free(far);
  CHECK_EQUAL(THCDevice_get(), 0);
}

TEST(a_wrapped_stream_is_the_same_queue_and_is_never_destroyed) {
  THCStream *owner = THCStream_newOnDevice(0, cudaStreamNonBlocking, -1), *wrapped = THCStream_wrap(owner->stream, 0);
  Gate *gate = gate_close(owner);
  CHECK(wrapped->stream == owner->stream && !THCStream_query(wrapped));
  CHECK(THCStream_priority(wrapped) == -1 && THCStream_flags(wrapped) == cudaStreamNonBlocking);
  gate_open(gate);
  THCStream_free(wrapped);
  use_stream(owner), THCStream_free(owner);
  THCudaIntStorage_free(NULL, new_ints(4, 1));
}

static int calls[100], call_count;

static void note_call(void *data) { calls[call_count++] = (int)(intptr_t)data; }

TEST(callbacks_run_in_order_and_only_when_their_turn_comes) {
  THCStream *stream = use_new_stream();
  Gate *gate = gate_close(stream);
  for (intptr_t number = 0; number < 100; number++) THCStream_addCallback(NULL, note_call, (void *)number);
  CHECK(call_count == 0 && !THCStream_query(stream));
  gate_open_after(gate, HOLD_MILLISECONDS);
  THCStream_synchronize(stream);
  CHECK(call_count == 100 && THCStream_query(stream));
  for (int number = 0; number < 100; number++) CHECK_EQUAL(calls[number], number);
}

TEST(freeing_a_stream_returns_at_once_and_its_work_completes) {
  THCudaIntStorage *storage = new_ints(1000, 1);
  Gate *gate = gate_close(use_new_stream());
  THCudaIntStorage_fill(NULL, storage, 2);
  /* This drops the last reference. If it waited, the gate would never open. */
  use_stream(THCStream_defaultStream(0));
  CHECK_EQUAL(THCudaIntStorage_get(NULL, storage, 999), 1);
  gate_open_after(gate, HOLD_MILLISECONDS);
  THCDevice_synchronize(-1);
  CHECK_EQUAL(THCudaIntStorage_get(NULL, storage, 999), 2);
  THCudaIntStorage_free(NULL, storage);
}

TEST(a_stream_cannot_be_wrapped_for_another_device) {
  THCStream *stream;
  require_two_devices();
  stream = THCStream_newOnDevice(1, cudaStreamNonBlocking, 0);
  CHECK_REFUSED("invalid device", THCStream_wrap(stream->stream, 0));
  THCStream_free(stream);
}
