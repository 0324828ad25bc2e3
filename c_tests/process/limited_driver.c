/* What a driver or a device lacks must stop only the calls that need it. */
#include <sys/mman.h>

#include "blocks.h"
#include "dlpack_struct.h"
#include "idle_driver.h"
#include "states.h"

__attribute__((constructor)) static void choose_backend(void) {
  setenv("THC_BACKEND", "cuda", 1);
  setenv("THC_ALLOCATOR", "caching", 1);
}

TEST(without_the_ptx_compiler_only_kernels_fail) {
  idle_driver.module_result = 221;
  Block *source = new_filled(64, 1), *target = new_block(64);
  THCudaStorage *floats = THCudaStorage_newWithSize(NULL, 16);
  THCudaIntStorage_copy(NULL, target, source);
  THCudaIntStorage_set(NULL, target, 0, 1);
  CHECK_EQUAL(idle_driver.copies, 1);
  CHECK_FAILS(THC_ERROR_DRIVER, "cuda runtime error (221)", THCudaStorage_copyCudaInt(NULL, floats, source));
  CHECK_EQUAL(idle_driver.launches, 0);
}

static void use_pages(void) { setenv("THC_ALLOCATOR", "expandable", 1); }

/* Copies into a block of device 0 from device 1, and tells whether that went through the host. */
static bool copy_goes_through_host(Block *target) {
  Block *source;
  THCDevice_set(1);
  source = new_block(4 * (size_t)target->size);
  idle_driver.copies = idle_driver.peer_copies = 0;
  THCudaIntStorage_copy(NULL, target, source);
  CHECK_EQUAL(idle_driver.copies + 2 * idle_driver.peer_copies, 2);
  free_block(source);
  return idle_driver.peer_copies == 0;
}

TEST(a_copy_goes_through_the_host_where_the_driver_refuses_peer_access) {
  int refusals[] = {2, 217, 711, 800, 801};
  Block *target = new_block(64);
  for (int index = 0; index < 5; index++) {
    idle_driver.peer_access_result = refusals[index];
    CHECK(copy_goes_through_host(target) && !THCState_getPeerToPeerAccess(NULL, 0, 1));
  }
}

TEST(and_where_it_refuses_a_peer_the_pages) {
  use_pages();
  idle_driver.peer_grant_result = 801;
  CHECK(copy_goes_through_host(new_block(64)));
}

TEST(the_programs_refusal_turns_access_off_early_or_late) {
  Block *target = new_block(64);
  for (int round = 0; round < 2; round++) {
    THCState_setPeerToPeerAccess(NULL, 0, 1, 0), THCState_setPeerToPeerAccess(NULL, 1, 0, 0);
    CHECK(copy_goes_through_host(target) && idle_driver.enabled_peers == 0);
    THCState_setPeerToPeerAccess(NULL, 0, 1, 1), THCState_setPeerToPeerAccess(NULL, 1, 0, 1);
    CHECK(!copy_goes_through_host(target) && idle_driver.enabled_peers == 2);
  }
}

TEST(a_peer_gets_no_access_to_a_page_after_its_older_address_is_unmapped) {
  Block *target, *moved;
  Span before;
  use_pages();
  THCCachingAllocator_setLimit(0, 64 * MiB);
  target = new_block(3 * MiB), moved = new_block(40 * MiB), new_block(3 * MiB);
  before = span_of(moved);
  THCudaIntStorage_resizeBytes(NULL, moved, 50 * MiB);
  CHECK(span_of(moved).start != before.start);
  THCCachingAllocator_emptyCache();
  CHECK(!copy_goes_through_host(target) && idle_driver.late_grants == 0);
}

TEST(pages_that_fail_when_made_for_rdma_are_made_without) {
  use_pages();
  idle_driver.rdma_grant_result = 999;
  CHECK(new_block(64) != NULL && new_block(30 * MiB) != NULL);
}

TEST(addresses_need_only_be_aligned_to_256_bytes) {
  THCState *plain;
  unsetenv("THC_ALLOCATOR");
  plain = new_classic_state(false);
  idle_driver.misalignment_bytes = 256;
  CHECK_EQUAL(span_of(new_block(64)).start % 512, 0);
  CHECK_EQUAL(span_of(THCudaIntStorage_newWithSize(plain, 16)).start % 512, 256);
}

TEST(managed_memory_from_dlpack_is_not_taken_for_device_0s) {
  int values[4];
  Managed managed = {.major = 1, .data = values, .device_type = DL_CUDA_MANAGED, .rank = 1, .code = DL_INT,
                     .bits = 32, .lanes = 1, .shape = (int64_t[]){4}};
  THCDevice_set(1);
  CHECK_EQUAL(THCudaIntTensor_getDevice(NULL, THCudaIntTensor_fromDLPack(NULL, &managed)), 1);
}

/* On such a device, managed memory is protected from the CPU in just this way while a kernel runs. */
TEST(the_cpu_keeps_off_managed_memory_that_the_device_does_not_share) {
  size_t sizes[] = {64, 16 * MiB};
  idle_driver.managed_bytes = 16 * MiB;
  idle_driver.managed = mmap(NULL, 16 * MiB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int index = 0; index < 2; index++) {
    Block *block = new_block(sizes[index]);
    THFloatStorage floats = {.data = idle_driver.managed, .size = block->size};
    idle_driver.launches = idle_driver.copies = 0;
    THCudaIntStorage_copyFloat(NULL, block, &floats);
    THFloatStorage_copyCudaInt(NULL, &floats, block);
    CHECK(idle_driver.launches >= 2);
    THCudaIntStorage_copyFromHost(NULL, block, 0, idle_driver.managed, block->size);
    THCudaIntStorage_copyToHost(NULL, block, 0, idle_driver.managed, block->size);
    CHECK_EQUAL(idle_driver.copies, sizes[index] == 64 ? 0 : 2);
  }
}

TEST(a_cublas_that_is_newer_than_the_driver_is_passed_over) {
  CHECK_EQUAL((long)THCState_getCurrentBlasHandle(NULL), 12);
}
