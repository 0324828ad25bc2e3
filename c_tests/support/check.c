#include "check.h"

#include <stdarg.h>

#include "child.h"

enum { MAX_CASES = 256 };

static struct {
  const char *name;
  void (*body)(void);
} cases[MAX_CASES];
static int case_count;

void check_register(const char *name, void (*body)(void)) {
  CHECK(case_count < MAX_CASES);
  cases[case_count].name = name;
  cases[case_count++].body = body;
}

void check_fail(const char *file, int line, const char *format, ...) {
  va_list values;
  fflush(stdout);
  fprintf(stderr, "%s:%d: failed: ", file, line);
  va_start(values, format);
  vfprintf(stderr, format, values);
  va_end(values);
  fputc('\n', stderr);
  /* Exit handlers could wait for a stream that the test still holds back. */
  _exit(1);
}

void check_error(const char *file, int line, THCError kind, const char *start) {
  if (THC_lastError() != kind || strncmp(THC_lastErrorMessage(), start, strlen(start)) != 0) {
    check_fail(file, line, "expected error %d, \"%s...\", but got %d, \"%s\"", kind, start, THC_lastError(),
               THC_lastErrorMessage());
  }
}

void skip(const char *reason) {
  printf("skipped: %s\n", reason);
  exit(STATUS_SKIPPED);
}

bool on_gpu(void) {
  /* A program with kernels gets the host backend only by asking. */
  hide_backend_notice();
  return strcmp(THC_backend(), "cuda") == 0;
}

void require_gpu(void) {
  if (!on_gpu()) skip("needs a GPU");
}

void require_two_devices(void) {
  setenv("THC_HOST_DEVICES", "2", 1);
  if (THCState_getNumDevices(NULL) < 2) skip("needs two devices");
}

THCMemoryStats device_stats(int device) {
  THCMemoryStats stats = {.structSize = sizeof stats};
  THCCachingAllocator_getStats(device, &stats);
  return stats;
}

THCMemoryStats pinned_stats(void) {
  THCMemoryStats stats = {.structSize = sizeof stats};
  THCCachingHostAllocator_getStats(&stats);
  return stats;
}

int main(int argc, char **argv) {
  int index;
  for (index = 0; index < case_count; index++) {
    if (argc == 2 && strcmp(argv[1], cases[index].name) == 0) {
      cases[index].body();
      return 0;
    }
  }
  fprintf(stderr, "usage: %s CASE, which is one of:\n", argv[0]);
  for (index = 0; index < case_count; index++) fprintf(stderr, "  %s\n", cases[index].name);
  return 2;
}
