// The checks that throw c10::Error, and the warnings.
#pragma once

#include <THCAten.h>

#include <atomic>
#include <cstdio>
#include <sstream>

namespace c10 {

// Joins what the parts print.
template <class... Parts>
std::string str(const Parts &...parts) {
  std::ostringstream text;
  const bool printed[] = {true, (text << parts, true)...};
  static_cast<void>(printed);
  return text.str();
}

struct IndexError : Error {
  using Error::Error;
};
struct ValueError : Error {
  using Error::Error;
};
struct TypeError : Error {
  using Error::Error;
};
struct NotImplementedError : Error {
  using Error::Error;
};

namespace detail {

template <class Thrown>
[[noreturn]] void failCheck(const char *condition, const std::string &message) {
  throw Thrown(THC_ERROR_STATE, message.empty() ? str("Expected ", condition, " to be true, but got false.") : message);
}

inline void warn(const std::string &message) { std::fprintf(stderr, "Warning: %s\n", message.c_str()); }

}  // namespace detail
}  // namespace c10

// Before C++20 a macro's `...` must get an argument, so the message is ended by an empty part.
#define THC_ATEN_CHECK(Thrown, condition, ...)                                                     \
  do {                                                                                             \
    if (!(condition)) ::c10::detail::failCheck<::c10::Thrown>(#condition, ::c10::str(__VA_ARGS__)); \
  } while (false)

#define TORCH_CHECK(...) THC_ATEN_CHECK(Error, __VA_ARGS__, "")
#define TORCH_CHECK_INDEX(...) THC_ATEN_CHECK(IndexError, __VA_ARGS__, "")
#define TORCH_CHECK_VALUE(...) THC_ATEN_CHECK(ValueError, __VA_ARGS__, "")
#define TORCH_CHECK_TYPE(...) THC_ATEN_CHECK(TypeError, __VA_ARGS__, "")
#define TORCH_CHECK_NOT_IMPLEMENTED(...) THC_ATEN_CHECK(NotImplementedError, __VA_ARGS__, "")
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define AT_CHECK TORCH_CHECK
#define AT_ASSERT TORCH_CHECK
#define AT_ASSERTM TORCH_CHECK
#define AT_ERROR(...) throw ::c10::Error(THC_ERROR_STATE, ::c10::str(__VA_ARGS__))

#ifdef NDEBUG
#define TORCH_INTERNAL_ASSERT_DEBUG_ONLY(...) while (false) TORCH_CHECK(__VA_ARGS__)
#else
#define TORCH_INTERNAL_ASSERT_DEBUG_ONLY TORCH_CHECK
#endif

#define TORCH_WARN(...) ::c10::detail::warn(::c10::str(__VA_ARGS__))
#define AT_WARN TORCH_WARN
#define TORCH_WARN_ONCE(...)                                   \
  do {                                                         \
    static ::std::atomic<bool> thcHasWarned(false);            \
    if (!thcHasWarned.exchange(true)) TORCH_WARN(__VA_ARGS__); \
  } while (false)
