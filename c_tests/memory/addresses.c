/* What the allocator makes of an address that a caller hands it. */
#include "blocks.h"

static void check_non_live_addresses_are_refused(const char *mode) {
  const size_t sizes[] = {4 * KiB, 3 * MiB, 24 * MiB};
  setenv("THC_ALLOCATOR", mode, 1);
  for (int index = 0; index < 3; index++) {
    void *first;
    CHECK_EQUAL(THCudaMalloc(NULL, &first, sizes[index]), cudaSuccess);
    Block *neighbour = new_filled(sizes[index], 4);
    CHECK_EQUAL(THCudaFree(NULL, (char *)first + 1), cudaErrorInvalidDevicePointer);
    CHECK_EQUAL(THCudaFree(NULL, (char *)first + 512), cudaErrorInvalidDevicePointer);
    CHECK_EQUAL(THCudaFree(NULL, first), cudaSuccess);
    /* This is the start of a driver allocation, which the driver would free, neighbour and all. */
    CHECK_EQUAL(THCudaFree(NULL, first), cudaErrorInvalidDevicePointer);
    CHECK_EQUAL(device_stats(0).allocated, sizes[index]);
    CHECK_EQUAL(count_wrong(neighbour, 4), 0);
    free_block(neighbour);
  }
}

TEST(a_non_live_address_in_a_segment_gives_error_17) { check_non_live_addresses_are_refused("caching"); }

TEST(a_non_live_address_in_a_range_gives_error_17) { check_non_live_addresses_are_refused("expandable"); }

TEST(a_non_live_address_gives_error_17_in_driver_mode) { check_non_live_addresses_are_refused("driver"); }

TEST(a_pending_block_cannot_be_freed_again) {
  THCStream *user = getStreamFromPool(false, 0);
  void *pointer;
  CHECK_EQUAL(THCudaMalloc(NULL, &pointer, 3 * MiB), cudaSuccess);
  THCCachingAllocator_recordStream(pointer, user);
  Gate *gate = gate_close(user);
  CHECK_EQUAL(THCudaFree(NULL, pointer), cudaSuccess);
  CHECK_EQUAL(THCudaFree(NULL, pointer), cudaErrorInvalidDevicePointer);
  CHECK_EQUAL(device_stats(0).pending, 3 * MiB);
  gate_open(gate);
  THCStream_synchronize(user);
}

TEST(a_stream_can_be_recorded_by_any_byte_of_a_huge_block) {
  THCStream *user = getStreamFromPool(false, 0);
  Gate *gate = gate_close(user);
  size_t pending = 0;
  for (size_t bytes = 15 * MiB; bytes < 200 * MiB; bytes = bytes * 3 / 2 / KiB * KiB) {
    Block *block = new_block(bytes);
    THCCachingAllocator_recordStream((char *)block->data + bytes - 1, user);
    free_block(block);
    CHECK_EQUAL(device_stats(0).pending, pending += bytes);
  }
  gate_open(gate);
  THCStream_synchronize(user);
}

TEST(null_is_freed_and_host_memory_is_not) {
  int on_stack = 0;
  void *nothing = &on_stack;
  CHECK_EQUAL(THCudaMalloc(NULL, &nothing, 0), cudaSuccess);
  CHECK(nothing == NULL);
  CHECK_EQUAL(THCudaFree(NULL, NULL), cudaSuccess);
  CHECK_EQUAL(THCudaFree(NULL, &on_stack), cudaErrorInvalidDevicePointer);
}

TEST(a_storage_takes_over_a_pointer_from_THCudaMalloc) {
  void *pointer;
  CHECK_EQUAL(THCudaMalloc(NULL, &pointer, 3 * MiB), cudaSuccess);
  free_block(THCudaIntStorage_newWithData(NULL, pointer, 3 * MiB / 4));
  CHECK_EQUAL(device_stats(0).allocated, 0);
  CHECK_EQUAL(THCudaFree(NULL, pointer), cudaErrorInvalidDevicePointer);
}

/* Managed memory is the one kind of driver allocation that a program without the CUDA runtime can get. */
TEST(a_pointer_from_the_driver_goes_back_to_the_driver) {
  check_that_work_runs();
  int *pointer = THCUVAAllocator.malloc(NULL, MiB);
  free_block(THCudaIntStorage_newWithData(NULL, pointer, MiB / 4));
  CHECK_EQUAL(THCudaFree(NULL, pointer), cudaErrorInvalidDevicePointer);
}

TEST(a_storage_frees_the_data_that_its_caller_swapped_in) {
  Block *little = new_block(4 * KiB), *large = new_block(3 * MiB), held = *little;
  little->data = large->data, little->size = large->size;
  large->data = held.data, large->size = held.size;
  free_block(little);
  CHECK_EQUAL(device_stats(0).allocated, 4 * KiB);
  free_block(large);
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

TEST(getBaseAllocation_gives_the_segment_around_any_byte) {
  setenv("THC_ALLOCATOR", "caching", 1);
  Block *first = new_block(2 * MiB), *second = new_block(2 * MiB);
  size_t bytes = 0;
  CHECK(THCCachingAllocator_getBaseAllocation((char *)span_of(second).end - 1, &bytes) == first->data);
  CHECK_EQUAL(bytes, device_stats(0).reserved);
  CHECK(THCCachingAllocator_getBaseAllocation(second->data, NULL) == first->data);
  CHECK_REFUSED("invalid device pointer", THCCachingAllocator_getBaseAllocation(&bytes, NULL));
  free_block(first);
  free_block(second);
}
