// What c10's guards and events ask of a type of device. CUDAGuardImpl is the one implementation.
#pragma once

#include <c10/util/Exception.h>

namespace c10 {

// The first has no timing, and the second has.
enum class EventFlag { PYTORCH_DEFAULT, BACKEND_DEFAULT, INVALID };

namespace impl {

struct DeviceGuardImplInterface {
  virtual ~DeviceGuardImplInterface() = default;

  virtual DeviceType type() const = 0;
  virtual DeviceIndex deviceCount() const noexcept = 0;
  virtual Device getDevice() const = 0;
  virtual void setDevice(Device device) const = 0;
  virtual void uncheckedSetDevice(Device device) const noexcept = 0;
  virtual Device exchangeDevice(Device device) const = 0;
  virtual void synchronizeDevice(DeviceIndex device) const = 0;

  virtual Stream getStream(Device device) const = 0;
  virtual Stream getDefaultStream(Device device) const = 0;
  virtual Stream getNewStream(Device device, int priority = 0) const = 0;
  virtual Stream getStreamFromGlobalPool(Device device, bool isHighPriority = false) const = 0;
  virtual Stream exchangeStream(Stream stream) const = 0;
  virtual void *getStreamNativeHandle(Stream stream) const = 0;
  virtual bool queryStream(const Stream &stream) const = 0;
  virtual void synchronizeStream(const Stream &stream) const = 0;
  virtual void recordDataPtrOnStream(const DataPtr &data, const Stream &stream) const = 0;

  // An event is NULL until its first record.
  virtual void record(void **event, const Stream &stream, DeviceIndex device, EventFlag flag) const = 0;
  virtual void block(void *event, const Stream &stream) const = 0;
  virtual bool queryEvent(void *event) const = 0;
  virtual void synchronizeEvent(void *event) const = 0;
  virtual double elapsedTime(void *start, void *end, DeviceIndex device) const = 0;
  virtual void destroyEvent(void *event, DeviceIndex device) const noexcept = 0;
};

}  // namespace impl
}  // namespace c10
