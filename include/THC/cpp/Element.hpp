// Which element type each C++ type stands for.
#include "../THCStorage.h"

#ifndef THC_CPP_ELEMENT_INC
#define THC_CPP_ELEMENT_INC

#include <complex>
#include <cstring>
#include <type_traits>

namespace thc {
namespace detail {

template <int index>
struct Functions;

#define THC_GENERIC_FILE "cpp/ElementFunctions.h"
#include "../THCGenerateEveryType.h"

template <class T>
struct Element {
  static_assert(sizeof(T) == 0, "thc::Storage<T>: T is not one of the twelve element types");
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

template <class To, class From>
To sameBits(const From &from) noexcept {
  static_assert(sizeof(To) == sizeof(From), "the two must be one element type");
  To to;
  std::memcpy(static_cast<void *>(&to), &from, sizeof to);
  return to;
}

}  // namespace detail
}  // namespace thc

#endif
