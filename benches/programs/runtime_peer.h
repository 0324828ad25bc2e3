// What the peers that use the CUDA runtime directly have in common.
#pragma once
#include <cuda_runtime_api.h>

#include "allocator.h"

class RuntimePeer {
 public:
  RuntimePeer() { OK(cudaFree(nullptr)); }

  void enter_thread() { OK(cudaSetDevice(0)); }

  Stream stream(unsigned number) {
    while (streams.size() <= number) OK(cudaStreamCreateWithFlags(&streams.emplace_back(), cudaStreamNonBlocking));
    return streams[number];
  }

 private:
  std::vector<Stream> streams;
};
