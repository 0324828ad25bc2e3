// The stream guards under their general names. A c10::Stream is always a CUDA stream, so they are CUDA's.
#pragma once

#include <c10/cuda/CUDAGuard.h>

namespace c10 {

struct StreamGuard : private cuda::CUDAStreamGuard {
  explicit StreamGuard(const Stream &stream) : CUDAStreamGuard(stream) {}

  using CUDAStreamGuard::current_device;
  using CUDAStreamGuard::original_device;
  using CUDAStreamGuard::reset_stream;
  Stream original_stream() const { return CUDAStreamGuard::original_stream(); }
  Stream current_stream() const { return CUDAStreamGuard::current_stream(); }
};

struct OptionalStreamGuard : private cuda::OptionalCUDAStreamGuard {
  OptionalStreamGuard() {}
  explicit OptionalStreamGuard(const optional<Stream> &stream) : OptionalCUDAStreamGuard(stream) {}

  using OptionalCUDAStreamGuard::reset;
  using OptionalCUDAStreamGuard::reset_stream;
  optional<Stream> original_stream() const { return unwrapped(OptionalCUDAStreamGuard::original_stream()); }
  optional<Stream> current_stream() const { return unwrapped(OptionalCUDAStreamGuard::current_stream()); }

 private:
  static optional<Stream> unwrapped(const optional<cuda::CUDAStream> &stream) {
    return stream ? optional<Stream>(stream->unwrap()) : nullopt;
  }
};

struct MultiStreamGuard : private cuda::CUDAMultiStreamGuard {
  explicit MultiStreamGuard(const std::vector<Stream> &streams) {
    for (const Stream &stream : streams) cuda::setCurrentCUDAStream(cuda::CUDAStream(stream));
  }
};

}  // namespace c10
