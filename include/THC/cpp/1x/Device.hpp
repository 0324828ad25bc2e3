// c10::Device, and the namespaces of the 1.x years.
#include "../../THCGeneral.h"

#ifndef THC_CPP_1X_DEVICE_INC
#define THC_CPP_1X_DEVICE_INC

#include <functional>
#include <ostream>
#include <string>

#include "../Error.hpp"

namespace c10 {

namespace cuda {}

using Error = thc::Error;
using OutOfMemoryError = thc::OutOfMemoryError;
using CUDAOutOfMemoryError = thc::OutOfMemoryError;
using CUDAError = thc::DriverError;
using DeviceIndex = int16_t;

enum class DeviceType : int16_t { CPU = 0, CUDA = 1 };
constexpr DeviceType kCPU = DeviceType::CPU;
constexpr DeviceType kCUDA = DeviceType::CUDA;

}  // namespace c10

namespace at {
using namespace c10;
namespace cuda {
using namespace c10::cuda;
}
}  // namespace at

namespace thc {
namespace detail {

// The 1.x years had device indices of every width. A large one must not wrap round to a real device.
inline c10::DeviceIndex deviceIndex(int64_t index) {
  if (index < -1 || index > INT16_MAX) throw Error(THC_ERROR_ARGUMENT, std::to_string(index) + " is not a device");
  return static_cast<c10::DeviceIndex>(index);
}

}  // namespace detail
}  // namespace thc

namespace c10 {

// An index of -1 is the current device.
struct Device final {
  using Type = DeviceType;

  Device(DeviceType type, int64_t index = -1) : type_(type), index_(thc::detail::deviceIndex(index)) {}
  // "cpu", "cuda" or "cuda:1".
  Device(const std::string &text) : Device(parse(text)) {}

  DeviceType type() const noexcept { return type_; }
  DeviceIndex index() const noexcept { return index_; }
  void set_index(int64_t index) { index_ = thc::detail::deviceIndex(index); }
  bool has_index() const noexcept { return index_ != -1; }
  bool is_cuda() const noexcept { return type_ == kCUDA; }
  bool is_cpu() const noexcept { return type_ == kCPU; }
  std::string str() const { return (is_cuda() ? "cuda" : "cpu") + (has_index() ? ":" + std::to_string(index_) : ""); }

  bool operator==(const Device &other) const noexcept { return type_ == other.type_ && index_ == other.index_; }
  bool operator!=(const Device &other) const noexcept { return !(*this == other); }

 private:
  static Device parse(const std::string &text) {
    const size_t colon = text.find(':');
    const std::string type = text.substr(0, colon), digits = colon == text.npos ? "0" : text.substr(colon + 1);
    const bool isNumber = !digits.empty() && digits.size() < 10 && digits.find_first_not_of("0123456789") == text.npos;
    if ((type != "cpu" && type != "cuda") || !isNumber) {
      throw Error(THC_ERROR_ARGUMENT, "Invalid device string: '" + text + "' is not like cpu, cuda or cuda:1");
    }
    return Device(type == "cpu" ? kCPU : kCUDA, colon == text.npos ? -1 : std::stoi(digits));
  }

  DeviceType type_;
  DeviceIndex index_;
};

inline std::ostream &operator<<(std::ostream &out, const Device &device) { return out << device.str(); }
inline std::ostream &operator<<(std::ostream &out, DeviceType type) { return out << Device(type); }

}  // namespace c10

namespace thc {
namespace detail {

inline c10::DeviceIndex cudaIndex(c10::Device device) {
  if (!device.is_cuda()) throw Error(THC_ERROR_ARGUMENT, "invalid device: " + device.str() + " is not a CUDA device");
  return device.index();
}

}  // namespace detail
}  // namespace thc

namespace std {
template <>
struct hash<c10::Device> {
  size_t operator()(c10::Device device) const noexcept { return hash<int>()(device.index() * 2 + device.is_cuda()); }
};
}  // namespace std

#endif
