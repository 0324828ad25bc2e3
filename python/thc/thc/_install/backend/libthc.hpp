// What the backend needs of libTHC. Apart, because beside CUDA's headers THC.h needs more of them than PyTorch brings.
#pragma once

#include <cstddef>
#include <string>

struct CUstream_st;

namespace thc_backend::libthc {

struct Figures {
  size_t allocated, reserved, peak_reserved, driver_allocations, host_waits;
};

// These two give a cudaError_t, and last_error() says more. The others throw.
int allocate(void **address, size_t bytes, CUstream_st *stream);
int release(void *address);
std::string last_error();
void forget_error();

bool is_on_gpu();
// For a stream that lives for ever, whose freed memory can then pass to others.
void keep_stream(CUstream_st *stream, int device);
void record_stream(void *address, CUstream_st *stream, int device, bool lives_for_ever);
size_t allocated(int device);
size_t reserved(int device);
Figures figures(int device);
size_t largest_free(int device);
void *base_allocation(void *address, size_t *bytes);
bool is_in_pages(void *address);
void reset_peaks(int device);
void set_limit(int device, size_t bytes);
void empty_cache();
void grant_access(int device, int peer);
// A THCDeviceAllocator with these functions, which lives for ever.
void *new_table(int (*malloc)(void *, void **, size_t, CUstream_st *), int (*free)(void *, void *));

}  // namespace thc_backend::libthc
