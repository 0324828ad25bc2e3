/* Ordering, seen by its effect: one stream is held back, and the data shows who waited for it. */
#include "ints.h"
#include "streams.h"

enum { COUNT = 1000, OLD = 1, NEW = 2, LATER = 3 };

static int last_of(THCudaIntStorage *storage) { return THCudaIntStorage_get(NULL, storage, storage->size - 1); }

/* Holds the current stream back, with a fill behind the gate. */
static Gate *produce_later(THCudaIntStorage *storage, int value) {
  Gate *gate = gate_close(NULL);
  THCudaIntStorage_fill(NULL, storage, value);
  return gate;
}

typedef enum { NO_WAIT, BY_EVENT, BY_FREED_EVENT, BY_STREAM } Wait;

static void check_consumer(int device, Wait wait) {
  THCStream *producer = THCStream_newOnDevice(0, cudaStreamNonBlocking, 0);
  THCStream *consumer = THCStream_newOnDevice(device, cudaStreamNonBlocking, 0);
  THCStream *idle = getStreamFromPool(false, 0);
  THCEvent *event = THCEvent_new(0);
  THCudaIntStorage *data, *seen;
  Gate *gate;
  THCDevice_set(device), seen = new_ints(COUNT, 0);
  THCDevice_set(0), data = new_ints(COUNT, OLD);
  use_stream(producer);
  gate = produce_later(data, NEW);
  THCEvent_record(event, producer);
  /* A copy between devices follows both current streams, so the producer must not be one of them. */
  use_stream(idle);
  THCDevice_set(device), use_stream(consumer);

  if (wait == BY_EVENT || wait == BY_FREED_EVENT) THCEvent_block(event, consumer);
  if (wait == BY_FREED_EVENT) THCEvent_free(event), THCEvent_record(event = THCEvent_new(0), consumer);
  if (wait == BY_STREAM) THCStream_waitStream(consumer, producer);
  THCudaIntStorage_copy(NULL, seen, data);
  if (wait == NO_WAIT) {
    CHECK_EQUAL(last_of(seen), OLD);
    gate_open(gate);
  } else {
    CHECK(!THCStream_query(consumer));
    gate_open_after(gate, HOLD_MILLISECONDS);
    CHECK_EQUAL(last_of(seen), NEW);
  }
  THCStream_synchronize(producer);
  THCudaIntStorage_free(NULL, data), THCudaIntStorage_free(NULL, seen);
  THCEvent_free(event), THCStream_free(producer), THCStream_free(consumer);
}

TEST(only_a_consumer_that_waits_sees_the_data) {
  for (Wait wait = NO_WAIT; wait <= BY_STREAM; wait++) check_consumer(0, wait);
}

TEST(only_a_consumer_that_waits_sees_the_data_of_another_device) {
  require_two_devices();
  for (Wait wait = NO_WAIT; wait <= BY_STREAM; wait++) check_consumer(1, wait);
}

TEST(reads_and_writes_wait_for_a_non_blocking_current_stream) {
  const ptrdiff_t sizes[] = {1, COUNT, 2 * MiB + 3};
  use_new_stream();
  for (int index = 0; index < 3; index++) {
    ptrdiff_t size = sizes[index];
    THCudaIntStorage *storage = new_ints(size, OLD);
    THDoubleStorage *doubles = THDoubleStorage_newWithSize(size);
    gate_open_after(produce_later(storage, NEW), HOLD_MILLISECONDS);
    CHECK_EQUAL(last_of(storage), NEW);
    gate_open_after(produce_later(storage, LATER), HOLD_MILLISECONDS);
    THDoubleStorage_copyCudaInt(NULL, doubles, storage);
    CHECK(doubles->data[0] == LATER && doubles->data[size - 1] == LATER);
    gate_open_after(produce_later(storage, OLD), HOLD_MILLISECONDS);
    THCudaIntStorage_set(NULL, storage, size - 1, NEW);
    CHECK(THCStream_query(NULL) && last_of(storage) == NEW);
    gate_open_after(produce_later(storage, OLD), HOLD_MILLISECONDS);
    THCudaIntStorage_copyDouble(NULL, storage, doubles);
    CHECK(THCStream_query(NULL) && last_of(storage) == LATER);
    THCudaIntStorage_free(NULL, storage), THDoubleStorage_free(doubles);
  }
}

TEST(a_read_on_a_blocking_stream_waits_for_the_other_blocking_streams) {
  THCStream *producer = THCStream_new(0), *reader = THCStream_new(0);
  THCudaIntStorage *storage = new_ints(COUNT, OLD);
  use_stream(producer);
  gate_open_after(produce_later(storage, NEW), HOLD_MILLISECONDS);
  use_stream(reader);
  CHECK_EQUAL(last_of(storage), NEW);
  THCudaIntStorage_free(NULL, storage), THCStream_free(producer), THCStream_free(reader);
}

TEST(a_host_source_may_be_overwritten_on_return) {
  const ptrdiff_t sizes[] = {1, COUNT, 2 * MiB + 3};
  use_new_stream();
  for (int round = 0; round < 9; round++) {
    ptrdiff_t size = sizes[round / 3];
    bool pinned = round % 3 == 1, asynchronous = round % 3 == 2;
    THIntStorage *host = THIntStorage_newWithAllocator(size, pinned ? &THCudaHostAllocator : NULL, NULL);
    THCudaIntStorage *storage = new_ints(size, OLD);
    THIntStorage_fill(host, NEW);
    gate_open_after(gate_close(NULL), HOLD_MILLISECONDS);
    /* As with cudaMemcpyAsync, pageable memory has been read by the time the call returns. */
    if (asynchronous) THCudaIntStorage_copyFromHostAsync(NULL, storage, 0, host->data, size);
    if (!asynchronous) THCudaIntStorage_copyFromHost(NULL, storage, 0, host->data, size);
    host->data[0] = host->data[size - 1] = LATER;
    CHECK(THCudaIntStorage_get(NULL, storage, 0) == NEW && last_of(storage) == NEW);
    THCudaIntStorage_free(NULL, storage), THIntStorage_free(host);
  }
}

static void queue_asynchronous_calls(THCudaIntTensor *tensor, THCudaIntStorage *other, THIntTensor *pinned) {
  THCudaIntTensor_copyAsyncCPU(NULL, tensor, pinned);
  for (int index = 0; index < 50; index++) THCudaIntStorage_setAsync(NULL, tensor->storage, index, 100 + index);
  THCudaIntStorage_copy(NULL, other, tensor->storage);
  THCudaIntTensor_fill(NULL, tensor, LATER);
  THCudaIntStorage_copyFromHostAsync(NULL, tensor->storage, 0, pinned->storage->data, 1);
  THIntTensor_copyAsyncCuda(NULL, pinned, tensor);
}

TEST(asynchronous_calls_return_while_the_stream_is_held) {
  THIntStorage *memory = THIntStorage_newWithAllocator(COUNT, &THCudaHostAllocator, NULL);
  THIntTensor *pinned = THIntTensor_newWithStorage1d(memory, 0, COUNT, 1);
  THCStream *stream = use_new_stream();
  THCudaIntTensor *tensor = THCudaIntTensor_newWithSize1d(NULL, COUNT);
  THCudaIntStorage *other = new_ints(COUNT, 0);
  Gate *gate;
  THIntStorage_fill(memory, OLD);
  /* Once with no gate, as loading a kernel waits. */
  queue_asynchronous_calls(tensor, other, pinned), THCStream_synchronize(stream);
  THIntStorage_fill(memory, NEW);
  gate = gate_close(stream);
  queue_asynchronous_calls(tensor, other, pinned);
  CHECK_EQUAL(memory->data[COUNT - 1], NEW);
  gate_open(gate), THCStream_synchronize(stream);
  CHECK(memory->data[0] == NEW && memory->data[COUNT - 1] == LATER && last_of(other) == NEW);
  for (int index = 0; index < 50; index++) CHECK_EQUAL(THCudaIntStorage_get(NULL, other, index), 100 + index);
  THCudaIntTensor_free(NULL, tensor), THCudaIntStorage_free(NULL, other);
  THIntTensor_free(pinned), THIntStorage_free(memory);
}

/* Takes and overwrites whatever blocks of that size the current stream can get. */
static void scribble_on_free_blocks(void) {
  THCudaIntStorage *taken[16];
  for (int index = 0; index < 16; index++) taken[index] = new_ints(COUNT, -1);
  for (int index = 0; index < 16; index++) THCudaIntStorage_free(NULL, taken[index]);
}

TEST(a_block_used_off_its_stream_outlives_the_work) {
  enum { RESIZE, COPY };
  THCStream *owner, *other;
  /* Without a cache, a free waits for the held stream. */
  setenv("THC_ALLOCATOR", "caching", 1);
  owner = getStreamFromPool(false, 0), other = getStreamFromPool(false, 0);
  for (int way = RESIZE; way <= COPY; way++) {
    THCudaIntStorage *storage, *result;
    Gate *gate;
    use_stream(other), result = new_ints(COUNT, 0);
    use_stream(owner), storage = new_ints(COUNT, NEW);
    scribble_on_free_blocks();
    use_stream(other), gate = gate_close(other);
    if (way == RESIZE) THCudaIntStorage_resize(NULL, storage, MiB);
    if (way == COPY) THCudaIntStorage_copy(NULL, result, storage), THCudaIntStorage_free(NULL, storage);
    use_stream(owner), scribble_on_free_blocks();
    gate_open(gate), use_stream(other);
    CHECK_EQUAL(THCudaIntStorage_get(NULL, way == RESIZE ? storage : result, COUNT - 1), NEW);
    if (way == RESIZE) THCudaIntStorage_free(NULL, storage);
    THCudaIntStorage_free(NULL, result);
  }
}

TEST(a_recorded_stream_keeps_a_freed_storage_from_reuse) {
  THCudaIntStorage *storage;
  THCStream *other;
  Gate *gate;
  setenv("THC_ALLOCATOR", "caching", 1);
  storage = new_ints(COUNT, OLD), other = getStreamFromPool(false, 0);
  gate = gate_close(other);
  THCudaIntStorage_recordStream(NULL, storage, other);
  THCudaIntStorage_free(NULL, storage);
  CHECK(device_stats(0).pending >= COUNT * sizeof(int));
  gate_open(gate), THCStream_synchronize(other);
}

/* The held stream is the source's or the target's, and so is the current device. */
static void check_copy_between_devices(int held, int current, bool converting) {
  THCudaIntStorage *storages[2];
  Gate *gate;
  for (int device = 0; device < 2; device++) {
    THCDevice_set(device), use_new_stream();
    storages[device] = new_ints(COUNT, held == 0 ? OLD : NEW * (1 - device));
  }
  THCDevice_set(held), gate = produce_later(storages[held], held == 0 ? NEW : OLD);
  gate_open_after(gate, HOLD_MILLISECONDS);
  THCDevice_set(current);
  if (converting) THCudaStorage_copyCudaInt(NULL, (THCudaStorage *)storages[1], storages[0]);
  if (!converting) THCudaIntStorage_copy(NULL, storages[1], storages[0]);
  CHECK_EQUAL(THCDevice_get(), current);
  THCDevice_set(0), THCudaIntStorage_fill(NULL, storages[0], LATER);
  THCDevice_set(1);
  CHECK((converting ? THCudaStorage_get(NULL, (THCudaStorage *)storages[1], COUNT - 1) : last_of(storages[1])) == NEW);
  THCudaIntStorage_free(NULL, storages[0]), THCudaIntStorage_free(NULL, storages[1]);
}

TEST(a_copy_between_devices_follows_and_precedes_both_current_streams) {
  require_two_devices();
  for (int round = 0; round < 16; round++) {
    if (round == 8) THCState_setPeerToPeerAccess(NULL, 0, 1, 0), THCState_setPeerToPeerAccess(NULL, 1, 0, 0);
    if (round == 0) THCState_getPeerToPeerAccess(NULL, 0, 1), THCState_getPeerToPeerAccess(NULL, 1, 0);
    check_copy_between_devices(round % 2, round / 2 % 2, round / 4 % 2);
  }
}
