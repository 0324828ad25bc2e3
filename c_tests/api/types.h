/* The twelve element types as a table, for tests that loop over types and pairs of them. */
#ifndef THC_TESTS_TYPES_H
#define THC_TESTS_TYPES_H

#include "check.h"

enum { TYPE_COUNT = 12, MAX_ELEMENT_BYTES = 16 };

typedef enum { ON_DEVICE, UP, DOWN, ROUTE_COUNT } Route;
typedef void (*Copy)(THCState *state, void *target, void *source);

typedef struct Type {
  const char *name;
  THCScalarType scalar;
  size_t bytes;
  void *(*new_view)(THCState *state, void *storage, ptrdiff_t offset, ptrdiff_t size);
  void *(*new_tensor)(void *storage, ptrdiff_t offset, int rank, long *sizes, long *strides);
  void *(*to_dlpack)(THCState *state, void *tensor);
  void *(*from_dlpack)(THCState *state, void *managed);
  void (*fill)(void *storage, const void *value);
  void (*fill_tensor)(void *tensor, const void *value);
  /* Into this type, by the source's position in `types`. */
  Copy copy[TYPE_COUNT][ROUTE_COUNT], copy_tensor[TYPE_COUNT][ROUTE_COUNT];
} Type;

extern const Type *const types[TYPE_COUNT];
extern const char *const route_names[ROUTE_COUNT];

int position_of(THCScalarType scalar);

/* A new device storage with a copy of host memory, and the way back. */
void *upload(const Type *type, const void *data, size_t count);
void download(void *storage, void *data);

#endif
