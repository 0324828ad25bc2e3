// Which element type each C++ type stands for.
#include "../THCTensor.h"

#ifndef THC_CPP_ELEMENT_INC
#define THC_CPP_ELEMENT_INC

#include <complex>
#include <type_traits>

namespace thc {
namespace detail {

template <int index>
struct Functions;

#define THC_GENERIC_FILE "cpp/ElementFunctions.h"
#include "../THCGenerateEveryType.h"

// Any other type is kept as the widest integers that it can be cut into, and converts to no other.
template <class T>
struct Element : Functions<sizeof(T) % 8 == 0   ? THCTypeIdxLong
                           : sizeof(T) % 4 == 0 ? THCTypeIdxInt
                           : sizeof(T) % 2 == 0 ? THCTypeIdxShort
                                                : THCTypeIdxByte> {
  static_assert(std::is_trivially_copyable<T>::value, "thc::Storage<T>: T must be trivially copyable");
  static constexpr bool converts = false;
};

template <> struct Element<unsigned char> : Functions<THCTypeIdxByte> {};
template <> struct Element<char> : Functions<THCTypeIdxChar> {};
template <> struct Element<signed char> : Functions<THCTypeIdxChar> {};
template <> struct Element<short> : Functions<THCTypeIdxShort> {};
template <> struct Element<int> : Functions<THCTypeIdxInt> {};
template <> struct Element<long> : Functions<THCTypeIdxLong> {};
template <> struct Element<long long> : Functions<THCTypeIdxLong> {};
template <> struct Element<THCHalf> : Functions<THCTypeIdxHalf> {};
template <> struct Element<float> : Functions<THCTypeIdxFloat> {};
template <> struct Element<double> : Functions<THCTypeIdxDouble> {};
template <> struct Element<bool> : Functions<THCTypeIdxBool> {};
template <> struct Element<THCBFloat16> : Functions<THCTypeIdxBFloat16> {};
template <> struct Element<THCComplexFloat> : Functions<THCTypeIdxComplexFloat> {};
template <> struct Element<THCComplexDouble> : Functions<THCTypeIdxComplexDouble> {};
template <> struct Element<std::complex<float>> : Functions<THCTypeIdxComplexFloat> {};
template <> struct Element<std::complex<double>> : Functions<THCTypeIdxComplexDouble> {};

}  // namespace detail
}  // namespace thc

#endif
