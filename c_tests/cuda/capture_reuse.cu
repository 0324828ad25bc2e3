// Temporaries are reused inside a capture, and a destroyed graph's memory in the next one.
#include <chrono>
#include <thread>
#include <vector>

#include "capture.cuh"

const size_t BYTES = 64 * MiB;

// Adds 1 to the output, through a temporary.
static void layer(cudaStream_t stream, Block *output) {
  Block *temporary = new_block(BYTES);
  THCudaIntStorage_copy(nullptr, temporary, output);
  multiplyAdd(stream, temporary->data, BYTES, 1, 1);
  THCudaIntStorage_copy(nullptr, output, temporary);
  free_block(temporary);
}

static void captureLayersAndReplay(THCStream *stream, cudaStreamCaptureMode mode) {
  use_stream(stream);
  Block *output = new_filled(BYTES, 0);
  beginCapture(stream->stream, mode);
  for (int count = 0; count < 24; count++) layer(stream->stream, output);
  cudaGraphExec_t graph = endCapture(stream->stream);
  for (int count = 0; count < 2; count++) replay(graph, stream->stream);
  CHECK_EQUAL(count_wrong(output, 48), 0);
}

TEST(layers_share_one_temporary_on_each_kind_of_stream) {
  startGpu();
  for (THCStream *stream : {poolStream(), blockingStream(), wrappedStream(), THCStream_wrap(cudaStreamPerThread, 0),
                            THCStream_fromExternal(newRawStream(), 0)}) {
    uint64_t before = device_stats(0).graphs;
    captureLayersAndReplay(stream, cudaStreamCaptureModeGlobal);
    CHECK_EQUAL(device_stats(0).graphs - before, BYTES);
  }
}

TEST(captures_in_the_other_modes_run_at_once) {
  startGpu();
  std::vector<std::thread> threads;
  for (auto mode : {cudaStreamCaptureModeThreadLocal, cudaStreamCaptureModeThreadLocal, cudaStreamCaptureModeRelaxed}) {
    threads.emplace_back(captureLayersAndReplay, poolStream(), mode);
  }
  for (auto &thread : threads) thread.join();
  CHECK_EQUAL(device_stats(0).graphs, threads.size() * BYTES);
}

TEST(branches_share_memory_only_once_they_are_joined) {
  startGpu();
  THCStream *origin = poolStream();
  use_stream(origin);
  Block *outputs[] = {new_filled(BYTES, 0), new_filled(BYTES, 100)};
  beginCapture(origin->stream);
  for (int count = 0; count < 12; count++) {
    THCStream *branches[] = {poolStream(), poolStream()};
    for (int side : {0, 1}) {
      THCStream_waitStream(branches[side], origin);
      use_stream(branches[side]);
      layer(branches[side]->stream, outputs[side]);
    }
    for (THCStream *branch : branches) THCStream_waitStream(origin, branch);
  }
  use_stream(origin);
  replay(endCapture(origin->stream), origin->stream);
  CHECK_EQUAL(count_wrong(outputs[0], 12) + count_wrong(outputs[1], 112), 0);
  CHECK_EQUAL(device_stats(0).graphs, 2 * BYTES);
}

__global__ void doNothing() {}

TEST(branches_share_memory_across_programmatic_edges_too) {
  startGpu();
  THCStream *origin = poolStream(), *previous = origin;
  use_stream(origin);
  Block *output = new_filled(BYTES, 0);
  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization, {}, {}};
  early.val.programmaticStreamSerializationAllowed = 1;
  beginCapture(origin->stream);
  for (int count = 0; count < 4; count++) {
    THCStream *branch = poolStream();
    THCStream_waitStream(branch, previous);
    use_stream(previous = branch);
    layer(branch->stream, output);
    doNothing<<<1, 1, 0, branch->stream>>>();
    cudaLaunchConfig_t launch = {dim3(1), dim3(1), 0, branch->stream, &early, 1};
    CHECK_CUDA(cudaLaunchKernelEx(&launch, doNothing));
  }
  THCStream_waitStream(origin, previous);
  replay(endCapture(origin->stream), origin->stream);
  CHECK_EQUAL(count_wrong(output, 4), 0);
  CHECK_EQUAL(device_stats(0).graphs, BYTES);
}

// Leaves room for the output and one temporary.
static Block *newOutputUnderLimit(THCStream *stream) {
  use_stream(stream);
  Block *output = new_filled(BYTES, 0);
  THCCachingAllocator_setLimit(0, 2 * BYTES);
  return output;
}

static cudaGraphExec_t captureLayerAndReplay(cudaStream_t stream, Block *output) {
  beginCapture(stream);
  layer(stream, output);
  cudaGraphExec_t graph = endCapture(stream);
  replay(graph, stream);
  return graph;
}

// To the library, this looks like a busy machine's driver, which is late to report the graph's end.
TEST(a_request_outwaits_a_graph_that_is_about_to_go) {
  startGpu();
  THCStream *stream = poolStream();
  Block *output = newOutputUnderLimit(stream);
  cudaGraphExec_t graph = captureLayerAndReplay(stream->stream, output);
  std::thread late([graph] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    CHECK_CUDA(cudaGraphExecDestroy(graph));
  });
  layer(stream->stream, output);
  late.join();
  CHECK_EQUAL(count_wrong(output, 2), 0);
}

TEST(a_thousand_graphs_in_turn_fit_where_one_does) {
  startGpu();
  THCStream *stream = poolStream();
  Block *output = newOutputUnderLimit(stream);
  for (int round = 0; round < 1000; round++) {
    cudaGraphExec_t graph = captureLayerAndReplay(stream->stream, output);
    CHECK_CUDA(cudaGraphExecDestroy(graph));
  }
  CHECK_EQUAL(count_wrong(output, 1000), 0);
}
