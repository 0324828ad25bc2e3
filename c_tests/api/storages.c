/* Untyped storages, flags, views, and what callers do to the head directly. */
#include "ints.h"
#include "types.h"

static const char NOT_RESIZABLE[] = "Trying to resize storage that is not resizable";

TEST(an_untyped_storage_knows_its_type) {
  for (int position = 0; position < TYPE_COUNT; position++) {
    const Type *type = types[position];
    THCStorage *storage = THCStorage_newWithSize(NULL, type->scalar, 3);
    unsigned char value[MAX_ELEMENT_BYTES + 1], ones[MAX_ELEMENT_BYTES];
    memset(ones, 1, sizeof ones), memset(value, 9, sizeof value);
    CHECK(THCStorage_scalarType(NULL, storage) == type->scalar && THCStorage_getDevice(NULL, storage) == 0);
    THCStorage_set(NULL, storage, 2, ones);
    THCStorage_resize(NULL, storage, 5000);
    THCStorage_get(NULL, storage, 2, value);
    CHECK(memcmp(value, ones, type->bytes) == 0 && value[type->bytes] == 9);
    THCStorage_resizeBytes(NULL, storage, 64);
    CHECK_EQUAL(THCStorage_size(NULL, storage), 64 / type->bytes);
    THCStorage_retain(NULL, storage), THCStorage_free(NULL, storage);
    CHECK_EQUAL(storage->refcount, 1);
    THCStorage_free(NULL, storage);
  }
  CHECK_REFUSED("invalid scalar type: 8", THCStorage_newWithSize(NULL, (THCScalarType)8, 1));
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

TEST(through_another_type_sizes_and_bounds_go_by_bytes) {
  THCudaIntStorage *ints = new_ints(3, 0x3f800000);
  CHECK(THCudaStorage_get(NULL, (void *)ints, 2) == 1);
  CHECK(THCudaByteStorage_size(NULL, (void *)ints) == 12 && THCudaByteStorage_get(NULL, (void *)ints, 11) == 0x3f);
  CHECK_REFUSED("index out of bounds: 1 is not in [0, 1)", THCudaLongStorage_get(NULL, (void *)ints, 1));
  THCudaLongStorage_fill(NULL, (void *)ints, 0);
  CHECK(THCudaIntStorage_get(NULL, ints, 1) == 0 && THCudaIntStorage_get(NULL, ints, 2) == 0x3f800000);
  THCudaDoubleStorage_resize(NULL, (void *)ints, 5);
  CHECK(ints->size == 10 && THCStorage_scalarType(NULL, ints) == THC_INT);
  THCudaIntStorage_free(NULL, ints);
}

TEST(bytes_beyond_the_last_whole_element_are_kept) {
  THCudaIntStorage *ints = new_ints(3, 0x04030201);
  THCudaIntStorage_resizeBytes(NULL, ints, 7);
  CHECK(ints->size == 1 && THCudaByteStorage_size(NULL, (void *)ints) == 7);
  THCudaIntStorage_resizeBytes(NULL, ints, 3 * MiB);
  CHECK_EQUAL(THCudaByteStorage_get(NULL, (void *)ints, 6), 3);
  CHECK_REFUSED("", THCudaIntStorage_resizeBytes(NULL, ints, -7));
  CHECK_CONTAINS(THC_lastErrorMessage(), "-7");
  THCudaIntStorage_free(NULL, ints);
}

TEST(flags_decide_counting_resizing_and_freeing) {
  THCudaIntStorage *storage = new_ints(4, 1);
  void *data = storage->data;
  THCudaIntStorage_clearFlag(NULL, storage, TH_STORAGE_RESIZABLE | TH_STORAGE_REFCOUNTED);
  CHECK_EQUAL(storage->flag, TH_STORAGE_FREEMEM);
  CHECK_FAILS(THC_ERROR_STATE, NOT_RESIZABLE, THCudaIntStorage_resize(NULL, storage, 8));
  THCudaIntStorage_retain(NULL, storage), THCudaIntStorage_free(NULL, storage), THCudaIntStorage_free(NULL, storage);
  CHECK(storage->refcount == 1 && THCudaIntStorage_get(NULL, storage, 3) == 1);
  storage->flag = 0;
  THCudaIntStorage_setFlag(NULL, storage, TH_STORAGE_REFCOUNTED);
  THCudaIntStorage_free(NULL, storage);
  CHECK(device_stats(0).allocated > 0);
  CHECK_EQUAL(THCudaFree(NULL, data), cudaSuccess);
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

TEST(a_view_shares_and_keeps_its_base) {
  THCudaIntStorage *base = new_ints(10, 1), *view = THCudaIntStorage_newView(NULL, base, 2, 6);
  THCudaIntStorage *inner = THCudaIntStorage_newView(NULL, view, 5, 1);
  THCudaIntStorage *empty = THCudaIntStorage_newView(NULL, base, 10, 0);
  THCudaIntStorage_fill(NULL, inner, 7), THCudaIntStorage_fill(NULL, empty, 8);
  for (int index = 0; index < 10; index++) CHECK_EQUAL(THCudaIntStorage_get(NULL, base, index), index == 7 ? 7 : 1);
  CHECK_REFUSED("index out of bounds", THCudaIntStorage_newView(NULL, view, 5, 2));
  CHECK_REFUSED("", THCudaIntStorage_newView(NULL, view, 1, -1));
  THCudaIntStorage_free(NULL, base), THCudaIntStorage_free(NULL, view), THCudaIntStorage_free(NULL, empty);
  CHECK(device_stats(0).allocated > 0 && THCudaIntStorage_get(NULL, inner, 0) == 7);
  THCudaIntStorage_free(NULL, inner);
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

TEST(neither_a_view_nor_its_base_can_be_resized) {
  THCudaIntStorage *base = new_ints(10, 1), *view = THCudaIntStorage_newView(NULL, base, 2, 6);
  CHECK_FAILS(THC_ERROR_STATE, NOT_RESIZABLE, THCudaIntStorage_resize(NULL, view, 2));
  CHECK_FAILS(THC_ERROR_STATE, NOT_RESIZABLE, THCudaIntStorage_resize(NULL, base, 1000));
  CHECK_FAILS(THC_ERROR_STATE, NOT_RESIZABLE, THCudaIntTensor_newWithStorage1d(NULL, base, 0, 11, 1));
  CHECK(base->size == 10 && base->refcount == 2 && view->size == 6);
  THCudaIntStorage_free(NULL, view);
  THCudaIntStorage_resize(NULL, base, 1000);
  CHECK_EQUAL(THCudaIntStorage_get(NULL, base, 9), 1);
  THCudaIntStorage_free(NULL, base);
}

TEST(a_view_made_by_writing_the_head_releases_its_base) {
  THCudaIntStorage *base = new_ints(10, 3), *view = THCudaIntStorage_new(NULL);
  view->data = base->data + 4, view->size = 2, view->view = base;
  view->flag = TH_STORAGE_REFCOUNTED | TH_STORAGE_VIEW;
  THCudaIntStorage_fill(NULL, view, 4);
  CHECK(THCudaIntStorage_get(NULL, base, 5) == 4 && THCudaIntStorage_get(NULL, base, 6) == 3);
  THCudaIntStorage_free(NULL, view);
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

TEST(data_swapped_between_heads_is_used_and_freed) {
  THCudaIntStorage *small = new_ints(2, 1), *large = new_ints(MiB, 2), kept = *small;
  small->data = large->data, small->size = large->size;
  large->data = kept.data, large->size = kept.size;
  CHECK_EQUAL(THCudaIntStorage_get(NULL, small, MiB - 1), 2);
  CHECK_REFUSED("index out of bounds", THCudaIntStorage_get(NULL, large, 2));
  THCudaIntStorage_resize(NULL, large, 5000);
  CHECK_EQUAL(THCudaIntStorage_get(NULL, large, 1), 1);
  THCudaIntStorage_free(NULL, small), THCudaIntStorage_free(NULL, large);
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

TEST(a_failed_resize_keeps_size_pointer_and_contents) {
  THCudaIntStorage *storage = new_ints(1000, 5);
  int *data = storage->data;
  THCCachingAllocator_setLimit(0, 64 * MiB);
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, "cuda runtime error (2)", THCudaIntStorage_resize(NULL, storage, 32 * MiB));
  CHECK_REFUSED("invalid size: -3", THCudaIntStorage_resize(NULL, storage, -3));
  CHECK(storage->size == 1000 && storage->data == data && THCudaIntStorage_get(NULL, storage, 999) == 5);
  THCudaIntStorage_free(NULL, storage);
}

TEST(a_resize_moves_to_the_current_device) {
  THCudaIntStorage *storage, *adopted;
  require_two_devices();
  storage = new_ints(100, 6);
  THCDevice_set(1);
  THCudaIntStorage_resize(NULL, storage, 101);
  CHECK(THCudaIntStorage_getDevice(NULL, storage) == 1 && THCudaIntStorage_get(NULL, storage, 99) == 6);
  CHECK(device_stats(0).allocated == 0 && device_stats(1).allocated > 0);
  THCDevice_set(0);
  adopted = THCudaIntStorage_newWithData(NULL, storage->data, 101);
  CHECK(adopted->device == 1 && THCudaIntStorage_get(NULL, adopted, 0) == 6 && THCDevice_get() == 0);
  THCudaIntStorage_clearFlag(NULL, storage, TH_STORAGE_FREEMEM);
  THCudaIntStorage_free(NULL, storage), THCudaIntStorage_free(NULL, adopted);
  CHECK_EQUAL(device_stats(1).allocated, 0);
}
