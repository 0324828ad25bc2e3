/* The limits that ulimit sets. */
#ifndef THC_TESTS_ULIMIT_H
#define THC_TESTS_ULIMIT_H

#include <sys/resource.h>

#include "check.h"

static inline void set_limit(int resource, size_t most) {
  struct rlimit limit;
  CHECK(getrlimit(resource, &limit) == 0);
  limit.rlim_cur = most;
  CHECK(setrlimit(resource, &limit) == 0);
}

static inline size_t mapped_bytes(void) {
  size_t pages;
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(file != NULL && fscanf(file, "%zu", &pages) == 1);
  fclose(file);
  return pages * (size_t)sysconf(_SC_PAGESIZE);
}

static inline void leave_address_space(size_t bytes) { set_limit(RLIMIT_AS, mapped_bytes() + bytes); }

#endif
