// thc::Storage<T>.
#include "../THCStorage.h"

#ifndef THC_CPP_STORAGE_INC
#define THC_CPP_STORAGE_INC

#include <cstring>
#include <initializer_list>
#include <memory>
#include <vector>

#include "Element.hpp"
#include "Stream.hpp"

namespace thc {

// Device memory, of any type that is trivially copyable. It moves, and copies only by clone(). All work goes to the current stream.
template <class T>
class Storage {
  using Element = detail::Element<T>;
  using Reference = detail::Reference<THCAnyStorage>;
  // The handle counts these. There is one to a T, unless that is a struct.
  using Unit = typename Element::Value;
  static constexpr ptrdiff_t kUnits = sizeof(T) / sizeof(Unit);

 public:
  using value_type = T;
  // THCudaStorage for float, and so on.
  using Handle = typename Element::Handle;

  // Empty, as after a move. It has no handle until it is resized.
  Storage() noexcept {}
  // On the current device. The contents are arbitrary.
  explicit Storage(ptrdiff_t size) : Storage(adopt(detail::make(Element::create, units(size)))) {}
  Storage(ptrdiff_t size, T value) : Storage(size) { fill(value); }
  Storage(std::initializer_list<T> values) : Storage(fromHost(values.begin(), static_cast<ptrdiff_t>(values.size()))) {}
  Storage(Storage &&) = default;
  Storage &operator=(Storage &&) = default;

  static Storage fromHost(const T *from, ptrdiff_t count) {
    Storage storage(count);
    storage.copyFromHost(0, from, count);
    return storage;
  }
  // Takes over the caller's reference.
  static Storage adopt(Handle *handle) noexcept {
    Storage storage;
    storage.reference_ = Reference(reinterpret_cast<THCAnyStorage *>(handle));
    return storage;
  }
  // Adds a reference.
  static Storage share(Handle *handle) {
    return adopt(typed(Reference::share(reinterpret_cast<THCAnyStorage *>(handle)).release()));
  }

  // Borrowed.
  Handle *handle() const noexcept { return typed(reference_.get()); }
  // Passes the reference to the caller.
  Handle *release() noexcept { return typed(reference_.release()); }

  // Device memory, for your own work on the current stream, which then counts as a user of it. Ask again under each
  // stream that gets the pointer.
  T *data() {
    return handle() ? static_cast<T *>(detail::ask(THCStorage_dataForCurrentStream, nullptr, handle())) : nullptr;
  }
  const T *data() const { return const_cast<Storage *>(this)->data(); }

  // These cannot fail on a storage that is held.
  ptrdiff_t size() const noexcept { return handle() ? Element::size(handle()) / kUnits : 0; }
  bool empty() const noexcept { return size() == 0; }
  // -1 without a handle.
  int device() const noexcept { return handle() ? THCStorage_getDevice(nullptr, handle()) : -1; }

  // These two wait.
  T get(ptrdiff_t index) const {
    alignas(T) char value[sizeof(T)];
    copyToHost(checked(index), reinterpret_cast<T *>(value), 1);
    return *reinterpret_cast<T *>(value);
  }
  void set(ptrdiff_t index, T value) { copyFromHost(checked(index), &value, 1); }

  void setAsync(ptrdiff_t index, T value) {
    for (ptrdiff_t at = 0; at < kUnits; at++) {
      detail::run(Element::setAsync, handle(), checked(index) * kUnits + at, unit(value, at));
    }
  }
  void fill(T value) {
    const bool isDense = kUnits == 1 || empty();
    if (isDense) detail::run(Element::fill, operand().handle(), unit(value, 0));
    for (ptrdiff_t at = 0; !isDense && at < kUnits; at++) {
      detail::run(Element::fillEvery, handle(), at, size(), kUnits, unit(value, at));
    }
  }

  // Keeps the common prefix. A failure changes nothing.
  void resize(ptrdiff_t newSize) {
    if (handle() == nullptr) return void(*this = Storage(newSize));
    detail::run(Element::resize, handle(), units(newSize));
  }

  // Converts. The sizes must be equal, and the devices need not be.
  template <class Source>
  void copyFrom(const Storage<Source> &source) {
    static_assert(std::is_same<T, Source>::value || (Element::converts && detail::Element<Source>::converts),
                  "thc::Storage<T>: only the twelve element types convert to each other");
    detail::run(THCStorage_convert, nullptr, operand().handle(), Element::type(), source.operand().handle(),
                detail::Element<Source>::type());
  }
  // On the current device.
  Storage clone() const {
    Storage copy(size());
    copy.copyFrom(*this);
    return copy;
  }
  // Shares a part of the memory, and keeps it alive. While the view lives, resizing either is an error.
  Storage view(ptrdiff_t offset, ptrdiff_t count) {
    return adopt(detail::make(Element::view, operand().handle(), units(offset), units(count)));
  }

  // These three wait.
  void copyFromHost(ptrdiff_t offset, const T *from, ptrdiff_t count) {
    detail::run(Element::fromHost, operand().handle(), units(offset), from, units(count), true);
  }
  void copyToHost(ptrdiff_t offset, T *to, ptrdiff_t count) const {
    detail::run(Element::toHost, operand().handle(), units(offset), to, units(count), true);
  }
  std::vector<T> toVector() const { return toVector(std::is_same<T, bool>()); }

  // With pinned memory, these two do not wait.
  void copyFromHostAsync(ptrdiff_t offset, const T *from, ptrdiff_t count) {
    detail::run(Element::fromHost, operand().handle(), units(offset), from, units(count), false);
  }
  void copyToHostAsync(ptrdiff_t offset, T *to, ptrdiff_t count) const {
    detail::run(Element::toHost, operand().handle(), units(offset), to, units(count), false);
  }

  // Once freed, the memory is not reused until the stream has caught up. For a stream that was not current when
  // data() gave the pointer.
  void recordStream(const Stream &stream) const {
    detail::run(Element::recordStream, operand().handle(), stream.required());
  }

 private:
  template <class Other>
  friend class Storage;

  static Handle *typed(THCAnyStorage *handle) noexcept { return reinterpret_cast<Handle *>(handle); }

  static ptrdiff_t units(ptrdiff_t count) {
    ptrdiff_t product;
    if (!__builtin_mul_overflow(count, kUnits, &product)) return product;
    throw Error(THC_ERROR_ARGUMENT, "invalid size: " + std::to_string(count) + " overflows");
  }

  static Unit unit(const T &value, ptrdiff_t at) noexcept {
    Unit part;
    std::memcpy(static_cast<void *>(&part), reinterpret_cast<const char *>(&value) + at * sizeof part, sizeof part);
    return part;
  }

  ptrdiff_t checked(ptrdiff_t index) const {
    if (index >= 0 && index < size()) return index;
    throw Error(THC_ERROR_ARGUMENT,
                "index out of bounds: " + std::to_string(index) + " is not in [0, " + std::to_string(size()) + ")");
  }

  // Lets a storage with no handle behave as any other empty one, errors included.
  struct Operand {
    Handle *own;
    Reference empty;
    Handle *handle() const noexcept { return own ? own : typed(empty.get()); }
  };
  Operand operand() const { return {handle(), handle() ? Reference() : Storage(0).reference_}; }

  // A vector of bool has no array to copy to. Templates, so that each is compiled only where it is used.
  template <class = void>
  std::vector<T> toVector(std::false_type) const {
    std::vector<T> values(static_cast<size_t>(size()));
    copyToHost(0, values.data(), size());
    return values;
  }
  template <class = void>
  std::vector<T> toVector(std::true_type) const {
    const std::unique_ptr<T[]> values(new T[static_cast<size_t>(size())]);
    copyToHost(0, values.get(), size());
    return std::vector<T>(values.get(), values.get() + size());
  }

  Reference reference_;
};

}  // namespace thc

#endif
