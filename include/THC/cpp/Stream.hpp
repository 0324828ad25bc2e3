// thc::Stream.
#include "../THCGeneral.h"

#ifndef THC_CPP_STREAM_INC
#define THC_CPP_STREAM_INC

#include <functional>
#include <memory>

#include "Reference.hpp"

namespace thc {

// A value: copies name the same stream, and keep it alive. A device of -1 is the current one.
class Stream {
 public:
  // A new non-blocking stream on the current device.
  Stream() : Stream(create()) {}

  // Always a distinct stream. A lower priority is more urgent, and is clamped.
  static Stream create(int device = -1, int flags = cudaStreamNonBlocking, int priority = 0) {
    return adopt(detail::make(THCStream_newOnDevice, device, flags, priority));
  }
  // There is a pool for each priority from 0 to -3. Others are clamped.
  static Stream fromPool(int priority = 0, int device = -1) {
    return adopt(detail::make(THCStream_fromPool, priority, device));
  }
  static Stream defaultStream(int device = -1) { return adopt(detail::make(THCStream_defaultStream, device)); }
  static Stream current(int device = -1) {
    THCStream *borrowed = detail::make(THCStream_current, device);
    THCStream_retain(borrowed);
    return adopt(borrowed);
  }
  // Someone else's stream, which must outlive every copy.
  static Stream wrap(cudaStream_t stream, int device = -1) {
    return adopt(detail::make(THCStream_wrap, stream, device));
  }
  // Takes over the caller's reference.
  static Stream adopt(THCStream *handle) noexcept { return Stream(Reference(handle)); }
  // Adds a reference. NULL is the current stream, as in C.
  static Stream share(THCStream *handle) { return handle != nullptr ? Stream(Reference::share(handle)) : current(); }

  // Borrowed. NULL after a move.
  THCStream *handle() const noexcept { return reference_.get(); }
  // Passes the reference to the caller.
  THCStream *release() noexcept { return reference_.release(); }

  // These two cannot fail on a stream that is held.
  cudaStream_t native() const { return THCStream_stream(required()); }
  int device() const { return THCStream_device(required()); }

  int priority() const { return detail::ask(THCStream_priority, required()); }
  int flags() const { return detail::ask(THCStream_flags, required()); }
  bool query() const { return detail::ask(THCStream_query, required()); }
  void synchronize() const { detail::run(THCStream_synchronize, required()); }
  // Later work on this stream waits for what is now queued on `other`.
  void wait(const Stream &other) const { detail::run(THCStream_waitStream, required(), other.required()); }
  // On its own device, for this thread. The current device stays as it is.
  void makeCurrent() const { THCStream_free(detail::make(THCStream_exchange, required())); }

  // The stream waits for the callback. It runs and is destroyed on another thread, where it must not throw, nor
  // call CUDA or libTHC.
  void addCallback(std::function<void()> callback) const {
    if (!callback) throw Error(THC_ERROR_ARGUMENT, "invalid callback: it is empty");
    std::unique_ptr<std::function<void()>> queued(new std::function<void()>(std::move(callback)));
    detail::run(THCStream_addCallback, required(), runCallback, queued.get());
    queued.release();
  }

  // Two handles may wrap one stream.
  friend bool operator==(const Stream &a, const Stream &b) noexcept {
    return a.handle() == b.handle() ||
           (a.handle() && b.handle() && a.native() == b.native() && a.device() == b.device());
  }
  friend bool operator!=(const Stream &a, const Stream &b) noexcept { return !(a == b); }

 private:
  using Reference = detail::Reference<THCStream>;

  explicit Stream(Reference reference) noexcept : reference_(std::move(reference)) {}

  THCStream *required() const { return reference_.require("stream"); }

  static void runCallback(void *queued) noexcept {
    const std::unique_ptr<std::function<void()>> callback(static_cast<std::function<void()> *>(queued));
    (*callback)();
  }

  friend class Event;
  friend class StreamGuard;
  template <class T>
  friend class Storage;

  Reference reference_;
};

}  // namespace thc

namespace std {
template <>
struct hash<thc::Stream> {
  size_t operator()(const thc::Stream &stream) const noexcept {
    return stream.handle() ? hash<void *>()(stream.native()) + static_cast<size_t>(stream.device()) : 0;
  }
};
}  // namespace std

#endif
