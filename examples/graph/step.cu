/* Captures a step of storage calls and kernels once, and replays it. The graph owns its temporaries by itself.
   nvcc step.cu $(pkg-config --cflags --libs THC) -o step */
#include <THC/THC.h>
#include <stdio.h>

enum { COUNT = 1 << 20, LAYERS = 24, REPLAYS = 10 };

__global__ void add(float *sums, const float *terms) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  sums[index] += terms[index];
}

static void step(THCState *state, THCudaStorage *sums) {
  for (int layer = 0; layer < LAYERS; layer++) {
    THCudaStorage *terms = THCudaStorage_newWithSize(state, COUNT);
    THCudaStorage_fill(state, terms, 1);
    add<<<COUNT / 256, 256, 0, THCState_getCurrentStream(state)>>>(sums->data, terms->data);
    THCudaStorage_free(state, terms);
  }
}

int main(void) {
  THCState *state = THCState_getDefault();
  THCStream *stream = getStreamFromPool(false, 0); /* The default stream cannot be captured. */
  THCState_setStream(state, stream);
  THCudaStorage *sums = THCudaStorage_newWithSize(state, COUNT);
  THCudaStorage_fill(state, sums, 0);

  cudaGraph_t graph;
  cudaGraphExec_t executable;
  THCudaCheck(cudaStreamBeginCapture(stream->stream, cudaStreamCaptureModeGlobal));
  step(state, sums);
  THCudaCheck(cudaStreamEndCapture(stream->stream, &graph));
  THCudaCheck(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  THCudaCheck(cudaGraphDestroy(graph));

  THCCachingAllocator_emptyCache(); /* It leaves the graph's memory alone. */
  for (int replay = 0; replay < REPLAYS; replay++) THCudaCheck(cudaGraphLaunch(executable, stream->stream));
  float sum = THCudaStorage_get(state, sums, 0);

  THCMemoryStats stats = {};
  stats.structSize = sizeof stats;
  THCCachingAllocator_getStats(0, &stats);
  printf("the sum is %g, and the graph owns %d MiB\n", sum, (int)(stats.graphs >> 20));

  THCudaCheck(cudaGraphExecDestroy(executable));
  THCudaStorage_free(state, sums);
  return sum == LAYERS * REPLAYS ? 0 : 1;
}
