/* The tests' small framework. Each TEST runs in a process of its own, so it may choose settings with
 * setenv before its first call to the library. */
#ifndef THC_TESTS_CHECK_H
#define THC_TESTS_CHECK_H

#include <THC/THC.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { STATUS_SKIPPED = 77 };

void check_register(const char *name, void (*body)(void));
void check_fail(const char *file, int line, const char *format, ...) __attribute__((noreturn, format(printf, 3, 4)));
void check_error(const char *file, int line, THCError kind, const char *start);
void skip(const char *reason) __attribute__((noreturn));

bool on_gpu(void);
/* Skips the test on the host backend. */
void require_gpu(void);
/* Call first. Gives the host backend two devices, and skips the test on a machine with one GPU. */
void require_two_devices(void);

THCMemoryStats device_stats(int device);
THCMemoryStats pinned_stats(void);

#ifdef __cplusplus
}
#endif

#define KiB ((size_t)1 << 10)
#define MiB ((size_t)1 << 20)
#define GiB ((size_t)1 << 30)

#define TEST(name)                                                                                 \
  static void test_##name(void);                                                                   \
  __attribute__((constructor)) static void register_##name(void) { check_register(#name, test_##name); } \
  static void test_##name(void)

#define CHECK(condition) ((condition) ? (void)0 : check_fail(__FILE__, __LINE__, "%s", #condition))

/* For integers. */
#define CHECK_EQUAL(actual, expected)                                                              \
  do {                                                                                             \
    long long check_actual = (long long)(actual), check_expected = (long long)(expected);          \
    if (check_actual != check_expected) {                                                          \
      check_fail(__FILE__, __LINE__, "%s is %lld, not %lld", #actual, check_actual, check_expected); \
    }                                                                                              \
  } while (0)

#define CHECK_AT_MOST(actual, most)                                                                    \
  do {                                                                                                 \
    long long check_actual = (long long)(actual), check_most = (long long)(most);                      \
    if (check_actual > check_most) {                                                                   \
      check_fail(__FILE__, __LINE__, "%s is %lld, above %s, %lld", #actual, check_actual, #most, check_most); \
    }                                                                                                  \
  } while (0)

#define CHECK_CONTAINS(text, part) \
  (strstr(text, part) ? (void)0 : check_fail(__FILE__, __LINE__, "\"%s\" lacks \"%s\"", text, part))

/* The statement must fail with this kind of error, and a message that starts so. */
#define CHECK_FAILS(kind, start, ...)                                \
  do {                                                               \
    THCErrorMode check_mode = THC_setErrorMode(THC_ERRORS_RETURN);   \
    THC_clearError();                                                \
    __VA_ARGS__;                                                     \
    THC_setErrorMode(check_mode);                                    \
    check_error(__FILE__, __LINE__, kind, start);                    \
  } while (0)

#define CHECK_REFUSED(start, ...) CHECK_FAILS(THC_ERROR_ARGUMENT, start, __VA_ARGS__)

/* Ends a test that is stuck sooner than CTest would. */
#define FAIL_IF_STUCK() alarm(60)

#endif
