/* The types of the interface. Unless THC_OPAQUE is defined, the classic heads of handles are spelled out. */
#ifndef THC_TYPES_INC
#define THC_TYPES_INC

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "THCCuda.h"

#ifdef __cplusplus
#define THC_EXTERNC extern "C"
#else
#define THC_EXTERNC extern
#endif

#if defined(__cplusplus) && __cplusplus >= 201103L
/* Classic code includes THC inside extern "C". */
extern "C++" {
#include <mutex>
}
typedef std::mutex THCMutex;
#else
#include <pthread.h>
typedef pthread_mutex_t THCMutex;
#endif

#define THC_API THC_EXTERNC
#define THC_CLASS
#define THC_NORETURN __attribute__((noreturn))

#include "generated/THCHandles.h"

typedef struct THCAnyStorage THCAnyStorage;
typedef struct THCAnyTensor THCAnyTensor;
typedef struct cudaDeviceProp THCDeviceProperties;
/* The same types as cublasHandle_t and cusparseHandle_t. */
typedef struct cublasContext *THCBlasHandle;
typedef struct cusparseContext *THCSparseHandle;
/* Defined by the program's own THC. */
typedef struct THCRNGState THCRNGState;
struct THAllocator;
/* Defined in dlpack.h. */
typedef struct DLManagedTensorVersioned THCDLManagedTensorVersioned;

typedef enum {
  THC_OK,
  THC_ERROR_ARGUMENT,
  THC_ERROR_OUT_OF_MEMORY,
  THC_ERROR_STATE,
  THC_ERROR_DRIVER,
  THC_ERROR_IO,
  THC_ERROR_INTERNAL
} THCError;

typedef enum { THC_ERRORS_RAISE, THC_ERRORS_RETURN } THCErrorMode;

/* Numbered as in PyTorch. */
typedef enum {
  THC_BYTE = 0,
  THC_CHAR = 1,
  THC_SHORT = 2,
  THC_INT = 3,
  THC_LONG = 4,
  THC_HALF = 5,
  THC_FLOAT = 6,
  THC_DOUBLE = 7,
  THC_COMPLEX_FLOAT = 9,
  THC_COMPLEX_DOUBLE = 10,
  THC_BOOL = 11,
  THC_BFLOAT16 = 15
} THCScalarType;

#define THC_SCALAR_TYPE_OF_Byte THC_BYTE
#define THC_SCALAR_TYPE_OF_Char THC_CHAR
#define THC_SCALAR_TYPE_OF_Short THC_SHORT
#define THC_SCALAR_TYPE_OF_Int THC_INT
#define THC_SCALAR_TYPE_OF_Long THC_LONG
#define THC_SCALAR_TYPE_OF_Half THC_HALF
#define THC_SCALAR_TYPE_OF_Float THC_FLOAT
#define THC_SCALAR_TYPE_OF_Double THC_DOUBLE
#define THC_SCALAR_TYPE_OF_Bool THC_BOOL
#define THC_SCALAR_TYPE_OF_BFloat16 THC_BFLOAT16
#define THC_SCALAR_TYPE_OF_ComplexFloat THC_COMPLEX_FLOAT
#define THC_SCALAR_TYPE_OF_ComplexDouble THC_COMPLEX_DOUBLE
#define THC_SCALAR_TYPE_(type) TH_CONCAT_2(THC_SCALAR_TYPE_OF_, type)

enum { THC_EVENT_TIMING = 1, THC_EVENT_BLOCKING_SYNC = 2, THC_EVENT_EXTERNAL = 4 };

typedef enum {
  THC_SYNC_EVENT_CREATE,
  THC_SYNC_EVENT_DELETE,
  THC_SYNC_EVENT_RECORD,
  THC_SYNC_EVENT_WAIT,
  THC_SYNC_EVENT,
  THC_SYNC_STREAM,
  THC_SYNC_DEVICE
} THCSyncKind;

typedef void (*THCErrorHandler)(const char *message, void *data);
typedef void (*THCArgErrorHandler)(int argument, const char *message, void *data);
typedef void (*THCThrower)(THCError kind, int argument, const char *message);
typedef void (*THCGCHandler)(void *data);
typedef void (*THCCallback)(void *data);
typedef void (*THCSyncHook)(THCSyncKind kind, cudaEvent_t event, cudaStream_t stream, void *data);

/* A 16-bit float crosses by value as its bits in a struct, as CUDA's own type does. */
#if defined(__cplusplus) && defined(THC_HAS_CUDA_HEADERS)
typedef __half THCHalf;
#else
typedef struct THCHalf {
  uint16_t x;
} THCHalf;
#ifndef THC_NO_HALF_ALIAS
typedef THCHalf half;
#endif
#endif
#define CUDA_HALF_TENSOR 1

typedef struct THCBFloat16 {
  uint16_t x;
} THCBFloat16;

typedef struct THCComplexFloat {
  float re, im;
} THCComplexFloat;

typedef struct THCComplexDouble {
  double re, im;
} THCComplexDouble;

/* Char is signed on every processor. Classic code expects plain char, so it keeps that where char is signed. */
#ifndef THC_CHAR_TYPE
#if defined(THC_DIALECT_1X) || defined(__CHAR_UNSIGNED__)
#define THC_CHAR_TYPE int8_t
#else
#define THC_CHAR_TYPE char
#endif
#endif

/* Lets generic code compare element types in the preprocessor. */
#define THCTypeIdxByte 1
#define THCTypeIdxChar 2
#define THCTypeIdxShort 3
#define THCTypeIdxInt 4
#define THCTypeIdxLong 5
#define THCTypeIdxFloat 6
#define THCTypeIdxDouble 7
#define THCTypeIdxHalf 8
#define THCTypeIdxBool 9
#define THCTypeIdxBFloat16 10
#define THCTypeIdxComplexFloat 11
#define THCTypeIdxComplexDouble 12
#define THCTypeIdx_(type) TH_CONCAT_2(THCTypeIdx, type)

/* Anybody's elements, for THC_copyArrays. With no dimensions there is one. */
enum { THC_HOST = -2 };
typedef struct THCArray {
  void *data;
  const long *size;
  const long *stride; /* in elements; NULL means contiguous */
  int nDimension;
  THCScalarType scalarType;
  int device; /* or THC_HOST */
} THCArray;

#define THC_DESC_BUFF_LEN 64
typedef struct THCDescBuff {
  char str[THC_DESC_BUFF_LEN];
} THCDescBuff;

/* In bytes. reserved = allocated + cached + pending. The caller sets structSize, so that the struct can grow. */
typedef struct THCMemoryStats {
  size_t structSize;
  uint64_t allocated, cached, pending, reserved, peakAllocated, peakReserved, driverAllocations;
  uint64_t graphs; /* the part of pending that live graphs own */
} THCMemoryStats;

/* Each function's first argument is the storage's allocator context, or `state`. Only malloc and free are required. */
typedef struct _THCDeviceAllocator {
  cudaError_t (*malloc)(void *context, void **pointer, size_t bytes, cudaStream_t stream);
  cudaError_t (*realloc)(void *context, void **pointer, size_t oldBytes, size_t bytes, cudaStream_t stream);
  cudaError_t (*free)(void *context, void *pointer);
  cudaError_t (*emptyCache)(void *context);
  cudaError_t (*cacheInfo)(void *context, int device, size_t *cachedBytes, size_t *largestBlock);
  void *state;
} THCDeviceAllocator;

#ifndef THC_OPAQUE

struct THCStream {
  cudaStream_t stream;
  int device;
  int refcount;
};

/* The whole object, so a zeroed one may be held by value. */
struct THCState {
  void *reservedHead[3];
  int numDevices;
  int reservedCounts[3];
  struct THAllocator *cudaHostAllocator;
  struct THAllocator *cudaUVAAllocator;
  THCDeviceAllocator *cudaDeviceAllocator;
  void *reservedTail[8];
};

#endif

#endif
