// A context costs hundreds of megabytes, so none appears unasked; and a thread needs none to call us.
#include <functional>

#include "gpu.cuh"
#include "objects.h"

static int activeContexts() {
  int total = 0;
  for (int device = 0; device < THCDevice_count(); device++) {
    unsigned flags;
    int active = 0;
    CHECK_CUDA(callDriver("cuDevicePrimaryCtxGetState", device, &flags, &active));
    total += active;
  }
  return total;
}

TEST(init_and_questions_create_no_context) {
  require_gpu();
  THCState *state = THCState_alloc();
  THCudaInit(state);
  THCState_reserveStreams(state, 4, 1);
  CHECK_EQUAL(THCDevice_get(), 0);
  CHECK(THCState_getCurrentStream(state) == nullptr);
  CHECK(THCStream_current(-1) == THCStream_defaultStream(0));
  THCEvent_free(THCEvent_new(0));
  THCudaStorage_free(state, THCudaStorage_new(state));
  THCudaTensor_free(state, THCudaTensor_new(state));
  CHECK_EQUAL(activeContexts(), 0);

  THCCachingAllocator_setLimit(0, GiB);
  CHECK_EQUAL(device_stats(0).reserved + pinned_stats().reserved, 0);
  THCCachingAllocator_emptyCache();
  THCCachingHostAllocator_emptyCache();
  THCudaShutdown(state);
  THCState_free(state);
  CHECK_EQUAL(activeContexts(), 0);
  CHECK(!threadHasContext());

  check_that_work_runs();
  CHECK_EQUAL(activeContexts(), 1);
}

TEST(a_guard_restores_the_lack_of_a_context) {
  require_gpu();
  int last = THCDevice_count() - 1, previous = THCDevice_exchange(last);
  CHECK_EQUAL(previous, -1);
  CHECK(threadHasContext());
  check_that_work_runs();
  THCDevice_restore(previous);
  CHECK(!threadHasContext());
  THCDevice_synchronize(last);
  CHECK(!threadHasContext());
  CHECK_EQUAL(activeContexts(), 1);
}

TEST(any_call_may_be_a_threads_first) {
  require_gpu();
  THCStream *stream = new_stream();
  THCEvent *event = THCEvent_new(0);
  Block *block = new_filled(4 * KiB, 1), *twin = new_block(4 * KiB);
  size_t freeBytes, totalBytes;
  void *raw;
  const std::function<void()> calls[] = {
      check_that_work_runs,
      [&] { CHECK_EQUAL(THCudaIntStorage_get(nullptr, block, 0), 1); },
      [&] { THCudaIntStorage_fill(nullptr, block, 2); },
      [&] { THCudaIntStorage_set(nullptr, block, 0, 2); },
      [&] { THCudaIntStorage_copy(nullptr, twin, block); },
      [&] { THCudaIntStorage_resize(nullptr, twin, MiB); },
      [&] { THCudaIntStorage_recordStream(nullptr, block, stream); },
      [&] { free_block(THCudaIntStorage_newView(nullptr, block, 1, 1)); },
      [&] { THCEvent_record(event, stream); },
      [&] { THCEvent_block(event, THCStream_defaultStream(0)); },
      [&] { THCEvent_synchronize(event); },
      [&] { CHECK(THCEvent_query(event)); },
      [&] { THCStream_waitStream(stream, THCStream_defaultStream(0)); },
      [&] { THCStream_synchronize(stream); },
      [&] { CHECK(THCStream_query(stream)); },
      [&] { THCStream_free(THCStream_wrap(stream->stream, 0)); },
      [&] { THCStream_free(THCStream_newOnDevice(0, 0, 0)); },
      [&] { THCStream_synchronize(getStreamFromPool(true, 0)); },
      [&] { THC_sleep(nullptr, 1); },
      [&] { CHECK_CUDA(THCudaMemGetInfo(nullptr, &freeBytes, &totalBytes)); },
      [&] { CHECK_CUDA(THCudaMalloc(nullptr, &raw, 30 * MiB)); },
      [&] { CHECK_CUDA(THCudaFree(nullptr, raw)); },
      [&] { raw = THCudaHostAlloc(nullptr, KiB); },
      [&] { THCudaHostFree(nullptr, raw); },
      THCCachingAllocator_emptyCache,
  };
  for (const auto &call : calls) onNewThread(call);
  CHECK_EQUAL(count_wrong_in(twin, 4 * KiB, 2), 0);
}

TEST(a_thread_that_frees_everything_gets_no_context) {
  require_gpu();
  Objects objects = make_objects();
  onNewThread([&] {
    free_objects(&objects);
    CHECK_EQUAL(THC_lastError(), THC_OK);
    CHECK(!threadHasContext());
  });
  THCDevice_synchronize(0);
  CHECK_EQUAL(device_stats(0).allocated, 0);
  CHECK_EQUAL(device_stats(0).pending, 0);
  cudaPointerAttributes attributes;
  for (void *pointer : {objects.pinned, objects.managed}) {
    CHECK_CUDA(cudaPointerGetAttributes(&attributes, pointer));
    CHECK_EQUAL(attributes.type, cudaMemoryTypeUnregistered);
  }
}

TEST(a_free_with_no_context_makes_the_block_reusable) {
  require_gpu();
  for (THCStream *stream : {getStreamFromPool(false, 0), new_stream(), THCStream_defaultStream(0)}) {
    for (size_t bytes : {4 * KiB, 12 * MiB}) {
      Block *block = new_block_on(stream, bytes);
      Span span = span_of(block);
      onNewThread([&] { free_block(block); });
      CHECK_EQUAL(device_stats(0).pending, 0);
      CHECK(overlaps(new_block_on(stream, bytes), span));
    }
  }
}

TEST(a_destroyed_green_context_leaves_no_memory_behind) {
#if CUDA_VERSION < 12040
  skip("needs CUDA 12.4");
#else
  startGpu();
  void *primary, *context, *green, *description, *memory;
  CUdevResource all;
  CHECK_CUDA(callDriver("cuCtxGetCurrent", &primary));
  CHECK_CUDA(callDriver("cuDeviceGetDevResource", 0, &all, CU_DEV_RESOURCE_TYPE_SM));
  CHECK_CUDA(callDriver("cuDevResourceGenerateDesc", &description, &all, 1));
  CHECK_CUDA(callDriver("cuGreenCtxCreate", &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  CHECK_CUDA(callDriver("cuCtxFromGreenCtx", &context, green));
  CHECK_CUDA(callDriver("cuCtxSetCurrent", context));
  Block *block = new_block(100 * MiB);
  memory = block->data;
  free_block(block);
  CHECK_CUDA(callDriver("cuCtxSetCurrent", primary));
  CHECK_CUDA(callDriver("cuGreenCtxDestroy", green));
  THCCachingAllocator_emptyCache();
  CHECK(!isDeviceMemory(memory));
#endif
}
