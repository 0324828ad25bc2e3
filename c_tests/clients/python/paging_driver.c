/* The driver's calls for sharing pages, over mmap. A page is a file of PAGE bytes, and its handle a file descriptor. */
#define _GNU_SOURCE
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, PAGES = 300, INVALID = 1 };
static char *own;
static int files[PAGES];

int cuDevicePrimaryCtxRetain(void) { return 0; }
int cuCtxPushCurrent_v2(void) { return 0; }
int cuCtxPopCurrent_v2(void) { return 0; }
int cuThreadExchangeStreamCaptureMode(void) { return 0; }
int cuMemAlloc_v2(void) { return 0; }
int cuMemFree_v2(void) { return 0; }

int cuMemAddressReserve(char **address, size_t bytes) {
  *address = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return *address == MAP_FAILED;
}

int cuMemMap(char *address, size_t bytes, size_t offset, uint64_t page) {
  return mmap(address, bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, (int)page, (off_t)offset) == MAP_FAILED;
}

int cuMemUnmap(char *address, size_t bytes) {
  return mmap(address, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED;
}

/* Only device 0 gets access. */
int cuMemSetAccess(char *address, size_t bytes, const int *access) {
  return access[1] ? INVALID : mprotect(address, bytes, PROT_READ | PROT_WRITE);
}

int cuMemAddressFree(char *address, size_t bytes) { return munmap(address, bytes); }
int cuMemRelease(uint64_t page) { return close((int)page); }
int cuMemExportToShareableHandle(int *file, uint64_t page) { return (*file = dup((int)page)) < 0; }
int cuMemImportFromShareableHandle(uint64_t *page, intptr_t file) { return (int)(*page = (uint64_t)dup((int)file)) < 0; }

int cuMemGetAddressRange_v2(char **start, size_t *bytes, char *address) {
  if (address < own || address >= own + PAGES * PAGE) return INVALID;
  *start = own + (address - own) / PAGE * PAGE, *bytes = PAGE;
  return 0;
}

int cuMemRetainAllocationHandle(uint64_t *page, char *address) {
  if (address < own || address >= own + PAGES * PAGE) return INVALID;
  return cuMemImportFromShareableHandle(page, files[(address - own) / PAGE]);
}

/* The sender's memory. */
char *own_pages(void) {
  if (own || cuMemAddressReserve(&own, PAGES * PAGE)) return own;
  for (int page = 0; page < PAGES; page++) {
    files[page] = memfd_create("page", MFD_CLOEXEC);
    if (ftruncate(files[page], PAGE) || cuMemMap(own + page * PAGE, PAGE, 0, (uint64_t)files[page])) return NULL;
  }
  return mprotect(own, PAGES * PAGE, PROT_READ | PROT_WRITE) ? NULL : own;
}
