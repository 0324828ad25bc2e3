/* A libcuda.so.1 with two devices that runs nothing. A function that is not here succeeds, and does nothing. */
#include "idle_driver.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 2 << 20, CONCURRENT_MANAGED_ACCESS = 89, POINTER_IS_MANAGED = 8, NO_CONTEXT = 201 };

IdleDriver idle_driver;
static __thread uintptr_t current;

int cuDeviceGetCount(int *count) { return *count = 2, 0; }
int cuDeviceGetAttribute(int *value, int name) { return *value = name == CONCURRENT_MANAGED_ACCESS ? 0 : 8, 0; }
int cuDeviceTotalMem_v2(size_t *bytes) { return *bytes = (size_t)1 << 32, 0; }
int cuDeviceCanAccessPeer(int *can) { return *can = 1, 0; }
int cuDevicePrimaryCtxRetain(uintptr_t *context, int device) { return *context = (uintptr_t)device + 1, 0; }
int cuCtxGetId(uintptr_t context, uint64_t *id) { return (*id = context ? context : current) ? 0 : NO_CONTEXT; }
int cuCtxGetCurrent(uintptr_t *context) { return *context = current, 0; }
int cuCtxSetCurrent(uintptr_t context) { return current = context, 0; }
int cuCtxGetDevice(int *device) { return *device = (int)current - 1, current ? 0 : NO_CONTEXT; }
int cuCtxEnablePeerAccess(void) { return idle_driver.peer_access_result; }
int cuModuleLoadData(void) { return idle_driver.module_result; }
int cuLaunchKernel(void) { return idle_driver.launches++, 0; }
int cuMemcpyAsync(void) { return idle_driver.copies++, 0; }
int cuMemcpyPeerAsync(void) { return idle_driver.copies++, 0; }

int cuMemAlloc_v2(uintptr_t *address, size_t bytes) {
  void *start = mmap(NULL, bytes + PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *address = ((uintptr_t)start + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
  return start == MAP_FAILED ? 2 : 0;
}

int cuMemHostAlloc(uintptr_t *address, size_t bytes) { return cuMemAlloc_v2(address, bytes); }

int cuPointerGetAttributes(unsigned count, const int *names, void **answers, uintptr_t address) {
  for (unsigned index = 0; index < count; index++) {
    if (names[index] == POINTER_IS_MANAGED) {
      *(unsigned *)answers[index] = address - (uintptr_t)idle_driver.managed < idle_driver.managed_bytes;
    }
  }
  return 0;
}
