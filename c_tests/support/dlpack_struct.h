/* DLPack 1.x's versioned tensor, with its nested structs flattened. */
#ifndef THC_TESTS_DLPACK_STRUCT_H
#define THC_TESTS_DLPACK_STRUCT_H

#include <stdint.h>

enum { DL_CPU = 1, DL_CUDA = 2, DL_OPENCL = 4, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_COMPLEX = 5, DL_BOOL = 6 };
enum { DL_READ_ONLY = 1 };

typedef struct DLManagedTensorVersioned {
  uint32_t major, minor;
  void *manager;
  void (*deleter)(struct DLManagedTensorVersioned *self);
  uint64_t flags;
  void *data;
  int32_t device_type, device;
  int32_t rank;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
} Managed;

#endif
