// Our calls add only nodes that a conditional body can hold, and that can be cloned.
#include "capture.cuh"

constexpr long DEPTH = 65536;

struct Step {
  THCudaStorage *ones = THCudaStorage_newWithSize(nullptr, 16 * DEPTH);
  THCudaStorage *output = THCudaStorage_newWithSize(nullptr, 256);
  THCudaStorage *single = THCudaStorage_newWithSize(nullptr, 1);

  // The product is deep enough for cuBLAS to want a workspace.
  void queue(float value) const {
    THCudaStorage *temporary = THCudaStorage_newWithSize(nullptr, output->size);
    THCudaStorage_fill(nullptr, ones, 1);
    THCudaBlas_Sgemm(nullptr, 't', 'n', 16, 16, DEPTH, value / DEPTH, ones->data, DEPTH, ones->data, DEPTH, 0,
                     temporary->data, 16);
    THCudaStorage_copy(nullptr, output, temporary);
    THCudaStorage_free(nullptr, temporary);
    THCudaStorage_setAsync(nullptr, output, 1, -value);
    THCudaStorage_fill(nullptr, single, value);
  }

  void checkThatItGives(cudaGraph_t graph, float value) const {
    cudaGraphExec_t executable;
    CHECK_CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK_CUDA(cudaGraphDestroy(graph));
    THCCachingAllocator_emptyCache();
    Block *bystander = new_filled(KiB, 9);
    replay(executable, THCStream_stream(nullptr));
    CHECK(THCudaStorage_get(nullptr, output, 0) == value && THCudaStorage_get(nullptr, output, 1) == -value);
    CHECK(THCudaStorage_get(nullptr, single, 0) == value && count_wrong(bystander, 9) == 0);
  }
};

static Step warmStep() {
  startGpu();
  use_new_stream();
  const Step step;
  step.queue(1);
  THCDevice_synchronize(0);
  return step;
}

TEST(a_captured_step_can_be_cloned) {
  const Step step = warmStep();
  cudaGraph_t graph, clone;
  beginCapture(THCStream_stream(nullptr));
  step.queue(2);
  CHECK_CUDA(cudaStreamEndCapture(THCStream_stream(nullptr), &graph));
  CHECK_CUDA(cudaGraphClone(&clone, graph));
  CHECK_CUDA(cudaGraphDestroy(graph));
  step.checkThatItGives(clone, 2);
}

TEST(a_step_can_be_the_body_of_a_conditional_node) {
#if CUDART_VERSION < 13000
  skip("needs CUDA 13");
#else
  const Step step = warmStep();
  const cudaStream_t stream = THCStream_stream(nullptr);
  cudaGraph_t graph, body;
  cudaGraphNode_t node;
  cudaGraphNodeParams parameters{};
  parameters.type = cudaGraphNodeTypeConditional;
  parameters.conditional.type = cudaGraphCondTypeIf, parameters.conditional.size = 1;
  CHECK_CUDA(cudaGraphCreate(&graph, 0));
  CHECK_CUDA(cudaGraphConditionalHandleCreate(&parameters.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
  CHECK_CUDA(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
  body = parameters.conditional.phGraph_out[0];
  CHECK_CUDA(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  step.queue(2);
  CHECK_CUDA(cudaStreamEndCapture(stream, &body));
  step.checkThatItGives(graph, 2);
#endif
}

TEST(a_captured_call_on_a_new_block_follows_the_blocks_earlier_life) {
  startGpu();
  THCStream *side = poolStream();
  Block *earlier = new_filled(MiB, 0);
  write_late(THCStream_defaultStream(0), earlier);
  const Span freed = free_and_remember(earlier);
  Block *block = new_block(MiB);
  CHECK(overlaps(block, freed));
  use_stream(side);
  beginCapture(side->stream);
  THCudaIntStorage_fill(nullptr, block, 2);
  replay(endCapture(side->stream), side->stream);
  THCDevice_synchronize(0);
  CHECK_EQUAL(count_wrong(block, 2), 0);
}
