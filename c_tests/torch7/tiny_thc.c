/* Stands in for a program's own THC: a runtime of its own on plain memory, and "arithmetic" that calls it. */
#include "tiny_thc.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEVICES = 2 };

int tiny_device;
float tiny_add(float first, float second);

State *THCState_alloc(void) { return calloc(1, sizeof(State)); }
void *THCState_getCurrentStream(State *state) { return state->rest[0]; }
#ifndef WITH_OLDER_STRUCTS
void *THCState_getCurrentSparseHandle(State *state) { return state->rest[1]; }
#endif
Generators *THCState_getRngState(State *state) { return state->generators; }
Properties *THCState_getCurrentDeviceProperties(State *state) { return &state->properties[tiny_device]; }

void THCudaInit(State *state) {
  state->generators = malloc(sizeof(Generators));
  THCRandom_init(state, DEVICES, 0);
  state->properties = malloc(DEVICES * sizeof(Properties));
  for (int device = 0; device < DEVICES; device++) state->properties[device] = (Properties){"tiny", device};
}

void THCudaShutdown(State *state) { THCRandom_shutdown(state); }

int THCudaMalloc(State *state, void **pointer, size_t bytes) {
  (void)state;
  *pointer = malloc(bytes);
  return 0;
}

int THCudaFree(State *state, void *pointer) {
  (void)state;
  free(pointer);
  return 0;
}

void __THCudaCheck(int error, const char *file, int line) {
  if (error == 0) return;
  fprintf(stderr, "the original's text for %d at %s:%d\n", error, file, line);
  exit(3);
}

Storage *THCudaStorage_newWithSize1(State *state, float value) {
  Storage *storage = malloc(sizeof *storage);
  __THCudaCheck(THCudaMalloc(state, (void **)&storage->data, sizeof value), __FILE__, __LINE__);
  storage->size = 1;
  THCudaStorage_set(state, storage, 0, value);
  return storage;
}

float THCudaStorage_get(State *state, const Storage *storage, ptrdiff_t index) {
  (void)state;
  return storage->data[index];
}

void THCudaStorage_set(State *state, Storage *storage, ptrdiff_t index, float value) {
  (void)state;
  storage->data[index] = value;
}

void THCRandom_init(State *state, int devices, int current_device) {
  (void)current_device;
  *THCState_getRngState(state) = (Generators){.devices = devices};
}

void THCRandom_shutdown(State *state) {
  Generators *generators = THCState_getRngState(state);
  __THCudaCheck(THCudaFree(state, generators->device_memory), __FILE__, __LINE__);
  printf("freed the generators after %d draws\n", generators->draws);
}

int THCRandom_draw(State *state) {
  Generators *generators = THCState_getRngState(state);
  if (generators->draws == 0) __THCudaCheck(THCudaMalloc(state, &generators->device_memory, 4096), __FILE__, __LINE__);
  return ++generators->draws;
}

void THCudaStorage_add(State *state, Storage *storage, float value) {
  /* As every launch does. */
  THCState_getCurrentStream(state);
  THCState_getCurrentDeviceProperties(state);
  THCudaStorage_set(state, storage, 0, tiny_add(THCudaStorage_get(state, storage, 0), value));
}
