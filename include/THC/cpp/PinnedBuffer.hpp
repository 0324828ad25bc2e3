// thc::PinnedBuffer<T>.
#include "../THCGeneral.h"

#ifndef THC_CPP_PINNED_BUFFER_INC
#define THC_CPP_PINNED_BUFFER_INC

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "Error.hpp"

namespace thc {

// Host memory that a device can copy while the CPU goes on. It moves, and does not copy. It may be destroyed while
// libTHC's copies, or work on the current stream, still use it.
template <class T>
class PinnedBuffer {
  static_assert(std::is_trivially_copyable<T>::value, "thc::PinnedBuffer<T>: T must be trivially copyable");

 public:
  using value_type = T;

  // Empty, as after a move.
  PinnedBuffer() noexcept {}
  // The contents are arbitrary.
  explicit PinnedBuffer(ptrdiff_t size) : size_(size) {
    if (size < 0 || static_cast<size_t>(size) > PTRDIFF_MAX / sizeof(T)) {
      throw Error(THC_ERROR_ARGUMENT, "invalid size: " + std::to_string(size));
    }
    const ptrdiff_t bytes = size * static_cast<ptrdiff_t>(sizeof(T));
    data_.reset(static_cast<T *>(detail::ask(THCCachingHostAllocator.malloc, nullptr, bytes)));
  }
  PinnedBuffer(PinnedBuffer &&) = default;
  PinnedBuffer &operator=(PinnedBuffer &&) = default;

  ptrdiff_t size() const noexcept { return data_ ? size_ : 0; }
  bool empty() const noexcept { return size() == 0; }

  // None of these waits for a copy that is still running: use an event.
  T *data() noexcept { return data_.get(); }
  const T *data() const noexcept { return data_.get(); }
  T *begin() noexcept { return data(); }
  const T *begin() const noexcept { return data(); }
  T *end() noexcept { return data() + size(); }
  const T *end() const noexcept { return data() + size(); }
  T &operator[](ptrdiff_t index) noexcept { return data()[index]; }
  const T &operator[](ptrdiff_t index) const noexcept { return data()[index]; }

 private:
  struct Free {
    void operator()(T *data) const noexcept { THCCachingHostAllocator.free(nullptr, data); }
  };

  std::unique_ptr<T, Free> data_;
  ptrdiff_t size_ = 0;
};

}  // namespace thc

#endif
