// Linked into an extension that has kernels. Much old code gives CUDA no stream, which means the NULL stream, while
// the operators that it calls run on PyTorch's current one. PyTorch's side streams do not wait for the NULL stream,
// nor it for them. So the linker's --wrap sends the extension's own calls here, to run between two waits.
#include <c10/cuda/CUDAStream.h>
#include <cuda_runtime_api.h>

namespace {

// As an event, so that the host does not wait.
cudaError_t order(cudaStream_t first, cudaStream_t second) {
  cudaEvent_t queued;
  cudaError_t error = cudaEventCreateWithFlags(&queued, cudaEventDisableTiming);
  if (error != cudaSuccess) return error;
  error = cudaEventRecord(queued, first);
  if (error == cudaSuccess) error = cudaStreamWaitEvent(second, queued, 0);
  cudaEventDestroy(queued);
  return error;
}

bool is_null(cudaStream_t stream) { return stream == nullptr || stream == cudaStreamLegacy; }

template <typename Call>
cudaError_t in_order(cudaStream_t stream, Call call) {
  // With no usable device, PyTorch would throw where the call returns an error.
  int device;
  if (!is_null(stream) || cudaGetDevice(&device) != cudaSuccess) return call(stream);
  const cudaStream_t current = c10::cuda::getCurrentCUDAStream(static_cast<c10::DeviceIndex>(device));
  if (is_null(current)) return call(stream);

  cudaStreamCaptureStatus capture;
  cudaError_t error = cudaStreamIsCapturing(current, &capture);
  if (error != cudaSuccess) return error;
  // A capture may not touch the NULL stream.
  if (capture != cudaStreamCaptureStatusNone) return call(current);
  error = order(current, stream);
  if (error == cudaSuccess) error = call(stream);
  return error == cudaSuccess ? order(stream, current) : error;
}

struct LaunchOn {
  LaunchOn(cudaStream_t stream, const cudaLaunchConfig_t &given) : launch(given) { launch.stream = stream; }
  const cudaLaunchConfig_t *get() const { return &launch; }
  cudaLaunchConfig_t launch;
};

}  // namespace

// Weak, as not every CUDA has each of these. links.py reads the names from the uses of this macro. In `arguments`, `s`
// is the stream to use in place of `given`.
#define WRAP(name, given, parameters, arguments)                                  \
  extern "C" [[gnu::weak]] cudaError_t __real_##name parameters;                  \
  extern "C" [[gnu::visibility("hidden")]] cudaError_t __wrap_##name parameters { \
    return in_order(given, [&](cudaStream_t s) {                                  \
      (void)s;                                                                    \
      return __real_##name arguments;                                             \
    });                                                                           \
  }

WRAP(cudaLaunchKernel, stream,
     (const void *kernel, dim3 grid, dim3 block, void **values, size_t shared, cudaStream_t stream),
     (kernel, grid, block, values, shared, s))
// What <<<>>> calls from CUDA 13.
WRAP(__cudaLaunchKernel, stream,
     (const void *kernel, dim3 grid, dim3 block, void **values, size_t shared, cudaStream_t stream),
     (kernel, grid, block, values, shared, s))
WRAP(cudaLaunchCooperativeKernel, stream,
     (const void *kernel, dim3 grid, dim3 block, void **values, size_t shared, cudaStream_t stream),
     (kernel, grid, block, values, shared, s))
// What today's Thrust and CUB may call.
WRAP(cudaLaunchKernelExC, launch->stream, (const cudaLaunchConfig_t *launch, const void *kernel, void **values),
     (LaunchOn(s, *launch).get(), kernel, values))

WRAP(cudaMemset, nullptr, (void *to, int byte, size_t bytes), (to, byte, bytes))
WRAP(cudaMemsetAsync, stream, (void *to, int byte, size_t bytes, cudaStream_t stream), (to, byte, bytes, s))
WRAP(cudaMemcpy, nullptr, (void *to, const void *from, size_t bytes, cudaMemcpyKind kind), (to, from, bytes, kind))
WRAP(cudaMemcpyAsync, stream, (void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream),
     (to, from, bytes, kind, s))
WRAP(cudaMemcpy2D, nullptr,
     (void *to, size_t to_pitch, const void *from, size_t pitch, size_t width, size_t rows,
      cudaMemcpyKind kind),
     (to, to_pitch, from, pitch, width, rows, kind))
WRAP(cudaMemcpy2DAsync, stream,
     (void *to, size_t to_pitch, const void *from, size_t pitch, size_t width, size_t rows, cudaMemcpyKind kind,
      cudaStream_t stream),
     (to, to_pitch, from, pitch, width, rows, kind, s))
WRAP(cudaMemcpyToSymbol, nullptr, (const void *to, const void *from, size_t bytes, size_t offset, cudaMemcpyKind kind),
     (to, from, bytes, offset, kind))
WRAP(cudaMemcpyToSymbolAsync, stream,
     (const void *to, const void *from, size_t bytes, size_t offset, cudaMemcpyKind kind, cudaStream_t stream),
     (to, from, bytes, offset, kind, s))
WRAP(cudaMemcpyFromSymbol, nullptr, (void *to, const void *from, size_t bytes, size_t offset, cudaMemcpyKind kind),
     (to, from, bytes, offset, kind))

// links.py lists the calls of the libraries, such as cuBLAS, to whose handles the extension gives no stream. Their headers
// may be elsewhere, so a wrapper passes on every register and more stack words than any of them takes.
#define EIGHT(T, x) T x##0, T x##1, T x##2, T x##3, T x##4, T x##5, T x##6, T x##7
#define ANY(Real, Word) EIGHT(Real, r), EIGHT(Word, a), EIGHT(Word, b), EIGHT(Word, c), EIGHT(Word, d), EIGHT(Word, e)
// In a capture the call fails, as the graph would lack its work.
#define WRAP_LIBRARY(name)                                                         \
  extern "C" long __real_##name(ANY(double, long));                                \
  extern "C" [[gnu::visibility("hidden")]] long __wrap_##name(ANY(double, long)) { \
    long status = 1;                                                               \
    const cudaError_t error = in_order(nullptr, [&](cudaStream_t s) {              \
      if (is_null(s)) status = __real_##name(ANY(, ));                             \
      return cudaSuccess;                                                          \
    });                                                                            \
    return error == cudaSuccess ? status : 1;                                      \
  }

#ifdef LIBRARY_CALLS
LIBRARY_CALLS
#endif
