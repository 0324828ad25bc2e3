// c10's table of device, stream and event operations for CUDA.
#pragma once

#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>
#include <c10/util/Optional.h>

namespace thc {
namespace detail {

inline Event newEvent(c10::EventFlag flag) {
  TORCH_CHECK(flag != c10::EventFlag::INVALID, "CUDA event received unknown flag");
  return Event(flag == c10::EventFlag::BACKEND_DEFAULT ? THC_EVENT_TIMING : 0);
}

// An event gets its cudaEvent_t from its first record. One on an idle stream leaves it complete, like a new one.
inline void createNativeEvent(Event &event, int device) {
  event.record(Stream::create(device));
  event.synchronize();
}

// CUDAGuardImpl's callers hold a cudaEvent_t, as in PyTorch. This finds the event that owns it.
class EventsByNativeHandle {
 public:
  // One for all libraries of the process. It is never destroyed, as static destructors may still use it.
  __attribute__((visibility("default"))) static EventsByNativeHandle &all() {
    static EventsByNativeHandle &events = *new EventsByNativeHandle;
    return events;
  }

  cudaEvent_t add(Event event) {
    const cudaEvent_t native = event.native();
    const std::lock_guard<std::mutex> lock(mutex_);
    events_[native] = std::move(event);
    return native;
  }

  Event find(void *native) {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto found = events_.find(native);
    if (found == events_.end()) throw Error(THC_ERROR_ARGUMENT, "invalid event: it was not made by CUDAGuardImpl");
    return Event::share(found->second.handle());
  }

  void remove(void *native) noexcept {
    const std::lock_guard<std::mutex> lock(mutex_);
    events_.erase(native);
  }

 private:
  std::mutex mutex_;
  std::map<void *, Event> events_;
};

}  // namespace detail
}  // namespace thc

namespace c10 {
namespace cuda {
namespace impl {

struct CUDAGuardImpl final : c10::impl::DeviceGuardImplInterface {
  static constexpr DeviceType static_type = DeviceType::CUDA;

  CUDAGuardImpl() {}
  explicit CUDAGuardImpl(DeviceType given) {
    TORCH_CHECK(given == kCUDA, "CUDAGuardImpl initialized with non-CUDA DeviceType: ", given);
  }

  DeviceType type() const override { return kCUDA; }
  DeviceIndex deviceCount() const noexcept override { return device_count(); }
  Device getDevice() const override { return Device(kCUDA, current_device()); }
  optional<Device> uncheckedGetDevice() const noexcept {
    const int device = THCDevice_tryGet();
    return device >= 0 ? optional<Device>(Device(kCUDA, device)) : nullopt;
  }
  void setDevice(Device device) const override { set_device(indexOf(device)); }
  void uncheckedSetDevice(Device device) const noexcept override { C10_CUDA_CHECK_WARN(SetDevice(device.index())); }
  Device exchangeDevice(Device device) const override { return Device(kCUDA, ExchangeDevice(indexOf(device))); }
  void synchronizeDevice(DeviceIndex device) const override { thc::detail::run(THCDevice_synchronize, device); }

  Stream getStream(Device device) const override { return getCurrentCUDAStream(indexOf(device)); }
  Stream getDefaultStream(Device device) const override { return getDefaultCUDAStream(indexOf(device)); }
  Stream getNewStream(Device device, int priority = 0) const override {
    return getStreamFromPool(priority, indexOf(device));
  }
  Stream getStreamFromGlobalPool(Device device, bool isHighPriority = false) const override {
    return getStreamFromPool(isHighPriority, indexOf(device));
  }
  // On the stream's own device. The current device stays as it is.
  Stream exchangeStream(Stream stream) const override {
    return CUDAStream(thc::Stream::adopt(thc::detail::make(THCStream_exchange, CUDAStream(stream).internals())));
  }
  void *getStreamNativeHandle(Stream stream) const override { return stream.native_handle(); }
  bool queryStream(const Stream &stream) const override { return stream.query(); }
  void synchronizeStream(const Stream &stream) const override { stream.synchronize(); }
  void recordDataPtrOnStream(const DataPtr &data, const Stream &stream) const override {
    CUDACachingAllocator::recordStream(data, CUDAStream(stream));
  }

  // On the current device.
  void createEvent(cudaEvent_t *event, EventFlag flag) const {
    thc::Event created = thc::detail::newEvent(flag);
    thc::detail::createNativeEvent(created, -1);
    *event = events().add(std::move(created));
  }
  // `device` is the event's, or -1 before its first record.
  void record(void **event, const Stream &stream, DeviceIndex device, EventFlag flag) const override {
    TORCH_CHECK(device == -1 || device == stream.device_index(), "Event device index ", device,
                " does not match recording stream's device index ", stream.device_index(), ".");
    thc::Event recorded = *event != nullptr ? events().find(*event) : thc::detail::newEvent(flag);
    recorded.record(CUDAStream(stream).thcStream());
    if (*event == nullptr) *event = events().add(std::move(recorded));
  }
  void block(void *event, const Stream &stream) const override {
    if (event != nullptr) events().find(event).block(CUDAStream(stream).thcStream());
  }
  bool queryEvent(void *event) const override { return event == nullptr || events().find(event).query(); }
  void synchronizeEvent(void *event) const override {
    if (event != nullptr) events().find(event).synchronize();
  }
  // In milliseconds.
  double elapsedTime(void *start, void *end, DeviceIndex) const override {
    TORCH_CHECK(start != nullptr && end != nullptr, "Both events must be recorded before calculating elapsed time.");
    return events().find(start).elapsedTime(events().find(end));
  }
  void destroyEvent(void *event, DeviceIndex) const noexcept override { events().remove(event); }

 private:
  static DeviceIndex indexOf(Device device) { return thc::detail::cudaIndex(device); }
  static thc::detail::EventsByNativeHandle &events() { return thc::detail::EventsByNativeHandle::all(); }
};

}  // namespace impl
}  // namespace cuda

namespace impl {

inline bool hasDeviceGuardImpl(DeviceType type) { return type == kCUDA; }

inline const DeviceGuardImplInterface *getDeviceGuardImpl(DeviceType type) {
  TORCH_CHECK(hasDeviceGuardImpl(type), "there is no DeviceGuardImpl for ", type, " devices");
  static const DeviceGuardImplInterface *const forCuda = new cuda::impl::CUDAGuardImpl;
  return forCuda;
}

}  // namespace impl
}  // namespace c10
