// Turns the library's failures into exceptions.

// In the 1.x dialect the C headers include parts of this folder, so every part includes them before its guard.
#include "../THCGeneral.h"

#ifndef THC_CPP_ERROR_INC
#define THC_CPP_ERROR_INC

#include <stdexcept>
#include <string>

namespace thc {

class Error : public std::runtime_error {
 public:
  Error(THCError code, const std::string &message) : std::runtime_error(message), code_(code) {}

  THCError code() const noexcept { return code_; }

  // c10's names for what().
  std::string msg() const { return what(); }
  const char *what_without_backtrace() const noexcept { return what(); }

 private:
  THCError code_;
};

// Every error whose code is THC_ERROR_OUT_OF_MEMORY.
class OutOfMemoryError : public Error {
 public:
  explicit OutOfMemoryError(const std::string &message) : Error(THC_ERROR_OUT_OF_MEMORY, message) {}
};

// Every error whose code is THC_ERROR_DRIVER.
class DriverError : public Error {
 public:
  explicit DriverError(const std::string &message) : Error(THC_ERROR_DRIVER, message) {}
};

namespace detail {

[[noreturn]] inline void throwError(THCError code, const std::string &message) {
  if (code == THC_ERROR_OUT_OF_MEMORY) throw OutOfMemoryError(message);
  if (code == THC_ERROR_DRIVER) throw DriverError(message);
  throw Error(code, message);
}

// What the 1.x dialect does with a failure that has no handler. A negative `argument` means none.
inline void throwFailure(THCError code, int argument, const char *message) {
  throwError(code, (argument < 0 ? "" : "invalid argument " + std::to_string(argument) + ": ") + message);
}

// While one lives, this thread's failures reach no handler.
class ErrorsReturn {
 public:
  ErrorsReturn() noexcept : previous_(THC_setErrorMode(THC_ERRORS_RETURN)) {}
  ErrorsReturn(const ErrorsReturn &) = delete;
  ErrorsReturn &operator=(const ErrorsReturn &) = delete;
  ~ErrorsReturn() {
    if (previous_ != THC_ERRORS_RETURN) THC_setErrorMode(previous_);
  }

 private:
  THCErrorMode previous_;
};

[[noreturn]] inline void throwLastError() {
  const THCError code = THC_lastError();
  const std::string message = THC_lastErrorMessage();
  THC_clearError();
  throwError(code, message);
}

// For a function that gives NULL only when it fails, which spares a look at the last error.
template <class Handle, class... Parameters, class... Arguments>
Handle *make(Handle *(*function)(Parameters...), Arguments... arguments) {
  const ErrorsReturn quiet;
  Handle *handle = function(arguments...);
  if (handle == nullptr) throwLastError();
  return handle;
}

template <class... Parameters, class... Arguments>
void run(void (*function)(Parameters...), Arguments... arguments) {
  const ErrorsReturn quiet;
  THC_clearError();
  function(arguments...);
  if (THC_lastError() != THC_OK) throwLastError();
}

template <class Result, class... Parameters, class... Arguments>
Result ask(Result (*function)(Parameters...), Arguments... arguments) {
  const ErrorsReturn quiet;
  THC_clearError();
  const Result result = function(arguments...);
  if (THC_lastError() != THC_OK) throwLastError();
  return result;
}

}  // namespace detail
}  // namespace thc

#endif
