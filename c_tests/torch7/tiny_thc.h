/* The interface of tiny_thc.c. Its program knows nothing of libTHC's headers. */
#ifndef THC_TESTS_TINY_THC_H
#define THC_TESTS_TINY_THC_H

#include <stddef.h>

typedef struct Properties {
  char name[16];
  int device;
} Properties;

typedef struct Generators {
  void *device_memory;
  int devices, draws;
} Generators;

/* The classic first two fields, and room for the rest. */
typedef struct State {
  Generators *generators;
  Properties *properties;
  void *rest[14];
} State;

typedef struct Storage {
  float *data;
  ptrdiff_t size;
} Storage;

/* libTHC has these too. */
State *THCState_alloc(void);
void THCudaInit(State *state);
void THCudaShutdown(State *state);
void *THCState_getCurrentStream(State *state);
Generators *THCState_getRngState(State *state);
Properties *THCState_getCurrentDeviceProperties(State *state);
int THCudaMalloc(State *state, void **pointer, size_t bytes);
int THCudaFree(State *state, void *pointer);
void __THCudaCheck(int error, const char *file, int line);
Storage *THCudaStorage_newWithSize1(State *state, float value);
float THCudaStorage_get(State *state, const Storage *storage, ptrdiff_t index);
void THCudaStorage_set(State *state, Storage *storage, ptrdiff_t index, float value);

/* Only the original has these. */
void THCRandom_init(State *state, int devices, int current_device);
void THCRandom_shutdown(State *state);
int THCRandom_draw(State *state);
void THCudaStorage_add(State *state, Storage *storage, float value);
/* Stands for a static CUDA runtime's current device. */
extern int tiny_device;

#endif
