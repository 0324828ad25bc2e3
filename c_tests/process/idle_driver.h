/* What a test tells the driver that runs nothing, and what it learns from it. */
#ifndef THC_TESTS_IDLE_DRIVER_H
#define THC_TESTS_IDLE_DRIVER_H

#include <stddef.h>
#include <stdint.h>

typedef struct IdleDriver {
  int module_result, peer_access_result;
  void *managed;
  size_t managed_bytes;
  int launches, copies;
} IdleDriver;

extern IdleDriver idle_driver;

#endif
