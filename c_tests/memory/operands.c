/* Our own calls protect the memory that they use, with no wait and no recordStream from the caller.
 * The simulation tries every call on every kind. These are the ways in through the C interface. */
#include "blocks.h"
#include "dlpack_struct.h"

enum { COUNT = 256, BYTES = 4 * COUNT };

static THCStream *watched;
static int returns_while_busy;

static void note_return(Managed *managed) {
  returns_while_busy += !THCStream_query(watched);
  managed->deleter = NULL;
}

/* Queues one call that reads `source`, behind a gate that opens soon. Leaves the default stream current. */
static void read_late(int way, THCStream *stream, THCudaStorage *target, float *source) {
  use_stream(stream);
  gate_open_after(gate_close(stream), HOLD_MILLISECONDS);
  if (way == 0) THCudaStorage_rawCopy(NULL, target, source);
  if (way == 1) THCFloat2Half(NULL, (THCHalf *)target->data, source, COUNT);
  if (way == 2) THCudaBlas_Sgemv(NULL, 'n', 1, COUNT, 1, source, 1, source, 1, 0, target->data, 1);
  use_stream(THCStream_defaultStream(-1));
}

/* The first use of a kernel or of cuBLAS waits for the device. */
static THCudaStorage *warm_target(void) {
  THCudaStorage *target = THCudaStorage_newWithSize(NULL, COUNT), *source = THCudaStorage_newWithSize(NULL, COUNT);
  watched = getStreamFromPool(false, -1);
  for (int way = 0; way < 3; way++) read_late(way, watched, target, source->data);
  THCDevice_synchronize(-1);
  THCudaStorage_free(NULL, source);
  return target;
}

TEST(an_import_goes_back_only_after_calls_on_a_pointer_into_it) {
  THCudaStorage *target = warm_target(), *producers = THCudaStorage_newWithSize(NULL, 2 * COUNT);
  for (int way = 0; way < 3; way++) {
    Managed managed = {.major = 1, .deleter = note_return, .data = producers->data, .rank = 1, .code = DL_FLOAT,
                       .bits = 32, .lanes = 1, .shape = (int64_t[]){2 * COUNT}};
    THCudaTensor *import;
    managed.device_type = on_gpu() ? DL_CUDA : DL_CPU;
    import = THCudaTensor_fromDLPack(NULL, &managed);
    read_late(way, watched, target, THCudaTensor_data(NULL, import) + COUNT);
    THCudaTensor_free(NULL, import);
    CHECK(managed.deleter == NULL && returns_while_busy == 0);
  }
  THCudaStorage_free(NULL, target), THCudaStorage_free(NULL, producers);
}

TEST(a_pinned_block_gets_no_new_owner_under_calls_on_a_pointer_into_it) {
  THCudaStorage *target = warm_target();
  for (int way = 0; way < 3; way++) {
    float *pinned = THCCachingHostAllocator.malloc(NULL, 2 * BYTES), *next;
    memset(pinned, 0, 2 * BYTES);
    read_late(way, watched, target, pinned + COUNT);
    THCCachingHostAllocator.free(NULL, pinned);
    next = THCCachingHostAllocator.malloc(NULL, 2 * BYTES);
    CHECK(next != pinned || THCStream_query(watched));
    THCCachingHostAllocator.free(NULL, next);
  }
  THCudaStorage_free(NULL, target);
}

TEST(a_free_counts_the_current_stream_of_another_device) {
  Block *block, *next;
  Span freed;
  Gate *gate;
  require_two_devices();
  CHECK(THCState_getPeerToPeerAccess(NULL, 1, 0) || on_gpu());
  block = new_block(BYTES);
  THCDevice_set(1);
  gate = gate_close(use_new_stream());
  freed = free_and_remember(block);
  THCDevice_set(0);
  next = new_block(BYTES);
  CHECK(!overlaps(next, freed));
  gate_open(gate);
  free_block(next);
}

TEST(a_call_on_a_new_block_follows_the_blocks_earlier_life) {
  THCStream *side = getStreamFromPool(false, 0);
  const int two = 2;
  check_that_work_runs();
  for (int way = 0; way < 4; way++) {
    Block *source = THCudaIntStorage_newWithSize1(NULL, two), *block = new_block(4);
    Span freed;
    gate_open_after(gate_close(NULL), HOLD_MILLISECONDS);
    THCudaIntStorage_fill(NULL, block, -1);
    freed = free_and_remember(block);
    CHECK(overlaps(block = new_block(4), freed));
    use_stream(side);
    if (way == 0) THCudaIntStorage_fill(NULL, block, two);
    if (way == 1) THCudaIntStorage_set(NULL, block, 0, two);
    if (way == 2) THCudaIntStorage_copyFromHost(NULL, block, 0, &two, 1);
    if (way == 3) THCudaIntStorage_copy(NULL, block, source);
    use_stream(THCStream_defaultStream(0));
    THCDevice_synchronize(0);
    CHECK_EQUAL(count_wrong(block, two), 0);
    free_block(block), free_block(source);
  }
}

TEST(once_its_stream_has_been_waited_for_a_new_block_follows_no_later_work_there) {
  THCStream *side = getStreamFromPool(false, 0);
  FAIL_IF_STUCK();
  for (int way = 0; way < 2; way++) {
    Block *block;
    Gate *gate;
    free_block(new_filled(BYTES, 1));
    block = new_block(BYTES);
    if (way == 0) THCStream_synchronize(NULL);
    if (way == 1) THCudaIntStorage_get(NULL, block, 0);
    gate = gate_close(NULL);
    use_stream(side);
    THCudaIntStorage_fill(NULL, block, 2);
    CHECK_EQUAL(count_wrong(block, 2), 0);
    gate_open(gate);
    use_stream(THCStream_defaultStream(0));
    free_block(block);
  }
}

TEST(a_storage_whose_allocator_forwards_to_the_cache_counts_the_current_stream) {
  THCDeviceAllocator forwarding = *THCCachingAllocator_get();
  Block *block = THCudaIntStorage_newWithAllocator(NULL, COUNT, &forwarding, NULL), *next;
  Gate *gate = gate_close(use_new_stream());
  Span freed = free_and_remember(block);
  use_stream(THCStream_defaultStream(0));
  CHECK(!overlaps(next = new_block(BYTES), freed));
  gate_open(gate);
  free_block(next);
}

TEST(a_batch_of_two_protects_both_storages) {
  THCudaStorage *target = warm_target(), *first = THCudaStorage_newWithSize1(NULL, 2);
  THCudaStorage *second = THCudaStorage_newWithSize1(NULL, 3), *next;
  for (int is_held = 0; is_held < 2; is_held++) {
    use_stream(watched);
    if (is_held) gate_open_after(gate_close(watched), HOLD_MILLISECONDS);
    THCudaBlas_SgemmStridedBatched(NULL, 'n', 'n', 1, 1, 1, 1, first->data, 1, second->data - first->data, first->data,
                                   1, 0, 0, target->data, 1, 1, 2);
    use_stream(THCStream_defaultStream(0));
  }
  THCudaStorage_free(NULL, second);
  next = THCudaStorage_newWithSize1(NULL, 5);
  THCDevice_synchronize(0);
  CHECK(THCudaStorage_get(NULL, target, 1) == 6);
  THCudaStorage_free(NULL, first), THCudaStorage_free(NULL, next), THCudaStorage_free(NULL, target);
}
