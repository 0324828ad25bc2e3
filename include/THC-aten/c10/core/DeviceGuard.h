// The device guards that take any type of device. They do nothing for the CPU. Neither copies or moves.
#pragma once

#include <c10/cuda/CUDAFunctions.h>
#include <c10/util/Optional.h>

namespace c10 {

class DeviceGuard {
 public:
  explicit DeviceGuard(Device device) : original_(kCPU), current_(kCPU) { reset_device(device); }
  DeviceGuard(const DeviceGuard &) = delete;
  DeviceGuard &operator=(const DeviceGuard &) = delete;

  // With another type of device, first undoes what the guard has set so far.
  void reset_device(Device device) {
    if (device.is_cpu()) {
      guard_.reset();
      original_ = current_ = Device(kCPU);
      return;
    }
    if (guard_) {
      cuda::set_device(device.index());
    } else {
      const Device original(kCUDA, cuda::current_device());
      guard_.emplace(device.index());
      original_ = original;
    }
    current_ = Device(kCUDA, cuda::current_device());
  }
  void set_index(int64_t index) { reset_device(Device(current_.type(), index)); }

  Device original_device() const { return original_; }
  // The last one that this guard set.
  Device current_device() const { return current_; }

 private:
  Device original_, current_;
  optional<thc::DeviceGuard> guard_;
};

// Does nothing until it is given a device.
class OptionalDeviceGuard {
 public:
  OptionalDeviceGuard() {}
  explicit OptionalDeviceGuard(const optional<Device> &device) {
    if (device) reset_device(*device);
  }
  OptionalDeviceGuard(const OptionalDeviceGuard &) = delete;
  OptionalDeviceGuard &operator=(const OptionalDeviceGuard &) = delete;

  void reset_device(Device device) {
    if (guard_) {
      guard_->reset_device(device);
    } else {
      guard_.emplace(device);
    }
  }

  optional<Device> original_device() const { return guard_ ? optional<Device>(guard_->original_device()) : nullopt; }
  optional<Device> current_device() const { return guard_ ? optional<Device>(guard_->current_device()) : nullopt; }

 private:
  optional<DeviceGuard> guard_;
};

}  // namespace c10
