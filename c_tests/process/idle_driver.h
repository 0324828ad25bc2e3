/* What a test tells the driver that runs nothing, and what it learns from it. */
#ifndef THC_TESTS_IDLE_DRIVER_H
#define THC_TESTS_IDLE_DRIVER_H

#include <stddef.h>
#include <stdint.h>

typedef struct IdleDriver {
  int module_result, peer_access_result;
  /* What giving a device access to another's page answers, and any access to a page that was made for RDMA. */
  int peer_grant_result, rdma_grant_result;
  /* Added to the address of each allocation. */
  size_t misalignment_bytes;
  void *managed;
  size_t managed_bytes;
  int launches, copies, peer_copies, enabled_peers;
  /* To a page that has moved, after its older address was unmapped. */
  int late_grants;
} IdleDriver;

extern IdleDriver idle_driver;

#endif
