// The device and stream guards. None copies or moves.
#pragma once

#include <c10/cuda/CUDAStream.h>
#include <c10/cuda/impl/CUDAGuardImpl.h>
#include <c10/util/Optional.h>

#include <deque>
#include <initializer_list>
#include <vector>

namespace c10 {
namespace cuda {

struct CUDAGuard {
  explicit CUDAGuard(int64_t device) : guard_(thc::detail::deviceIndex(device)), current_(resolved(device)) {}
  explicit CUDAGuard(Device device) : CUDAGuard(thc::detail::cudaIndex(device)) {}

  void set_index(int64_t device) {
    cuda::set_device(device);
    current_ = resolved(device);
  }
  void set_device(Device device) { set_index(thc::detail::cudaIndex(device)); }
  void reset_device(Device device) { set_device(device); }

  // A thread with no context is on device 0.
  Device original_device() const { return Device(kCUDA, guard_.previous() == -1 ? 0 : guard_.previous()); }
  // The last one that this guard set.
  Device current_device() const { return current_; }

 private:
  static Device resolved(int64_t device) { return Device(kCUDA, device == -1 ? cuda::current_device() : device); }

  thc::DeviceGuard guard_;
  Device current_;
};

// Does nothing until it is given a device.
struct OptionalCUDAGuard {
  OptionalCUDAGuard() {}
  explicit OptionalCUDAGuard(nullopt_t) {}
  explicit OptionalCUDAGuard(const optional<Device> &device) {
    if (device) set_device(*device);
  }
  explicit OptionalCUDAGuard(const optional<DeviceIndex> &device) {
    if (device) set_index(*device);
  }
  explicit OptionalCUDAGuard(int64_t device) { set_index(device); }
  OptionalCUDAGuard(const OptionalCUDAGuard &) = delete;
  OptionalCUDAGuard &operator=(const OptionalCUDAGuard &) = delete;

  void set_index(int64_t device) { guard_ ? guard_->set_index(device) : void(guard_.emplace(device)); }
  void set_device(Device device) { set_index(thc::detail::cudaIndex(device)); }
  void reset_device(Device device) { set_device(device); }
  // Goes back to the original device now.
  void reset() { guard_.reset(); }

  optional<Device> original_device() const { return guard_ ? optional<Device>(guard_->original_device()) : nullopt; }
  optional<Device> current_device() const { return guard_ ? optional<Device>(guard_->current_device()) : nullopt; }

 private:
  optional<CUDAGuard> guard_;
};

// Makes a stream and its device current.
struct CUDAStreamGuard {
  explicit CUDAStreamGuard(const CUDAStream &stream) : original_(getCurrentCUDAStream()), current_(stream) {
    guard_.emplace(stream.thcStream());
  }
  explicit CUDAStreamGuard(const Stream &stream) : CUDAStreamGuard(CUDAStream(stream)) {}
  CUDAStreamGuard(const CUDAStreamGuard &) = delete;
  CUDAStreamGuard &operator=(const CUDAStreamGuard &) = delete;

  // First undoes what the guard has set so far.
  void reset_stream(const Stream &stream) {
    current_ = CUDAStream(stream);
    guard_.emplace(current_.thcStream());
  }

  // What was current on the original device.
  CUDAStream original_stream() const { return original_; }
  CUDAStream current_stream() const { return current_; }
  Device original_device() const { return original_.device(); }
  Device current_device() const { return current_.device(); }

 private:
  CUDAStream original_, current_;
  optional<thc::StreamGuard> guard_;
};

// Does nothing until it is given a stream.
struct OptionalCUDAStreamGuard {
  OptionalCUDAStreamGuard() {}
  explicit OptionalCUDAStreamGuard(const optional<Stream> &stream) {
    if (stream) reset_stream(*stream);
  }
  explicit OptionalCUDAStreamGuard(const optional<CUDAStream> &stream) {
    if (stream) reset_stream(*stream);
  }
  explicit OptionalCUDAStreamGuard(const CUDAStream &stream) { reset_stream(stream); }
  explicit OptionalCUDAStreamGuard(nullopt_t) {}
  OptionalCUDAStreamGuard(const OptionalCUDAStreamGuard &) = delete;
  OptionalCUDAStreamGuard &operator=(const OptionalCUDAStreamGuard &) = delete;

  void reset_stream(const Stream &stream) { guard_ ? guard_->reset_stream(stream) : void(guard_.emplace(stream)); }
  // Goes back to the original stream and device now.
  void reset() { guard_.reset(); }

  optional<CUDAStream> original_stream() const {
    return guard_ ? optional<CUDAStream>(guard_->original_stream()) : nullopt;
  }
  optional<CUDAStream> current_stream() const {
    return guard_ ? optional<CUDAStream>(guard_->current_stream()) : nullopt;
  }

 private:
  optional<CUDAStreamGuard> guard_;
};

// Makes each stream current on its own device. The current device stays as it is. At the end, every device has
// its original stream again.
struct CUDAMultiStreamGuard {
  CUDAMultiStreamGuard() {
    for (DeviceIndex device = 0, count = device_count(); device < count; device++) {
      originals_.push_back(getCurrentCUDAStream(device));
      restorers_.emplace_back(originals_.back().internals());
    }
  }
  explicit CUDAMultiStreamGuard(std::initializer_list<CUDAStream> streams) : CUDAMultiStreamGuard() { set(streams); }
  explicit CUDAMultiStreamGuard(const CUDAStream &stream) : CUDAMultiStreamGuard() { setCurrentCUDAStream(stream); }
  // Any container or array of CUDAStream.
  template <class Streams, class = decltype(std::begin(std::declval<const Streams &>()))>
  explicit CUDAMultiStreamGuard(const Streams &streams) : CUDAMultiStreamGuard() {
    set(streams);
  }
  CUDAMultiStreamGuard(const CUDAMultiStreamGuard &) = delete;
  CUDAMultiStreamGuard &operator=(const CUDAMultiStreamGuard &) = delete;

  // By device.
  const std::vector<CUDAStream> &original_streams() const { return originals_; }

 private:
  template <class Streams>
  static void set(const Streams &streams) {
    for (const CUDAStream &stream : streams) setCurrentCUDAStream(stream);
  }

  std::vector<CUDAStream> originals_;
  std::deque<thc::detail::CurrentStream> restorers_;
};

}  // namespace cuda
}  // namespace c10
