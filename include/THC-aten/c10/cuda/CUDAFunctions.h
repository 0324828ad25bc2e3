// The devices.
#pragma once

#include <c10/cuda/CUDAException.h>

namespace c10 {
namespace cuda {

inline DeviceIndex device_count() noexcept { return static_cast<DeviceIndex>(THCDevice_count()); }
inline DeviceIndex current_device() { return static_cast<DeviceIndex>(thc::detail::ask(THCDevice_get)); }
inline void device_synchronize() { thc::detail::run(THCDevice_synchronize, -1); }

// Setting a device always creates its context, so there is nothing to force.
inline void set_device(int64_t device, bool /* force */ = false) {
  thc::detail::run(THCDevice_set, thc::detail::deviceIndex(device));
}

// Throws the reason why there is no device.
inline DeviceIndex device_count_ensure_non_zero() {
  return static_cast<DeviceIndex>(thc::detail::ask(THCState_getNumDevices, nullptr));
}

// Gives the previous device.
inline DeviceIndex ExchangeDevice(int64_t device) {
  const DeviceIndex previous = current_device();
  set_device(device);
  return previous;
}
inline DeviceIndex MaybeExchangeDevice(int64_t device) { return ExchangeDevice(device); }

// These four give a code, and do not throw.
inline cudaError_t GetDeviceCount(int *count) noexcept {
  *count = THCDevice_count();
  return *count > 0 ? cudaSuccess : cudaErrorInvalidDevice;
}
inline cudaError_t GetDevice(DeviceIndex *device) noexcept {
  *device = static_cast<DeviceIndex>(THCDevice_tryGet());
  return *device >= 0 ? cudaSuccess : cudaErrorInvalidDevice;
}
inline cudaError_t SetDevice(int64_t device, bool /* force */ = false) noexcept {
  try {
    set_device(device);
    return cudaSuccess;
  } catch (const Error &) {
    return cudaErrorInvalidDevice;
  }
}
inline cudaError_t MaybeSetDevice(int64_t device) noexcept { return SetDevice(device); }

// The stream must be on the current device.
inline void stream_synchronize(cudaStream_t stream) { thc::Stream::wrap(stream).synchronize(); }
inline void stream_synchronize(const CUDAStream &stream) { stream.synchronize(); }

#ifdef THC_HAS_CUDA_HEADERS
inline void memcpy_and_sync(void *to, const void *from, int64_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  C10_CUDA_CHECK(cudaMemcpyAsync(to, from, static_cast<size_t>(bytes), kind, stream));
  C10_CUDA_CHECK(cudaStreamSynchronize(stream));
}
#endif

}  // namespace cuda
}  // namespace c10
