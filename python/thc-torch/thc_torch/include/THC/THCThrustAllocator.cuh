// Thrust's scratch memory, from PyTorch's allocator.
#pragma once

#include <THC/THCGeneral.h>

#include <cstddef>

class THCThrustAllocator {
 public:
  using value_type = char;

  explicit THCThrustAllocator(THCState *state) : state_(state) {}
  char *allocate(std::ptrdiff_t bytes) { return static_cast<char *>(THCudaMalloc(state_, bytes)); }
  void deallocate(char *pointer, size_t) { THCudaFree(state_, pointer); }

 private:
  THCState *state_;
};
