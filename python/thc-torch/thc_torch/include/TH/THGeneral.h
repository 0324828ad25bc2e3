// TH's printf-style checks. They throw c10::Error, which Python sees as RuntimeError.
#pragma once

#include <TH/THRemovedATen.h>
#include <c10/util/Exception.h>

#include <cstdarg>
#include <cstdio>
#include <string>

namespace thc_torch {

inline std::string format_message(const char *format, ...) {
  char message[2048];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  return message;
}

}  // namespace thc_torch

#define THError(...) C10_THROW_ERROR(Error, ::thc_torch::format_message(__VA_ARGS__))
#define THArgCheck(condition, argument, ...) \
  TORCH_CHECK(condition, "invalid argument ", argument, ": ", ::thc_torch::format_message(__VA_ARGS__))
#define THAssert(condition) TORCH_CHECK(condition, "Assertion `" #condition "' failed.")
#define THAssertMsg(condition, ...) \
  TORCH_CHECK(condition, "Assertion `" #condition "' failed. ", ::thc_torch::format_message(__VA_ARGS__))
