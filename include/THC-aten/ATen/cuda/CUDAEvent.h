// CUDAEvent.
#pragma once

#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>

#ifndef THC_HAS_CUDA_HEADERS
#define cudaEventDefault 0x00
#define cudaEventBlockingSync 0x01
#define cudaEventDisableTiming 0x02
#define cudaEventInterprocess 0x04
#endif
// This one is PyTorch's own.
#ifndef cudaEventExternal
#define cudaEventExternal 0x08
#endif

namespace c10 {
namespace cuda {

// Created by the first record, on that stream's device. It moves, and is as new after a move.
struct CUDAEvent {
  enum : unsigned int { DEFAULT_FLAGS = cudaEventDisableTiming };

  CUDAEvent() noexcept {}
  CUDAEvent(unsigned int flags) : flags_(flags) {
    TORCH_CHECK((flags & ~unsigned(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventExternal)) == 0,
                "invalid event flags: ", flags,
                " is not made of cudaEventBlockingSync, cudaEventDisableTiming and cudaEventExternal");
  }
  CUDAEvent(CUDAEvent &&) = default;
  CUDAEvent &operator=(CUDAEvent &&) = default;

  operator cudaEvent_t() const { return event(); }
  friend bool operator<(const CUDAEvent &a, const CUDAEvent &b) { return std::less<cudaEvent_t>()(a, b); }

  bool isCreated() const noexcept { return event_.handle() != nullptr; }
  cudaEvent_t event() const { return isCreated() ? event_.native() : nullptr; }
  DeviceIndex device_index() const { return static_cast<DeviceIndex>(isCreated() ? event_.device() : -1); }
  optional<Device> device() const { return isCreated() ? optional<Device>(Device(kCUDA, device_index())) : nullopt; }

  void record() { record(getCurrentCUDAStream()); }
  void record(const CUDAStream &stream) {
    if (isCreated()) {
      event_.record(stream.thcStream());
    } else {
      thc::Event first = unrecorded();
      first.record(stream.thcStream());
      event_ = std::move(first);
    }
    isOnlyCreated_ = false;
  }
  void recordOnce(const CUDAStream &stream) {
    if (!wasRecorded()) record(stream);
  }
  // Ties the event to a device ahead of its first record.
  void create(int64_t device) {
    if (isCreated()) return;
    thc::Event first = unrecorded();
    thc::detail::createNativeEvent(first, thc::detail::deviceIndex(device));
    event_ = std::move(first);
    isOnlyCreated_ = true;
  }

  // The stream waits for the event. The caller does not.
  void block(const CUDAStream &stream) const {
    if (isCreated()) event_.block(stream.thcStream());
  }
  void synchronize() const {
    if (isCreated()) event_.synchronize();
  }
  bool query() const { return !isCreated() || event_.query(); }
  // Unlike query, false until recorded.
  bool happened() const { return wasRecorded() && event_.query(); }

  // In milliseconds, from this event to `end`.
  float elapsed_time(const CUDAEvent &end) const { return static_cast<float>(shared().elapsedTime(end.shared())); }

 private:
  bool wasRecorded() const noexcept { return isCreated() && !isOnlyCreated_; }
  thc::Event unrecorded() const {
    return thc::Event((flags_ & cudaEventDisableTiming ? 0 : THC_EVENT_TIMING) |
                      (flags_ & cudaEventBlockingSync ? THC_EVENT_BLOCKING_SYNC : 0) |
                      (flags_ & cudaEventExternal ? THC_EVENT_EXTERNAL : 0));
  }
  thc::Event shared() const { return wasRecorded() ? thc::Event::share(event_.handle()) : unrecorded(); }

  unsigned int flags_ = DEFAULT_FLAGS;
  bool isOnlyCreated_ = false;
  thc::Event event_ = thc::Event::adopt(nullptr);
};

}  // namespace cuda
}  // namespace c10
