/* A program that was built against its own THC alone. It prints what it finds, for test_thc_run.py. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "tiny_thc.h"

/* NULL unless libTHC is there. */
#define FIND(pointer, name) (*(void **)&pointer = dlsym(dlopen(NULL, RTLD_LAZY), name))

static void print_allocated(void) {
  uint64_t (*allocated)(int device);
  if (FIND(allocated, "THCCachingAllocator_currentMemoryAllocated")) printf("libTHC holds %d\n", (int)allocated(0));
}

int main(int count, char **arguments) {
  State *state = THCState_alloc();
  Storage *storage;
  void (*set_device)(int device);
  THCudaInit(state);
  if (count > 1) __THCudaCheck(atoi(arguments[1]), "kernel.cu", 7);
  storage = THCudaStorage_newWithSize1(state, 1);
  THCudaStorage_add(state, storage, 2);
  printf("sum %g\n", THCudaStorage_get(state, storage, 0));
  THCRandom_draw(state);
  THCRandom_draw(state);
  print_allocated();

  tiny_device = 1;
  if (FIND(set_device, "THCDevice_set")) set_device(1);
  printf("on %s %d\n", THCState_getCurrentDeviceProperties(state)->name,
         THCState_getCurrentDeviceProperties(state)->device);
  THCudaShutdown(state);
  print_allocated();
  return 0;
}
