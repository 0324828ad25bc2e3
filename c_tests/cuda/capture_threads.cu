// No call on one thread breaks the capture of another.
#include <atomic>
#include <functional>
#include <random>
#include <vector>

#include "capture.cuh"
#include "states.h"

TEST(calls_that_wait_leave_another_threads_capture_valid) {
  startGpu();
  THCStream *captured = poolStream(), *own = poolStream();
  Block *output = new_block_on(captured, MiB);
  THCudaStorage *floats = THCudaStorage_newWithSize(nullptr, 8 * MiB);
  std::vector<float> host(8 * MiB);
  THCState *state = new_classic_state(false);
  THCEvent *event = THCEvent_new(0);
  const std::function<void()> calls[] = {
      [&] { THCStream_synchronize(own); },
      [&] { THCEvent_record(event, own), THCEvent_synchronize(event); },
      [&] { THCudaStorage_set(nullptr, floats, 0, THCudaStorage_get(nullptr, floats, 1)); },
      [&] { THCudaStorage_copyToHost(nullptr, floats, 0, host.data(), floats->size); },
      [&] { THCudaStorage_copyFromHost(nullptr, floats, 0, host.data(), 1024); },
      [&] { THCudaBlas_Sdot(state, 8, floats->data, 1, floats->data, 1); },
      [&] { THCudaHostFree(state, THCudaHostAlloc(state, MiB)); },
      [&] { THCudaStorage_free(state, THCudaStorage_newWithSize(state, 1)); },
      [&] { free_block(new_filled(100 * MiB, 1)), THCCachingAllocator_emptyCache(); },
      [&] { THCDevice_synchronize(0); },
      [&] { end_state(state); },
  };
  use_stream(captured);
  int value = 0;
  for (const auto &call : calls) {
    printf("call %d\n", ++value);
    beginCapture(captured->stream);
    THCudaIntStorage_fill(nullptr, output, value);
    onNewThread([&] { use_stream(own), call(); });
    replay(endCapture(captured->stream), captured->stream);
    CHECK_EQUAL(count_wrong(output, value), 0);
  }
}

TEST(giving_memory_back_leaves_a_capture_valid_that_libthc_has_not_seen) {
  startGpu();
  const cudaStream_t unseen = newRawStream();
  THCStream *own = poolStream();
  for (int way = 0; way < 3; way++) {
    free_block(new_block_on(own, 100 * MiB));
    beginCapture(unseen);
    spin(unseen, 1);
    onNewThread([&] {
      use_stream(own);
      if (way == 0) THCCachingAllocator_emptyCache();
      if (way == 1) THCCachingAllocator_trim(0, 0);
      if (way == 2) THCCachingAllocator_setLimit(0, 128 * MiB), free_block(new_block(120 * MiB));
    });
    CHECK(way == 2 || device_stats(0).reserved == 0);
    replay(endCapture(unseen), unseen);
  }
}

static void workOn(THCStream *stream, std::minstd_rand &random) {
  use_stream(stream);
  Block *block = new_filled(size_t(512) << random() % 15, 1);
  spin(stream->stream, 40000);
  free_block(block);
}

TEST(threads_allocate_and_wait_for_streams_beside_captures) {
  startGpu();
  std::atomic<bool> isOver(false);
  std::vector<std::thread> workers;
  for (unsigned seed = 1; seed <= 4; seed++) {
    workers.emplace_back([&isOver, seed] {
      std::minstd_rand random(seed);
      THCStream *streams[] = {new_stream(), new_stream()};
      for (int turn = 0; !isOver; turn++) {
        workOn(streams[turn % 2], random);
        THCStream_waitStream(streams[1 - turn % 2], streams[turn % 2]);
        if (turn % 64 == 0) THCStream_synchronize(streams[1]);
      }
    });
  }
  std::minstd_rand random(5);
  THCStream *own = new_stream(), *side = new_stream();
  for (int round = 0; round < 300; round++) {
    beginCapture(own->stream, cudaStreamCaptureModeThreadLocal);
    workOn(own, random);
    THCStream_waitStream(side, own);
    workOn(side, random);
    THCStream_waitStream(own, side);
    cudaGraphExec_t graph = endCapture(own->stream);
    replay(graph, own->stream);
    CHECK_CUDA(cudaGraphExecDestroy(graph));
  }
  isOver = true;
  for (std::thread &worker : workers) worker.join();
}
