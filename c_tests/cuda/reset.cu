// cudaDeviceReset destroys this process's context, and every handle and allocation in it.
#include "child.h"
#include "gpu.cuh"
#include "objects.h"

constexpr char WAS_RESET[] = "cuda runtime error (709)";

static void reset() {
  CHECK_CUDA(cudaDeviceSynchronize());
  CHECK_CUDA(cudaDeviceReset());
}

TEST(a_reset_may_be_the_first_thing_that_the_library_sees) {
  if (cudaSetDevice(0) != cudaSuccess) skip("needs a GPU");
  reset();
  require_gpu();
  CHECK_EQUAL(THCDevice_get(), 0);
  check_that_work_runs();
}

TEST(caches_are_forgotten_and_new_work_runs) {
  startGpu();
  for (int life = 0; life < 3; life++) {
    // Every stream of the pool, so that each is met again in the next life.
    for (int turn = 0; turn < 32; turn++) {
      use_stream(getStreamFromPool(false, 0));
      check_that_work_runs();
    }
    use_stream(THCStream_defaultStream(0));
    int *pinned = static_cast<int *>(THCCachingHostAllocator.malloc(nullptr, KiB));
    *pinned = life;
    THCCachingHostAllocator.free(nullptr, pinned);
    reset();
    // Either side may be the one that revives the context.
    if (life == 1) CHECK_CUDA(cudaSetDevice(0));
    CHECK_EQUAL(device_stats(0).reserved, 0);
    CHECK_EQUAL(pinned_stats().reserved, 0);
    check_that_work_runs();
  }
}

TEST(an_allocation_straight_after_a_reset_is_not_served_from_the_old_cache) {
  startGpu();
  check_that_work_runs();
  reset();
  check_that_work_runs();
}

TEST(new_work_runs_though_the_current_stream_is_gone) {
  startGpu();
  THCState *state = THCState_getDefault();
  THCState_reserveStreams(state, 1, 1);
  THCState_setCurrentStreamIndex(state, 1);
  check_that_work_runs();
  reset();
  check_that_work_runs();
  THCState_setCurrentStreamIndex(state, 1);
  check_that_work_runs();
  spin(THCState_getCurrentStream(state), 1);
  CHECK_CUDA(cudaDeviceSynchronize());
}

TEST(older_objects_raise) {
  startGpu();
  Objects old = make_objects();
  reset();
  for (int revived = 0; revived < 2; revived++) {
    CHECK_FAILS(THC_ERROR_STATE, WAS_RESET, THCudaIntStorage_get(nullptr, old.little, 0));
    CHECK_FAILS(THC_ERROR_STATE, WAS_RESET, THCudaIntStorage_fill(nullptr, old.view, 1));
    CHECK_FAILS(THC_ERROR_STATE, WAS_RESET, THCudaIntStorage_resize(nullptr, old.large, 2 * MiB));
    CHECK_FAILS(THC_ERROR_STATE, WAS_RESET, THCStream_synchronize(old.stream));
    CHECK_FAILS(THC_ERROR_STATE, WAS_RESET, THCEvent_synchronize(old.event));
    check_that_work_runs();
  }
}

TEST(older_objects_can_be_freed_at_once) {
  check_quiet_exit([] {
    startGpu();
    Objects old = make_objects();
    reset();
    free_objects(&old);
    check_that_work_runs();
    CHECK_EQUAL(device_stats(0).allocated, 0);
  });
}

// The driver hands out the same addresses again.
TEST(freeing_an_older_storage_spares_the_new_owner_of_its_address) {
  check_quiet_exit([] {
    startGpu();
    Block *old[] = {new_block(32 * MiB), new_block(32 * MiB)};
    reset();
    Block *ours = new_filled(32 * MiB, 4);
    void *theirs;
    CHECK_CUDA(cudaMalloc(&theirs, 32 * MiB));
    for (Block *block : old) free_block(block);
    CHECK_EQUAL(device_stats(0).allocated, 32 * MiB);
    THCCachingAllocator_emptyCache();
    CHECK_EQUAL(count_wrong(ours, 4), 0);
    CHECK_CUDA(cudaFree(theirs));
  });
}

static bool isMappedPage(void *address) {
  unsigned long long page;
  if (callDriver("cuMemRetainAllocationHandle", &page, address) != 0) return false;
  CHECK_CUDA(callDriver("cuMemRelease", page));
  return true;
}

TEST(mapped_pages_are_released) {
  setenv("THC_ALLOCATOR", "expandable", 1);
  startGpu();
  Block *old = new_block(64 * MiB);
  int *middle = old->data + old->size / 2;
  CHECK(isMappedPage(middle));
  reset();
  CHECK_CUDA(cudaSetDevice(0));
  CHECK_EQUAL(device_stats(0).reserved, 0);
  CHECK(!isMappedPage(middle));
  free_block(old);
}

TEST(the_limit_outlives_a_reset) {
  startGpu();
  THCCachingAllocator_setLimit(0, 32 * MiB);
  check_that_work_runs();
  reset();
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY, new_block(64 * MiB));
}
