/* TH's errors, memory and naming macros, for programs that have no TH. */
#ifndef THC_STAND_IN_GENERAL_INC
#define THC_STAND_IN_GENERAL_INC

/* Classic code gets these through TH. */
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../THCTypes.h"

#define TH_EXTERNC THC_EXTERNC
#define TH_API THC_EXTERNC
#ifndef TH_INDEX_BASE
#define TH_INDEX_BASE 1
#endif

#define TH_CONCAT_2_EXPAND(a, b) a##b
#define TH_CONCAT_3_EXPAND(a, b, c) a##b##c
#define TH_CONCAT_4_EXPAND(a, b, c, d) a##b##c##d
#define TH_CONCAT_2(a, b) TH_CONCAT_2_EXPAND(a, b)
#define TH_CONCAT_3(a, b, c) TH_CONCAT_3_EXPAND(a, b, c)
#define TH_CONCAT_4(a, b, c, d) TH_CONCAT_4_EXPAND(a, b, c, d)
#define TH_CONCAT_STRING_2_EXPAND(a, b) #a #b
#define TH_CONCAT_STRING_3_EXPAND(a, b, c) #a #b #c
#define TH_CONCAT_STRING_4_EXPAND(a, b, c, d) #a #b #c #d
#define TH_CONCAT_STRING_2(a, b) TH_CONCAT_STRING_2_EXPAND(a, b)
#define TH_CONCAT_STRING_3(a, b, c) TH_CONCAT_STRING_3_EXPAND(a, b, c)
#define TH_CONCAT_STRING_4(a, b, c, d) TH_CONCAT_STRING_4_EXPAND(a, b, c, d)

#define THMin(a, b) ((a) < (b) ? (a) : (b))
#define THMax(a, b) ((a) > (b) ? (a) : (b))

#define THStorage TH_CONCAT_3(TH, Real, Storage)
#define THStorage_(name) TH_CONCAT_4(TH, Real, Storage_, name)
#define THTensor TH_CONCAT_3(TH, Real, Tensor)
#define THTensor_(name) TH_CONCAT_4(TH, Real, Tensor_, name)

#define TH_STORAGE_REFCOUNTED 1
#define TH_STORAGE_RESIZABLE 2
#define TH_STORAGE_FREEMEM 4
#define TH_STORAGE_VIEW 8
#define TH_TENSOR_REFCOUNTED 1

typedef THCHalf THHalf;
THC_API THCHalf THC_float2half(float value);
THC_API float THC_half2float(THCHalf value);
#define TH_float2half THC_float2half
#define TH_half2float THC_half2float

typedef struct THAllocator {
  void *(*malloc)(void *context, ptrdiff_t bytes);
  void *(*realloc)(void *context, void *pointer, ptrdiff_t bytes);
  void (*free)(void *context, void *pointer);
} THAllocator;

THC_API void THC_raise(int argument, const char *message) THC_NORETURN;

static inline THC_NORETURN void THC_raiseFormatted(int argument, const char *file, int line, const char *format, ...) {
  char message[2048];
  size_t length;
  va_list values;
  va_start(values, format);
  vsnprintf(message, sizeof message, format, values);
  va_end(values);
  length = strlen(message);
  snprintf(message + length, sizeof message - length, " at %s:%d", file, line);
  THC_raise(argument, message);
}

#define _THError(file, line, ...) THC_raiseFormatted(-1, file, line, __VA_ARGS__)
#define THError(...) _THError(__FILE__, __LINE__, __VA_ARGS__)
#define THArgCheck(condition, argument, ...)                                       \
  do {                                                                             \
    if (!(condition)) THC_raiseFormatted(argument, __FILE__, __LINE__, __VA_ARGS__); \
  } while (0)
#define THAssertMsg(condition, ...)         \
  do {                                      \
    if (!(condition)) THError(__VA_ARGS__); \
  } while (0)
#define THAssert(condition) THAssertMsg(condition, "Assertion `%s' failed.", #condition)

#define THSetErrorHandler THC_setErrorHandler
#define THSetArgErrorHandler THC_setArgErrorHandler
#define THSetDefaultErrorHandler THC_setDefaultErrorHandler
#define THSetDefaultArgErrorHandler THC_setDefaultArgErrorHandler

static inline void *THRealloc(void *old, ptrdiff_t bytes) {
  void *memory = NULL;
  if (bytes < 0) THError("invalid memory size: %td", bytes);
  if (bytes == 0) {
    free(old);
  } else if ((memory = realloc(old, (size_t)bytes)) == NULL) {
    THError("not enough memory: tried to allocate %td bytes", bytes);
  }
  return memory;
}

static inline void *THAlloc(ptrdiff_t bytes) { return THRealloc(NULL, bytes); }
static inline void THFree(void *memory) { free(memory); }

#endif
