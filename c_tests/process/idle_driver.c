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
int cuCtxDisablePeerAccess(void) { return idle_driver.enabled_peers--, 0; }
int cuModuleLoadData(void) { return idle_driver.module_result; }
int cuLaunchKernel(void) { return idle_driver.launches++, 0; }
int cuMemcpyAsync(void) { return idle_driver.copies++, 0; }
int cuMemcpyPeerAsync(void) { return idle_driver.peer_copies++, 0; }

int cuCtxEnablePeerAccess(void) {
  idle_driver.enabled_peers += idle_driver.peer_access_result == 0;
  return idle_driver.peer_access_result;
}

int cuMemAlloc_v2(uintptr_t *address, size_t bytes) {
  void *start = mmap(NULL, bytes + PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *address = ((uintptr_t)start + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES + idle_driver.misalignment_bytes;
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

typedef struct Location {
  int type, device;
} Location;

typedef struct PageProperties {
  int type, handle_types;
  Location location;
  void *windows_data;
  unsigned char compression, is_for_rdma;
} PageProperties;

typedef struct Access {
  Location location;
  int flags;
} Access;

enum { MOST_PAGES = 1024 };
static PageProperties pages[MOST_PAGES];
static struct {
  uintptr_t address;
  uint64_t page;
  int has_lost_older_address;
} mappings[MOST_PAGES];
static int page_count, mapping_count;

int cuMemGetAllocationGranularity(size_t *bytes) { return *bytes = PAGE_BYTES, 0; }

int cuMemAddressReserve(uintptr_t *address, size_t bytes) {
  static uintptr_t next = (uintptr_t)1 << 44;
  *address = next;
  next += bytes;
  return 0;
}

int cuMemCreate(uint64_t *page, size_t bytes, const PageProperties *properties) {
  (void)bytes;
  pages[*page = (uint64_t)++page_count] = *properties;
  return 0;
}

int cuMemMap(uintptr_t address, size_t bytes, size_t offset, uint64_t page) {
  (void)bytes, (void)offset;
  mappings[mapping_count].address = address;
  mappings[mapping_count++].page = page;
  return 0;
}

int cuMemRetainAllocationHandle(uint64_t *page, uintptr_t address) {
  for (int index = 0; index < mapping_count; index++) {
    if (mappings[index].address == address) *page = mappings[index].page;
  }
  return 0;
}

int cuMemUnmap(uintptr_t address, size_t bytes) {
  for (int index = 0; index < mapping_count; index++) {
    if (mappings[index].address - address >= bytes) continue;
    mappings[index].address = 0;
    for (int later = index + 1; later < mapping_count; later++) {
      mappings[later].has_lost_older_address |= mappings[later].page == mappings[index].page;
    }
  }
  return 0;
}

int cuMemSetAccess(uintptr_t address, size_t bytes, const Access *access) {
  for (int index = 0; index < mapping_count; index++) {
    const PageProperties *page = &pages[mappings[index].page];
    if (mappings[index].address - address >= bytes) continue;
    if (page->is_for_rdma && idle_driver.rdma_grant_result) return idle_driver.rdma_grant_result;
    if (page->location.device != access->location.device && idle_driver.peer_grant_result) {
      return idle_driver.peer_grant_result;
    }
    idle_driver.late_grants += mappings[index].has_lost_older_address;
  }
  return 0;
}
