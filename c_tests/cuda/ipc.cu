// Two processes share a storage the classic way.
#include <spawn.h>

#include <string>

#include "child.h"
#include "gpu.cuh"

constexpr size_t SHARED_BYTES = 2 * MiB;

struct Ticket {
  cudaIpcMemHandle_t handle;
  size_t baseBytes, offsetBytes;
};

static void importAndChange() {
  startGpu();
  Ticket ticket;
  CHECK_EQUAL(read(STDIN_FILENO, &ticket, sizeof ticket), sizeof ticket);
  void *base;
  CHECK_CUDA(cudaIpcOpenMemHandle(&base, ticket.handle, cudaIpcMemLazyEnablePeerAccess));
  void *deviceNumber = nullptr;
  Block *whole = THCudaIntStorage_newWithDataAndAllocator(nullptr, static_cast<int *>(base), ticket.baseBytes / 4,
                                                          &THCIpcAllocator, deviceNumber);
  Block *shared = THCudaIntStorage_newView(nullptr, whole, ticket.offsetBytes / 4, SHARED_BYTES / 4);
  free_block(whole);
  CHECK_EQUAL(count_wrong(shared, 2), 0);

  // The last free must not close the mapping under this fill.
  THC_sleep(nullptr, LONG_WAIT_CYCLES);
  THCudaIntStorage_fill(nullptr, shared, 20);
  free_block(shared);
  CHECK_CUDA(cudaDeviceSynchronize());
  CHECK(!isDeviceMemory(base));
}

// A forked child cannot use CUDA, so this program starts itself afresh.
static int runImporter(const Ticket &ticket) {
  int ends[2];
  CHECK(pipe(ends) == 0);
  CHECK_EQUAL(write(ends[1], &ticket, sizeof ticket), sizeof ticket);
  CHECK(dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
  std::string program = "/proc/self/exe", role = "importer";
  char *arguments[] = {program.data(), role.data(), nullptr};
  pid_t child;
  CHECK_EQUAL(posix_spawn(&child, program.c_str(), nullptr, nullptr, arguments, environ), 0);
  return wait_for_child(child);
}

__attribute__((constructor)) static void registerImporter() { check_register("importer", importAndChange); }

TEST(two_processes_share_a_storage_under_the_default_settings) {
  unsetenv("THC_ALLOCATOR");
  startGpu();
  Block *before = new_filled(SHARED_BYTES, 1), *shared = new_filled(SHARED_BYTES, 2);
  THCDevice_synchronize(0);
  Ticket ticket;
  void *base = THCCachingAllocator_getBaseAllocation(shared->data, &ticket.baseBytes);
  ticket.offsetBytes = span_of(shared).start - reinterpret_cast<uintptr_t>(base);
  CHECK_CUDA(cudaIpcGetMemHandle(&ticket.handle, base));
  CHECK_EQUAL(runImporter(ticket), 0);
  CHECK_EQUAL(count_wrong(shared, 20), 0);
  CHECK_EQUAL(count_wrong(before, 1), 0);
  free_block(shared);
  free_block(before);
}
