/* What changes while a caller's allocator runs must not mislead the call that asked for the memory. */
#include "ints.h"

typedef struct Ledger {
  int mallocs, reallocs, live;
  size_t bytes;
  /* Runs at the end of malloc and realloc. */
  void (*meanwhile)(void);
} Ledger;

static cudaError_t own_malloc(void *context, void **pointer, size_t bytes, cudaStream_t stream) {
  Ledger *ledger = context;
  THCudaCheck(THCCachingAllocator_get()->malloc(NULL, pointer, bytes, stream));
  ledger->mallocs++, ledger->live++, ledger->bytes = bytes;
  if (ledger->meanwhile) ledger->meanwhile();
  return cudaSuccess;
}

static cudaError_t own_free(void *context, void *pointer) {
  ((Ledger *)context)->live -= pointer != NULL;
  return THCCachingAllocator_get()->free(NULL, pointer);
}

static void *reallocated;

/* Keeps no contents. */
static cudaError_t own_realloc(void *context, void **pointer, size_t old_bytes, size_t bytes, cudaStream_t stream) {
  Ledger *ledger = context;
  CHECK_EQUAL(old_bytes, ledger->bytes);
  THCudaCheck(THCCachingAllocator_get()->malloc(NULL, &reallocated, bytes, stream));
  THCudaCheck(THCCachingAllocator_get()->free(NULL, *pointer));
  *pointer = reallocated, ledger->reallocs++, ledger->bytes = bytes;
  if (ledger->meanwhile) ledger->meanwhile();
  return cudaSuccess;
}

static Ledger first, second;
static THCDeviceAllocator plain = {own_malloc, NULL, own_free, NULL, NULL, &first};
static THCDeviceAllocator other = {own_malloc, NULL, own_free, NULL, NULL, &second};
static THCDeviceAllocator moving = {own_malloc, own_realloc, own_free, NULL, NULL, &first};

static char path[] = "growing-XXXXXX";
static off_t file_bytes;

static void grow_file(void) { CHECK(truncate(path, file_bytes += 1000) == 0); }

static void grow_file_once(void) { grow_file(), first.meanwhile = NULL; }

static THCudaByteStorage *map_file(void (*meanwhile)(void)) {
  THCudaByteStorage *storage;
  close(mkstemp(path)), grow_file();
  first.meanwhile = meanwhile;
  THCState_setDeviceAllocator(NULL, &plain);
  storage = THCudaByteStorage_newWithMapping(NULL, path, 0, 0);
  unlink(path);
  return storage;
}

TEST(a_block_of_another_size_goes_back) {
  THCudaByteStorage *storage = map_file(grow_file_once);
  CHECK(storage->size == 2000 && first.bytes == 2000 && first.mallocs == 2 && first.live == 1);
  THCudaByteStorage_free(NULL, storage);
}

TEST(a_request_that_never_settles_fails) {
  FAIL_IF_STUCK();
  CHECK_FAILS(THC_ERROR_STATE, "the size or the allocator changed", CHECK(map_file(grow_file) == NULL));
  CHECK(first.mallocs == 16 && first.live == 0);
}

static void change_allocator(void) { THCState_setDeviceAllocator(NULL, &other); }

TEST(a_block_goes_back_to_its_own_allocator) {
  THCudaIntStorage *storage;
  first.meanwhile = change_allocator;
  THCState_setDeviceAllocator(NULL, &plain);
  storage = new_ints(10, 1);
  CHECK(first.live == 0 && second.live == 1);
  THCudaIntStorage_free(NULL, storage);
  CHECK(first.live == 0 && second.live == 0);
}

static void leave_device(void) { THCDevice_set(0); }

TEST(a_storage_gets_the_device_that_was_current_before) {
  THCDeviceAllocator *allocators[] = {&plain, &moving};
  require_two_devices();
  first.meanwhile = leave_device;
  for (int index = 0; index < 2; index++) {
    THCudaIntStorage *storage;
    THCDevice_set(1);
    storage = THCudaIntStorage_newWithAllocator(NULL, 10, allocators[index], &first);
    CHECK_EQUAL(storage->device, 1);
    THCDevice_set(1);
    THCudaIntStorage_resize(NULL, storage, 1000);
    CHECK(storage->device == 1 && device_stats(0).allocated == 0);
    THCudaIntStorage_free(NULL, storage);
  }
}

static THCudaIntTensor *tensor;

static void spoil_tensor(void) { tensor->storageOffset = -1; }

TEST(a_moved_block_is_kept_when_the_call_then_fails) {
  THCState_setDeviceAllocator(NULL, &moving);
  tensor = THCudaIntTensor_newWithSize1d(NULL, 10);
  first.meanwhile = spoil_tensor;
  CHECK_REFUSED("", THCudaIntTensor_resize1d(NULL, tensor, 1000));
  CHECK((void *)tensor->storage->data == reallocated && tensor->storage->size == 1000);
  THCudaIntTensor_free(NULL, tensor);
  CHECK(first.live == 0 && device_stats(0).allocated == 0);
}

TEST(each_resize_is_one_realloc) {
  ptrdiff_t sizes[] = {1000, 1000, 5, 0, 7};
  THCudaIntStorage *storage = THCudaIntStorage_newWithAllocator(NULL, 10, &moving, &first);
  for (int index = 0; index < 5; index++) {
    THCudaIntStorage_resize(NULL, storage, sizes[index]);
    CHECK(first.reallocs == index + 1 && storage->size == sizes[index] && (void *)storage->data == reallocated);
  }
  THCudaIntStorage_free(NULL, storage);
  CHECK(first.mallocs == 1 && first.live == 0);
}

static void use_other_allocator(void) {
  THCudaIntStorage_free(NULL, THCudaIntStorage_newWithAllocator(NULL, 3, &other, &second));
}

TEST(an_allocator_may_use_another) {
  THCudaIntStorage *storage;
  first.meanwhile = use_other_allocator;
  storage = THCudaIntStorage_newWithAllocator(NULL, 10, &plain, &first);
  CHECK(first.mallocs == 1 && first.live == 1 && second.mallocs == 1 && second.live == 0);
  THCudaIntStorage_free(NULL, storage);
}
