// Graph capture on each kind of stream. Global mode is the strictest.
#pragma once

#include "gpu.cuh"

inline THCStream *poolStream() { return getStreamFromPool(false, 0); }
inline THCStream *blockingStream() { return THCStream_new(cudaStreamDefault); }
inline THCStream *wrappedStream() { return THCStream_wrap(newRawStream(), 0); }

inline void beginCapture(cudaStream_t stream, cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
  CHECK_CUDA(cudaStreamBeginCapture(stream, mode));
}

inline cudaGraphExec_t endCapture(cudaStream_t stream) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
  CHECK_CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  CHECK_CUDA(cudaGraphDestroy(graph));
  return executable;
}

inline void replay(cudaGraphExec_t graph, cudaStream_t stream) {
  CHECK_CUDA(cudaGraphLaunch(graph, stream));
  CHECK_CUDA(cudaStreamSynchronize(stream));
}
