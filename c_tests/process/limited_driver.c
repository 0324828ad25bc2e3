/* What a driver or a device lacks must stop only the calls that need it. */
#include <sys/mman.h>

#include "blocks.h"
#include "idle_driver.h"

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

TEST(a_refused_peer_access_does_not_fail_a_copy) {
  int refusals[] = {2, 217, 711, 800, 801};
  Block *source = new_block(64);
  THCDevice_set(1);
  Block *target = new_block(64);
  for (int index = 0; index < 5; index++) {
    idle_driver.peer_access_result = refusals[index];
    THCudaIntStorage_copy(NULL, target, source);
    CHECK_EQUAL(idle_driver.copies, index + 1);
    CHECK(!THCState_getPeerToPeerAccess(NULL, 0, 1));
  }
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
