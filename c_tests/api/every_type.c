/* Storages and tensors of all twelve types, through the macros that generic code uses. */
#ifndef THC_GENERIC_FILE

#include "check.h"

#define OWN(name) TH_CONCAT_2(name, Real)
#define SAME(left, right) OWN(same)(left, right)
#define FOR_EVERY_TYPE(name)                                                                                 \
  name##Byte(), name##Char(), name##Short(), name##Int(), name##Long(), name##Half(), name##Float(),         \
      name##Double(), name##Bool(), name##BFloat16(), name##ComplexFloat(), name##ComplexDouble()

static THCState *state;

#define THC_GENERIC_FILE __BASE_FILE__
#include <THC/THCGenerateEveryType.h>

TEST(values_cross_the_interface_whole) { FOR_EVERY_TYPE(values); }
TEST(resizing_keeps_the_common_prefix) { FOR_EVERY_TYPE(resizing); }
TEST(ranges_go_to_and_from_the_host) { FOR_EVERY_TYPE(ranges); }
TEST(tensor_elements_are_where_the_strides_say) { FOR_EVERY_TYPE(elements); }
TEST(byte_counts_that_wrap_are_refused) { FOR_EVERY_TYPE(wrapping); }

#else

/* No two bytes are alike, so a value that is cut short or swapped shows. */
static real OWN(value)(int number) {
  real value;
#ifdef THC_REAL_IS_BOOL
  value = number % 2;
#else
  for (size_t index = 0; index < sizeof value; index++) ((char *)&value)[index] = (char)(number * 17 + (int)index);
#endif
  return value;
}

static bool OWN(same)(real value, int number) {
  real expected = OWN(value)(number);
  return memcmp(&value, &expected, sizeof value) == 0;
}

static THCStorage *OWN(new_four)(void) {
  return THCStorage_(newWithSize4)(state, OWN(value)(0), OWN(value)(1), OWN(value)(2), OWN(value)(3));
}

static void OWN(values)(void) {
  THCStorage *four = OWN(new_four)();
  THCStorage *listed[] = {THCStorage_(new)(state), THCStorage_(newWithSize1)(state, OWN(value)(0)),
                          THCStorage_(newWithSize2)(state, OWN(value)(0), OWN(value)(1)),
                          THCStorage_(newWithSize3)(state, OWN(value)(0), OWN(value)(1), OWN(value)(2)), four};
  real value = OWN(value)(6);
  CHECK_EQUAL(THCStorage_(elementSize)(state), sizeof(real));
  for (int size = 0; size < 5; size++) {
    CHECK_EQUAL(THCStorage_(size)(state, listed[size]), size);
    CHECK(THCStorage_(data)(state, listed[size]) == listed[size]->data && !listed[size]->data == !size);
    for (int index = 0; index < size; index++) CHECK(SAME(THCStorage_(get)(state, listed[size], index), index));
  }
  THCStorage_(fill)(state, four, OWN(value)(5));
  THCStorage_(set)(state, four, 1, OWN(value)(4));
  THCStorage_(setAsync)(state, four, 2, OWN(value)(2));
  THCStorage_set(state, four, 3, &value);
  CHECK_REFUSED("index out of bounds: 4 is not in [0, 4)", value = THCStorage_(get)(state, four, 4));
  CHECK(memcmp(&value, (char[sizeof value]){0}, sizeof value) == 0);
  CHECK_REFUSED("index out of bounds: -1 is not in [0, 4)", THCStorage_(set)(state, four, -1, value));
  CHECK_REFUSED("index out of bounds", THCStorage_(setAsync)(state, four, 4, value));
  for (int index = 0; index < 4; index++) {
    THCStorage_get(state, four, index, &value);
    CHECK(SAME(value, ((int[]){5, 4, 2, 6})[index]));
  }
  for (int size = 0; size < 5; size++) THCStorage_(free)(state, listed[size]);
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

static void OWN(resizing)(void) {
  THCStorage *storage = OWN(new_four)();
  const ptrdiff_t sizes[] = {4, 5, 300000, 3, 70000, 0, 2};
  ptrdiff_t kept = 4;
  for (int step = 0; step < 7; step++) {
    THCStorage_(resize)(state, storage, sizes[step]);
    CHECK(storage->size == sizes[step] && !storage->data == !sizes[step]);
    kept = THMin(kept, sizes[step]);
    for (int index = 0; index < kept; index++) CHECK(SAME(THCStorage_(get)(state, storage, index), index));
  }
  THCStorage_(resizeBytes)(state, storage, 9 * sizeof(real));
  CHECK_EQUAL(storage->size, 9);
  THCStorage_(free)(state, storage);
}

static void OWN(ranges)(void) {
  THCStorage *storage = OWN(new_four)(), *other = THCStorage_(newWithSize)(state, 4);
  THStorage *host = THStorage_(newWithAllocator)(4, &THCudaHostAllocator, NULL), *shorter = THStorage_(newWithSize)(3);
  const real two[] = {OWN(value)(4), OWN(value)(5)};
  THStorage_(fill)(host, OWN(value)(7));
  THCStorage_(copyFromHost)(state, storage, 1, two, 2);
  THCStorage_(copyFromHostAsync)(state, storage, 3, host->data, 1);
  THCStorage_(copyFromHost)(state, storage, 4, NULL, 0);
  CHECK_REFUSED("index out of bounds", THCStorage_(copyFromHost)(state, storage, 3, two, 2));
  CHECK_REFUSED("index out of bounds", THCStorage_(copyToHost)(state, storage, -1, host->data, 1));
  CHECK_REFUSED("size does not match", THCStorage_(copyCPU)(state, storage, shorter));
  CHECK_REFUSED("size does not match", THStorage_(copyCuda)(state, shorter, storage));
  THCStorage_(rawCopy)(state, other, storage->data);
  THCStorage_(copyToHostAsync)(state, other, 2, host->data + 2, 2);
  THCStorage_(copyToHost)(state, other, 0, host->data, 2);
  CHECK(SAME(host->data[0], 0) && SAME(host->data[1], 4) && SAME(host->data[2], 5) && SAME(host->data[3], 7));
  host->data[0] = OWN(value)(3);
  THCStorage_(copyCPU)(state, storage, host);
  THCStorage_(copy)(state, other, storage);
  THStorage_(fill)(host, OWN(value)(0));
  THStorage_(copyCuda)(state, host, other);
  CHECK(SAME(host->data[0], 3) && SAME(host->data[3], 7));
  THCStorage_(free)(state, storage), THCStorage_(free)(state, other);
  THStorage_(free)(host), THStorage_(free)(shorter);
}

static void OWN(elements)(void) {
  THCTensor *tensor = THCTensor_(newWithStorage4d)(state, NULL, 5, 2, 1, 3, 2, 4, 6, 5, 24);
  THCStorage *storage = THCTensor_(storage)(state, tensor);
  CHECK(storage->size == 125 && THCTensor_(data)(state, tensor) == storage->data + 5);
  THCTensor_(zero)(state, tensor);
  THCTensor_(set4d)(state, tensor, 1, 2, 3, 4, OWN(value)(1));
  CHECK(SAME(THCStorage_(get)(state, storage, 124), 1) && SAME(THCTensor_(get4d)(state, tensor, 1, 2, 3, 4), 1));
  THCTensor_(select)(state, tensor, NULL, 0, 1);
  THCTensor_(set3d)(state, tensor, 2, 3, 1, OWN(value)(3));
  CHECK(SAME(THCStorage_(get)(state, storage, 52), 3) && SAME(THCTensor_(get3d)(state, tensor, 2, 3, 4), 1));
  THCTensor_(select)(state, tensor, NULL, 0, 2);
  THCTensor_(set2d)(state, tensor, 3, 2, OWN(value)(5));
  CHECK(SAME(THCStorage_(get)(state, storage, 76), 5) && SAME(THCTensor_(get2d)(state, tensor, 3, 1), 3));
  THCTensor_(select)(state, tensor, NULL, 0, 3);
  THCTensor_(set1d)(state, tensor, 0, OWN(value)(7));
  CHECK(SAME(THCStorage_(get)(state, storage, 28), 7) && SAME(THCTensor_(get1d)(state, tensor, 2), 5));
  CHECK_EQUAL(THCTensor_(checkGPU)(state, 1, tensor), 1);
  THCTensor_(free)(state, tensor);
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

static void OWN(wrapping)(void) {
  /* In 64 bits, this many elements are the bytes of one. Single bytes cannot wrap, and merely do not fit. */
  const ptrdiff_t count = sizeof(real) <= 2 ? PTRDIFF_MAX : (ptrdiff_t)(SIZE_MAX / sizeof(real) + 2);
  const THCError kind = sizeof(real) == 1 ? THC_ERROR_OUT_OF_MEMORY : THC_ERROR_ARGUMENT;
  const char *start = sizeof(real) == 1 ? "cuda runtime error (2)" : "invalid size";
  THCStorage *storage = OWN(new_four)();
  real *data = storage->data;
  uint64_t allocated = device_stats(0).allocated;
  CHECK_FAILS(kind, start, CHECK(THCStorage_(newWithSize)(state, count) == NULL));
  CHECK_FAILS(kind, start, THCStorage_(resize)(state, storage, count));
  CHECK_FAILS(kind, start, THCStorage_resize(state, storage, count));
  CHECK_FAILS(kind, start, CHECK(THCTensor_(newWithSize1d)(state, count) == NULL));
  CHECK_REFUSED("invalid size", CHECK(THCTensor_(newWithSize2d)(state, (1L << 32) + 1, 1L << 32) == NULL));
  CHECK_REFUSED("index out of bounds", THCStorage_(get)(state, storage, count));
  CHECK_REFUSED("index out of bounds", THCStorage_(newView)(state, storage, count, 1));
  CHECK_REFUSED("index out of bounds", THCStorage_(newView)(state, storage, 1, count));
  CHECK(storage->size == 4 && storage->data == data && storage->refcount == 1);
  CHECK(SAME(THCStorage_(get)(state, storage, 3), 3) && device_stats(0).allocated == allocated);
  THCStorage_(free)(state, storage);
}

#endif
