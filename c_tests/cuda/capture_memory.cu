// A graph replays with the addresses it captured, so those must stay out of use until it is destroyed.
#include <vector>

#include "capture.cuh"

static void checkHeldUntilDestroyed(cudaGraphExec_t graph, THCStream *stream, const std::vector<Span> &held) {
  THCCachingAllocator_emptyCache();
  std::vector<Block *> blocks;
  size_t heldBytes = 0;
  for (Span span : held) {
    heldBytes += span.end - span.start;
    for (THCStream *user : {stream, stream, THCStream_defaultStream(0), poolStream()}) {
      blocks.push_back(new_block_on(user, span.end - span.start));
      for (Span any : held) CHECK(!overlaps(blocks.back(), any));
    }
  }
  for (Block *block : blocks) free_block(block);
  CHECK_AT_MOST(heldBytes, device_stats(0).graphs);
  replay(graph, stream->stream);
  CHECK_CUDA(cudaGraphExecDestroy(graph));
  THCCachingAllocator_emptyCache();
  CHECK_EQUAL(device_stats(0).pending, 0);
}

static void checkReplay(THCStream *(*makeStream)()) {
  startGpu();
  THCStream *stream = makeStream();
  use_stream(stream);
  Block *input = new_block(12 * MiB), *output = new_block(12 * MiB), *marks = new_block(4 * KiB);

  beginCapture(stream->stream);
  THCudaDoubleStorage *doubles = THCudaDoubleStorage_newWithSize(nullptr, input->size);
  THCudaDoubleStorage_copyCudaInt(nullptr, doubles, input);
  Block *large = new_block(12 * MiB), *little = new_filled(4 * KiB, 9);
  THCudaIntStorage_copyCudaDouble(nullptr, large, doubles);
  THCudaDoubleStorage_free(nullptr, doubles);
  multiplyAdd(stream->stream, large->data, 12 * MiB, 2, 1);
  THCudaIntStorage_copy(nullptr, output, large);
  THCudaIntStorage_setAsync(nullptr, little, 1023, 10);
  THCudaIntStorage_copy(nullptr, marks, little);
  std::vector<Span> held = {free_and_remember(large), free_and_remember(little)};
  cudaGraphExec_t graph = endCapture(stream->stream);

  for (int value : {3, 50}) {
    THCudaIntStorage_fill(nullptr, input, value);
    THCudaIntStorage_fill(nullptr, marks, 0);
    Block *bystander = new_filled(12 * MiB, -1);
    replay(graph, stream->stream);
    CHECK_EQUAL(count_wrong(output, 2 * value + 1), 0);
    CHECK_EQUAL(count_wrong_in(marks, 4 * 1023, 9), 0);
    CHECK_EQUAL(THCudaIntStorage_get(nullptr, marks, 1023), 10);
    CHECK_EQUAL(count_wrong(bystander, -1), 0);
    free_block(bystander);
  }
  checkHeldUntilDestroyed(graph, stream, held);
}

TEST(a_graph_replays_on_a_pool_stream) { checkReplay(poolStream); }

TEST(a_graph_replays_on_an_owned_stream) { checkReplay(new_stream); }

TEST(a_graph_replays_on_a_blocking_stream) { checkReplay(blockingStream); }

TEST(a_graph_replays_on_a_wrapped_stream) { checkReplay(wrappedStream); }

TEST(blocks_that_another_thread_frees_during_a_capture_are_held) {
  startGpu();
  THCStream *stream = poolStream();
  Block *ofDefault = new_block(12 * MiB);
  use_stream(stream);
  std::vector<Block *> blocks = {new_block(4 * KiB), new_block(12 * MiB), ofDefault};
  std::vector<Span> held;
  beginCapture(stream->stream);
  for (Block *block : blocks) THCudaIntStorage_fill(nullptr, block, 1);
  onNewThread([&] {
    for (Block *block : blocks) held.push_back(free_and_remember(block));
  });
  cudaGraphExec_t graph = endCapture(stream->stream);
  checkHeldUntilDestroyed(graph, stream, held);
}

TEST(blocks_that_are_freed_after_the_capture_are_held) {
  startGpu();
  THCStream *stream = poolStream();
  use_stream(stream);
  Block *older = new_block(12 * MiB);
  beginCapture(stream->stream);
  THCudaIntStorage_fill(nullptr, older, 1);
  Block *newer = new_block(12 * MiB);
  multiplyAdd(stream->stream, newer->data, 12 * MiB, 0, 1);
  cudaGraphExec_t graph = endCapture(stream->stream);
  checkHeldUntilDestroyed(graph, stream, {free_and_remember(older), free_and_remember(newer)});
}

TEST(the_tail_of_a_shrink_during_a_capture_is_held) {
  startGpu();
  THCStream *stream = poolStream();
  use_stream(stream);
  Block *block = new_block(32 * MiB);
  Span tail = {span_of(block).start + 16 * MiB, span_of(block).end};
  beginCapture(stream->stream);
  THCudaIntStorage_fill(nullptr, block, 1);
  THCudaIntStorage_resize(nullptr, block, 4 * MiB);
  cudaGraphExec_t graph = endCapture(stream->stream);
  checkHeldUntilDestroyed(graph, stream, {tail});
}

static Span captureRawBlock(cudaStream_t stream) {
  void *pointer = nullptr;
  CHECK_CUDA(THCCachingAllocator_get()->malloc(nullptr, &pointer, 12 * MiB, stream));
  multiplyAdd(stream, pointer, 12 * MiB, 0, 1);
  CHECK_CUDA(THCudaFree(nullptr, pointer));
  return {reinterpret_cast<uintptr_t>(pointer), reinterpret_cast<uintptr_t>(pointer) + 12 * MiB};
}

TEST(a_raw_stream_first_seen_during_its_capture_keeps_it) {
  startGpu();
  cudaStream_t raw = newRawStream();
  beginCapture(raw);
  Span held = captureRawBlock(raw);
  cudaGraphExec_t graph = endCapture(raw);
  checkHeldUntilDestroyed(graph, THCStream_wrap(raw, 0), {held});
}

TEST(a_graph_outlives_its_raw_stream) {
  startGpu();
  cudaStream_t raw = newRawStream();
  void *late = nullptr;
  beginCapture(raw);
  Span held = captureRawBlock(raw);
  CHECK_CUDA(THCCachingAllocator_get()->malloc(nullptr, &late, 12 * MiB, raw));
  cudaGraphExec_t graph = endCapture(raw);
  CHECK_CUDA(cudaStreamDestroy(raw));
  CHECK_CUDA(THCudaFree(nullptr, late));
  checkHeldUntilDestroyed(graph, poolStream(), {held});
}

TEST(a_stream_first_wrapped_during_its_capture_keeps_it) {
  startGpu();
  cudaStream_t raw = newRawStream();
  beginCapture(raw);
  THCStream *wrapped = THCStream_wrap(raw, 0);
  use_stream(wrapped);
  Span held = free_and_remember(new_filled(12 * MiB, 1));
  cudaGraphExec_t graph = endCapture(raw);
  checkHeldUntilDestroyed(graph, wrapped, {held});
}

TEST(a_pinned_block_that_a_graph_reads_is_held) {
  startGpu();
  THCStream *stream = poolStream();
  use_stream(stream);
  Block *block = new_block(4);
  int *pinned = static_cast<int *>(THCCachingHostAllocator.malloc(nullptr, 4));
  *pinned = 8;
  beginCapture(stream->stream);
  THCudaIntStorage_copyFromHostAsync(nullptr, block, 0, pinned, 1);
  THCCachingHostAllocator.free(nullptr, pinned);
  cudaGraphExec_t graph = endCapture(stream->stream);
  THCCachingHostAllocator_emptyCache();
  CHECK_EQUAL(pinned_stats().graphs, 512);
  *static_cast<int *>(THCCachingHostAllocator.malloc(nullptr, 4)) = -1;
  replay(graph, stream->stream);
  CHECK_EQUAL(THCudaIntStorage_get(nullptr, block, 0), 8);
  CHECK_CUDA(cudaGraphExecDestroy(graph));
  THCCachingHostAllocator_emptyCache();
  CHECK_EQUAL(pinned_stats().pending, 0);
}
