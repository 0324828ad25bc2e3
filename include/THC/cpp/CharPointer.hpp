// Classic code has two spellings of a pointer to Char elements: cutorch's `char *`, and PyTorch's `int8_t *`. C
// converts between them, and C++ does not. So there, Char's two `data` functions give what converts to either.
// Generic code has `real`, and gets the plain pointer, as does `(THCudaCharTensor_data)(...)`.
#include "../THCTensor.h"

#if !defined(THC_DIALECT_1X) && !defined(THC_CPP_CHAR_POINTER_INC)
#define THC_CPP_CHAR_POINTER_INC

#include <type_traits>

namespace thc {
namespace detail {

class CharPointer {
 public:
  explicit CharPointer(THC_CHAR_TYPE *pointer) noexcept : pointer_(pointer) {}

  // The only one that indexing, arithmetic and comparisons see, as the others are templates.
  operator THC_CHAR_TYPE *() const noexcept { return pointer_; }

  template <class T, class = typename std::enable_if<std::is_same<const T, const int8_t>::value ||
                                                     std::is_same<const T, const char>::value>::type>
  operator T *() const noexcept {
    return reinterpret_cast<T *>(pointer_);
  }

  // For a cast such as `(float *)`.
  template <class T, class = typename std::enable_if<!std::is_same<const T, const int8_t>::value &&
                                                     !std::is_same<const T, const char>::value>::type, class = void>
  explicit operator T *() const noexcept {
    return reinterpret_cast<T *>(pointer_);
  }

 private:
  THC_CHAR_TYPE *pointer_;
};

}  // namespace detail
}  // namespace thc

#define THCudaCharStorage_data(...) thc::detail::CharPointer(THCudaCharStorage_data(__VA_ARGS__))
#define THCudaCharTensor_data(...) thc::detail::CharPointer(THCudaCharTensor_data(__VA_ARGS__))

#endif
