// c10::Stream and c10::cuda::CUDAStream.
#include "../../THCGeneral.h"

#ifndef THC_CPP_1X_CUDA_STREAM_INC
#define THC_CPP_1X_CUDA_STREAM_INC

#include <algorithm>
#include <tuple>

#include "../Stream.hpp"
#include "Device.hpp"

namespace c10 {

// The cudaStream_t as a number, so 0 for a default stream.
using StreamId = int64_t;

struct StreamData3 {
  StreamId stream_id;
  DeviceIndex device_index;
  DeviceType device_type;
};

namespace cuda {
class CUDAStream;
// The pools' priorities: 0 to -3.
constexpr int max_compile_time_stream_priorities = 4;
}  // namespace cuda

class Stream final {
 public:
  enum Unsafe { UNSAFE };
  enum Default { DEFAULT };

  // A plain value, which may outlive its stream.
  Stream(Unsafe, Device device, StreamId id)
      : Stream(thc::Stream::adopt(thc::detail::make(THCStream_fromExternal, reinterpret_cast<cudaStream_t>(id),
                                                    thc::detail::cudaIndex(device)))) {}
  Stream(Default, Device device) : Stream(UNSAFE, device, 0) {}
  // There are no moves, so that a stream stays usable after one, as in PyTorch.
  Stream(const Stream &) = default;
  Stream &operator=(const Stream &) = default;

  Device device() const { return Device(kCUDA, device_index()); }
  DeviceType device_type() const noexcept { return kCUDA; }
  DeviceIndex device_index() const { return static_cast<DeviceIndex>(stream_.device()); }
  StreamId id() const { return reinterpret_cast<StreamId>(stream_.native()); }
  void *native_handle() const { return stream_.native(); }

  bool query() const { return stream_.query(); }
  void synchronize() const { stream_.synchronize(); }
  // Takes a c10::Event.
  template <class Event>
  void wait(const Event &event) const {
    event.block(*this);
  }

  // None of these keeps the stream alive.
  uint64_t hash() const { return pack(); }
  StreamData3 pack3() const { return {id(), device_index(), device_type()}; }
  static Stream unpack3(StreamId id, int64_t device, DeviceType type) {
    return Stream(UNSAFE, Device(type, device), id);
  }
  uint64_t pack() const { return static_cast<uint64_t>(device_index()) << kIdBits | static_cast<uint64_t>(id()); }
  static Stream unpack(uint64_t bits) {
    const uint64_t id = bits & ((uint64_t(1) << kIdBits) - 1);
    return Stream(UNSAFE, Device(kCUDA, static_cast<int64_t>(bits >> kIdBits)), static_cast<StreamId>(id));
  }

  bool operator==(const Stream &other) const noexcept { return stream_ == other.stream_; }
  bool operator!=(const Stream &other) const noexcept { return stream_ != other.stream_; }

 private:
  // No user address has more.
  static constexpr int kIdBits = 56;

  explicit Stream(thc::Stream stream) noexcept : stream_(std::move(stream)) {}

  friend class cuda::CUDAStream;
  friend struct std::hash<Stream>;

  thc::Stream stream_;
};

inline std::ostream &operator<<(std::ostream &out, const Stream &stream) {
  return out << "stream " << stream.id() << " on device " << stream.device();
}

namespace cuda {

class CUDAStream {
 public:
  enum Unchecked { UNCHECKED };

  explicit CUDAStream(const Stream &stream) : stream_(stream) {}
  CUDAStream(Unchecked, const Stream &stream) : stream_(stream) {}
  // Adds a reference. NULL is the current stream.
  explicit CUDAStream(const THCStream *handle) : stream_(thc::Stream::share(const_cast<THCStream *>(handle))) {}
  explicit CUDAStream(thc::Stream stream) : stream_(std::move(stream)) {}

  operator cudaStream_t() const { return stream(); }
  operator Stream() const { return stream_; }

  cudaStream_t stream() const { return thcStream().native(); }
  Stream unwrap() const { return stream_; }
  // Borrowed.
  THCStream *internals() const noexcept { return thcStream().handle(); }
  const thc::Stream &thcStream() const noexcept { return stream_.stream_; }

  Device device() const { return stream_.device(); }
  DeviceType device_type() const noexcept { return kCUDA; }
  DeviceIndex device_index() const { return stream_.device_index(); }
  StreamId id() const { return stream_.id(); }
  int priority() const { return thcStream().priority(); }

  // The least and the greatest priority of the current device's pools.
  static std::tuple<int, int> priority_range() {
    int least = 0, greatest = 0;
    thc::detail::run(THCStream_priorityRange, -1, &least, &greatest);
    return std::make_tuple(least, (std::max)(greatest, 1 - max_compile_time_stream_priorities));
  }

  bool query() const { return stream_.query(); }
  void synchronize() const { stream_.synchronize(); }
  // Takes a CUDAEvent.
  template <class Event>
  void synchronize_with(const Event &event) const {
    event.block(*this);
  }

  uint64_t pack() const { return stream_.pack(); }
  static CUDAStream unpack(uint64_t bits) { return CUDAStream(Stream::unpack(bits)); }
  StreamData3 pack3() const { return stream_.pack3(); }
  static CUDAStream unpack3(StreamId id, int64_t device, DeviceType type) {
    return CUDAStream(Stream::unpack3(id, device, type));
  }

  bool operator==(const CUDAStream &other) const noexcept { return stream_ == other.stream_; }
  bool operator!=(const CUDAStream &other) const noexcept { return stream_ != other.stream_; }

 private:
  Stream stream_;
};

inline std::ostream &operator<<(std::ostream &out, const CUDAStream &stream) { return out << stream.unwrap(); }

// A lower priority is more urgent. It is clamped to priority_range(), so 1 is not urgent, though `true` is.
inline CUDAStream getStreamFromPool(int priority, int64_t device = -1) {
  return CUDAStream(thc::Stream::fromPool(priority, thc::detail::deviceIndex(device)));
}

inline CUDAStream getStreamFromPool(bool isHighPriority = false, int64_t device = -1) {
  return getStreamFromPool(isHighPriority ? -1 : 0, device);
}

// A plain value, which may outlive the stream.
inline CUDAStream getStreamFromExternal(cudaStream_t stream, int64_t device) {
  return CUDAStream(Stream(Stream::UNSAFE, Device(kCUDA, device), reinterpret_cast<StreamId>(stream)));
}

inline CUDAStream getDefaultCUDAStream(int64_t device = -1) {
  return CUDAStream(thc::Stream::defaultStream(thc::detail::deviceIndex(device)));
}

inline CUDAStream getCurrentCUDAStream(int64_t device = -1) {
  return CUDAStream(thc::Stream::current(thc::detail::deviceIndex(device)));
}

// On the stream's own device. The current device stays as it is.
inline void setCurrentCUDAStream(const CUDAStream &stream) { stream.thcStream().makeCurrent(); }

}  // namespace cuda
}  // namespace c10

namespace std {

template <>
struct hash<c10::Stream> {
  size_t operator()(const c10::Stream &stream) const noexcept { return hash<thc::Stream>()(stream.stream_); }
};

template <>
struct hash<c10::cuda::CUDAStream> {
  size_t operator()(const c10::cuda::CUDAStream &stream) const noexcept {
    return hash<thc::Stream>()(stream.thcStream());
  }
};

}  // namespace std

#endif
