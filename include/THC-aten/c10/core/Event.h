// c10::Event, which is always a CUDA event.
#pragma once

#include <ATen/cuda/CUDAEvent.h>

namespace c10 {

// It moves, and does not copy.
struct Event final {
  Event(DeviceType type, EventFlag flag = EventFlag::PYTORCH_DEFAULT)
      : flag_(flag), event_(flag == EventFlag::BACKEND_DEFAULT ? cudaEventDefault : cudaEventDisableTiming) {
    TORCH_CHECK(type == kCUDA, type, " backend doesn't support events.");
    TORCH_CHECK(flag != EventFlag::INVALID, "CUDA event received unknown flag");
  }

  Device device() const { return Device(kCUDA, device_index()); }
  DeviceType device_type() const noexcept { return kCUDA; }
  // -1 until recorded.
  DeviceIndex device_index() const { return event_.device_index(); }
  EventFlag flag() const noexcept { return flag_; }
  bool was_marked_for_recording() const noexcept { return event_.isCreated(); }
  // The cudaEvent_t.
  void *eventId() const { return event_.event(); }

  void record(const Stream &stream) { event_.record(cuda::CUDAStream(stream)); }
  void recordOnce(const Stream &stream) { event_.recordOnce(cuda::CUDAStream(stream)); }
  void block(const Stream &stream) const { event_.block(cuda::CUDAStream(stream)); }
  bool query() const { return event_.query(); }
  void synchronize() const { event_.synchronize(); }
  // In milliseconds, from this event to `end`.
  double elapsedTime(const Event &end) const { return event_.elapsed_time(end.event_); }

 private:
  EventFlag flag_;
  cuda::CUDAEvent event_;
};

}  // namespace c10
