/* Callers' own allocators, the GC handler, and the pinned and managed allocators. */
#include <setjmp.h>

#include "ints.h"
#include "streams.h"

typedef struct Ledger {
  int mallocs, frees, emptied;
  size_t bytes;
  cudaStream_t stream;
  enum { SERVE, REFUSE, JUMP } behaviour;
} Ledger;

static jmp_buf escape;

static cudaError_t counted_malloc(void *context, void **pointer, size_t bytes, cudaStream_t stream) {
  Ledger *ledger = context;
  if (ledger->behaviour == JUMP) longjmp(escape, 1);
  if (ledger->behaviour == REFUSE) return cudaErrorMemoryAllocation;
  ledger->mallocs++, ledger->bytes = bytes, ledger->stream = stream;
  return THCCachingAllocator_get()->malloc(THCCachingAllocator_get()->state, pointer, bytes, stream);
}

static cudaError_t counted_free(void *context, void *pointer) {
  Ledger *ledger = context;
  cudaError_t status = THCCachingAllocator_get()->free(THCCachingAllocator_get()->state, pointer);
  ledger->frees += pointer != NULL;
  if (ledger->behaviour == JUMP) longjmp(escape, 1);
  return status;
}

static cudaError_t counted_empty(void *context) { return ((Ledger *)context)->emptied++, cudaSuccess; }

static cudaError_t some_cached(void *context, int device, size_t *cached, size_t *largest) {
  (void)context, (void)device;
  *cached += (size_t)1 << 50, *largest = (size_t)1 << 49;
  return cudaSuccess;
}

static Ledger ledger;
static THCDeviceAllocator counted = {counted_malloc, NULL, counted_free, counted_empty, some_cached, &ledger};

TEST(an_allocator_gets_its_context_the_bytes_and_the_stream) {
  Ledger own = {0};
  THCStream *stream = use_new_stream();
  THCudaIntStorage *storage = THCudaIntStorage_newWithAllocator(NULL, 10, &counted, &own);
  CHECK(own.mallocs == 1 && own.bytes == 40 && own.stream == stream->stream);
  THCudaIntStorage_fill(NULL, storage, 3);
  THCudaIntStorage_resize(NULL, storage, 5000);
  CHECK(own.mallocs == 2 && own.frees == 1 && THCudaIntStorage_get(NULL, storage, 9) == 3);
  own.behaviour = REFUSE;
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, "cuda runtime error (2)", THCudaIntStorage_resize(NULL, storage, 9000));
  CHECK(storage->size == 5000 && own.frees == 1 && THCudaIntStorage_get(NULL, storage, 9) == 3);
  THCudaIntStorage_free(NULL, storage);
  CHECK(own.frees == 2 && ledger.mallocs == 0 && device_stats(0).allocated == 0);
}

TEST(a_states_allocator_serves_everything_made_through_it) {
  THCState *state = THCState_alloc();
  THCudaTensor *tensor, *clone;
  size_t free_bytes, total_bytes, largest;
  void *raw;
  state->cudaDeviceAllocator = &counted;
  THCudaInit(state);
  CHECK(THCState_getDeviceAllocator(state) == &counted && THCState_getDeviceAllocator(NULL) != &counted);
  tensor = THCudaTensor_newWithSize2d(state, 3, 4);
  THCudaTensor_zero(state, tensor);
  clone = THCudaTensor_newClone(state, tensor);
  CHECK(THCudaMalloc(state, &raw, 7) == cudaSuccess && THCudaFree(state, raw) == cudaSuccess);
  CHECK(ledger.mallocs == 3 && ledger.frees == 1);
  THCudaCheck(THCudaMemGetInfoCached(state, &free_bytes, &total_bytes, &largest));
  CHECK(free_bytes >= (size_t)1 << 50 && largest == (size_t)1 << 49);
  /* A storage goes back to where it came from, whatever the state uses by then. */
  THCState_setDeviceAllocator(state, THCCachingAllocator_get());
  THCudaTensor_free(state, tensor), THCudaTensor_free(NULL, clone);
  CHECK_EQUAL(ledger.frees, 3);
  THCState_setDeviceAllocator(state, &counted);
  THCudaShutdown(state), THCState_free(state);
  CHECK_EQUAL(ledger.emptied, 1);
}

TEST(an_allocator_may_longjmp) {
  THCudaIntStorage *storage = THCudaIntStorage_newWithAllocator(NULL, 10, &counted, &ledger);
  THCudaIntStorage_fill(NULL, storage, 3);
  THCState_setDeviceAllocator(NULL, &counted);
  ledger.behaviour = JUMP;
  if (!setjmp(escape)) THCudaIntStorage_newWithSize(NULL, 10), CHECK(!"returned");
  if (!setjmp(escape)) THCudaIntTensor_newWithSize2d(NULL, 10, 10), CHECK(!"returned");
  if (!setjmp(escape)) THCudaIntStorage_resize(NULL, storage, 5000), CHECK(!"returned");
  CHECK(storage->size == 10 && THCudaIntStorage_get(NULL, storage, 9) == 3);
  if (!setjmp(escape)) THCudaIntStorage_free(NULL, storage), CHECK(!"returned");
  ledger.behaviour = SERVE;
  THCudaIntStorage_free(NULL, new_ints(10, 1));
  CHECK(ledger.mallocs == 2 && ledger.frees == 2 && device_stats(0).allocated == 0);
}

static THCudaByteStorage *garbage;
static int collections;

static void collect(void *data) {
  ++*(int *)data;
  THCudaByteStorage_free(NULL, garbage);
  garbage = NULL;
}

static void collect_and_jump(void *data) { collect(data), longjmp(escape, 1); }

static void fill_memory_with_garbage(THCGCHandler handler) {
  THCCachingAllocator_setLimit(0, 64 * MiB);
  garbage = THCudaByteStorage_newWithSize(NULL, 40 * MiB);
  THCSetGCHandler(NULL, handler, &collections);
}

TEST(the_gc_handler_is_asked_once_before_giving_up) {
  THCudaByteStorage *storage;
  void *raw;
  fill_memory_with_garbage(collect);
  storage = THCudaByteStorage_newWithSize(NULL, 40 * MiB);
  CHECK(collections == 1 && garbage == NULL && THC_lastError() == THC_OK);
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, "cuda runtime error (2)", THCudaByteStorage_newWithSize(NULL, 40 * MiB));
  CHECK_REFUSED("invalid size", THCudaByteStorage_newWithSize(NULL, -1));
  CHECK_EQUAL(collections, 2);
  garbage = storage;
  CHECK(THCudaMalloc(NULL, &raw, 40 * MiB) == cudaSuccess && collections == 3);
  THCSetGCHandler(NULL, NULL, NULL);
  CHECK(THCudaMalloc(NULL, &(void *){NULL}, 40 * MiB) == cudaErrorMemoryAllocation && collections == 3);
  THCudaCheck(THCudaFree(NULL, raw));
}

TEST(the_gc_handler_may_longjmp) {
  fill_memory_with_garbage(collect_and_jump);
  if (!setjmp(escape)) THCudaByteTensor_newWithSize1d(NULL, 40 * MiB), CHECK(!"returned");
  THCudaByteStorage_free(NULL, THCudaByteStorage_newWithSize(NULL, 40 * MiB));
  CHECK(collections == 1 && device_stats(0).allocated == 0);
}

static cudaError_t claim_without_memory(void *context, void **pointer, size_t bytes, cudaStream_t stream) {
  (void)bytes, (void)stream;
  *pointer = context;
  return cudaSuccess;
}

TEST(storages_of_a_callers_allocator_count_towards_a_collection) {
  THCDeviceAllocator table = {.malloc = claim_without_memory};
  THCudaByteStorage *held[2];
  THCSetGCHandler(NULL, collect, &collections);
  for (int turn = 0; turn < 4; turn++) {
    THCudaByteStorage_free(NULL, THCudaByteStorage_newWithAllocator(NULL, 400 * MiB, &table, &table));
  }
  CHECK_EQUAL(collections, 0);
  for (int turn = 0; turn < 2; turn++) held[turn] = THCudaByteStorage_newWithAllocator(NULL, 400 * MiB, &table, &table);
  CHECK_EQUAL(collections, 1);
  THCudaByteStorage_free(NULL, held[0]), THCudaByteStorage_free(NULL, held[1]);
}

TEST(a_growing_heap_asks_the_gc_handler) {
  THCSetGCHandler(NULL, collect, &collections);
  THCHeapUpdate(NULL, MiB);
  CHECK_EQUAL(collections, 0);
  THCHeapUpdate(NULL, GiB);
  CHECK_EQUAL(collections, 1);
  THCHeapUpdate(NULL, -(ptrdiff_t)GiB);
  CHECK_EQUAL(collections, 1);
}

TEST(host_allocators_give_memory_that_both_sides_reach) {
  THAllocator *allocators[] = {&THCudaHostAllocator, &THCCachingHostAllocator, &THCUVAAllocator};
  THCudaIntStorage *storage = new_ints(1000, 0);
  for (int index = 0; index < 3; index++) {
    THAllocator *allocator = allocators[index];
    int *memory = allocator->malloc(NULL, 4000);
    THCudaIntStorage_fill(NULL, storage, index + 1);
    THCudaIntStorage_copyToHostAsync(NULL, storage, 0, memory, 1000);
    THCStream_synchronize(NULL);
    CHECK(memory[0] == index + 1 && memory[999] == index + 1);
    allocator->free(NULL, memory), allocator->free(NULL, NULL);
    CHECK(allocator->malloc(NULL, 0) == NULL);
    CHECK_REFUSED("", CHECK(allocator->malloc(NULL, -1) == NULL));
  }
  THCudaIntStorage_free(NULL, storage);
}

TEST(managed_memory_can_back_a_device_storage) {
  int *memory = THCState_getCudaUVAAllocator(NULL)->malloc(NULL, 40);
  THCudaIntStorage *storage = THCudaIntStorage_newWithData(NULL, memory, 10);
  THCudaIntStorage_clearFlag(NULL, storage, TH_STORAGE_FREEMEM);
  THCudaIntStorage_fill(NULL, storage, 4);
  THCStream_synchronize(NULL);
  CHECK_EQUAL(memory[9], 4);
  THCudaIntStorage_free(NULL, storage);
  THCUVAAllocator.free(NULL, memory);
}

TEST(pinned_memory_is_cached_only_when_the_state_asks) {
  THCState *state = THCState_getDefault();
  void *memory = THCudaHostAlloc(state, MiB);
  CHECK(THCState_getCudaHostAllocator(state) == &THCudaHostAllocator && !THCState_isCachingAllocatorEnabled(state));
  THCudaHostFree(state, memory);
  CHECK_EQUAL(pinned_stats().reserved, 0);
  state->cudaHostAllocator = &THCCachingHostAllocator;
  memory = THCudaHostAlloc(state, MiB);
  CHECK(THCState_isCachingAllocatorEnabled(state) && pinned_stats().allocated >= MiB);
  THCudaHostFree(state, memory);
  CHECK(pinned_stats().allocated == 0 && pinned_stats().cached >= MiB);
}

TEST(the_ipc_allocator_cannot_allocate) {
  CHECK_FAILS(THC_ERROR_STATE, "THCIpcAllocator.malloc", THCIpcAllocator.malloc(NULL, &(void *){NULL}, 8, NULL));
}

static void collect_by_copying(void *calls) {
  THCudaIntStorage *scratch = new_ints(4, 1);
  CHECK(++*(int *)calls < 10);
  THCudaIntStorage_copy(NULL, scratch, scratch);
  THCudaIntStorage_free(NULL, scratch);
}

TEST(a_gc_handler_that_calls_the_library_is_not_entered_again) {
  int calls = 0;
  THCSetGCHandler(NULL, collect_by_copying, &calls);
  THCHeapUpdate(NULL, 4 * (ptrdiff_t)GiB);
  CHECK_EQUAL(calls, 1);
}

TEST(one_element_of_managed_memory_can_be_set_without_waiting) {
  int *data = THCUVAAllocator.malloc(NULL, sizeof *data);
  THCudaIntStorage *storage = THCudaIntStorage_newWithData(NULL, data, 1);
  THCudaIntStorage_clearFlag(NULL, storage, TH_STORAGE_FREEMEM);
  THCudaIntStorage_setAsync(NULL, storage, 0, 7);
  THCDevice_synchronize(-1);
  CHECK_EQUAL(*data, 7);
  THCudaIntStorage_free(NULL, storage);
  THCUVAAllocator.free(NULL, data);
}

TEST(a_call_that_a_collection_saves_leaves_the_last_error_as_it_was) {
  fill_memory_with_garbage(collect);
  garbage = THCudaByteStorage_newWithAllocator(NULL, 40 * MiB, &counted, &ledger);
  CHECK(collections == 1 && THC_lastError() == THC_OK);
  THC_setErrorMode(THC_ERRORS_RETURN);
  THCudaByteStorage_newWithSize(NULL, -1);
  THCudaByteStorage_free(NULL, THCudaByteStorage_newWithAllocator(NULL, 40 * MiB, &counted, &ledger));
  CHECK(collections == 2 && THC_lastError() == THC_ERROR_ARGUMENT);
  CHECK_CONTAINS(THC_lastErrorMessage(), "invalid size");
}

TEST(the_managed_allocator_leaves_the_caches_memory_alone) {
  THCudaIntStorage *storage = new_ints(4, 3);
  THCUVAAllocator.free(NULL, storage->data);
  CHECK_EQUAL(THCudaIntStorage_get(NULL, storage, 3), 3);
  THCudaIntStorage_free(NULL, storage);
}
