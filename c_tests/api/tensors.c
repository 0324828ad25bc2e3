/* Tensor shapes: what is refused, what is kept, and who owns what. */
#include "check.h"

static THLongStorage *list(long *values, ptrdiff_t count) {
  static THLongStorage lists[4];
  static int used;
  THLongStorage *storage = &lists[used++ % 4];
  *storage = (THLongStorage){.data = values, .size = count};
  return storage;
}

#define LIST(...) list((long[]){__VA_ARGS__}, sizeof((long[]){__VA_ARGS__}) / sizeof(long))

static bool has_shape(THCudaTensor *tensor, THLongStorage *sizes, THLongStorage *strides) {
  return THCudaTensor_isSize(NULL, tensor, sizes) &&
         memcmp(tensor->stride, strides->data, (size_t)strides->size * sizeof(long)) == 0;
}

TEST(a_size_of_zero_or_less_ends_the_shape_and_a_negative_stride_is_computed) {
  THCudaTensor *tensor = THCudaTensor_newWithSize4d(NULL, 2, 3, 0, 5);
  CHECK(has_shape(tensor, LIST(2, 3), LIST(3, 1)) && tensor->storage->size == 6);
  THCudaTensor_resize(NULL, tensor, LIST(2, 3, 4, -1), LIST(-1, 10, -7, 1));
  CHECK(has_shape(tensor, LIST(2, 3, 4), LIST(30, 10, 1)) && tensor->storage->size == 54);
  THCudaTensor_resize1d(NULL, tensor, -4);
  CHECK(tensor->nDimension == 0 && THCudaTensor_nElement(NULL, tensor) == 0 && tensor->storage->size == 54);
  THCudaTensor_fill(NULL, tensor, 1), THCudaTensor_copy(NULL, tensor, tensor);
  THCudaTensor_free(NULL, tensor);
}

TEST(a_refused_change_leaves_the_tensor_as_it_was) {
  THCudaTensor *tensor = THCudaTensor_newWithSize2d(NULL, 3, 4), *other = THCudaTensor_newWithSize1d(NULL, 13);
  THCudaStorage *storage = tensor->storage;
  CHECK_REFUSED("out of range: dimension -1", THCudaTensor_narrow(NULL, tensor, NULL, -1, 0, 1));
  CHECK_REFUSED("out of range: size 5", THCudaTensor_narrow(NULL, tensor, other, 0, 9, 5));
  CHECK_REFUSED("out of range", THCudaTensor_narrow(NULL, tensor, NULL, 0, 1, LONG_MAX));
  CHECK_REFUSED("out of range: index 4", THCudaTensor_select(NULL, tensor, NULL, 1, 4));
  CHECK_REFUSED("cannot select on a vector", THCudaTensor_select(NULL, tensor, other, 0, 0));
  CHECK_REFUSED("out of range: dimension 2", THCudaTensor_transpose(NULL, tensor, NULL, 0, 2));
  CHECK_REFUSED("invalid step", THCudaTensor_unfold(NULL, tensor, NULL, 0, 2, 0));
  CHECK_REFUSED("dimension out of range", THCudaTensor_squeeze1d(NULL, tensor, NULL, -1));
  CHECK_REFUSED("dimension out of range", THCudaTensor_unsqueeze1d(NULL, tensor, NULL, 3));
  CHECK_REFUSED("The expanded size", THCudaTensor_expand(NULL, tensor, tensor, LIST(3, 5)));
  CHECK_REFUSED("size '[5 x -1]' is invalid", THCudaTensor_newView(NULL, tensor, LIST(5, -1)));
  CHECK_REFUSED("only one dimension", THCudaTensor_newView(NULL, tensor, LIST(-1, -1)));
  CHECK_REFUSED("", THCudaTensor_resize(NULL, tensor, LIST(2, 2), LIST(1)));
  CHECK_REFUSED("Tensor: invalid storage offset", THCudaTensor_setStorage1d(NULL, tensor, other->storage, -1, 1, 1));
  CHECK_REFUSED("invalid size", THCudaTensor_resize3d(NULL, tensor, 1L << 31, 1L << 31, 4));
  CHECK_REFUSED("invalid size", THCudaTensor_setStorage1d(NULL, tensor, other->storage, 0, 5, 1L << 62));
  CHECK_REFUSED("invalid size", THCudaTensor_expand(NULL, tensor, tensor, LIST(1L << 31, 1L << 31, 3, 4)));
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, "", THCudaTensor_resize2d(NULL, tensor, 1L << 25, 1L << 25));
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, "", THCudaTensor_setStorage1d(NULL, tensor, other->storage, 0, 1L << 50, 1));
  CHECK_REFUSED("sizes do not match", THCudaTensor_copy(NULL, tensor, other));
  CHECK_REFUSED("tensor must have", THCudaTensor_get1d(NULL, tensor, 0));
  CHECK_REFUSED("out of range", THCudaTensor_set2d(NULL, tensor, 0, 4, 1));
  CHECK_REFUSED("out of range", THCudaTensor_size(NULL, tensor, -1));
  CHECK(has_shape(tensor, LIST(3, 4), LIST(4, 1)) && tensor->storage == storage && tensor->storageOffset == 0);
  CHECK(storage->refcount == 1 && storage->size == 12 && other->storage->refcount == 1);
  THCudaTensor_free(NULL, tensor), THCudaTensor_free(NULL, other);
}

TEST(twenty_five_dimensions_work_and_twenty_six_are_refused) {
  THCudaTensor *tensor = THCudaTensor_new(NULL), *clone;
  long sizes[26];
  for (int axis = 0; axis < 26; axis++) sizes[axis] = axis < 24 ? 1 + axis % 2 : 1;
  CHECK_REFUSED("too many dimensions", THCudaTensor_resizeNd(NULL, tensor, 26, sizes, NULL));
  THCudaTensor_resizeNd(NULL, tensor, 25, sizes, NULL);
  CHECK_REFUSED("too many dimensions", THCudaTensor_unsqueeze1d(NULL, tensor, NULL, 0));
  CHECK_REFUSED("too many dimensions", THCudaTensor_unfold(NULL, tensor, NULL, 1, 1, 1));
  CHECK_REFUSED("too many dimensions", THCudaTensor_newExpand(NULL, tensor, list(sizes, 26)));
  CHECK_REFUSED("too many dimensions", THCudaTensor_newView(NULL, tensor, list(sizes, 26)));
  CHECK(memchr(THCudaTensor_sizeDesc(NULL, tensor).str, '\0', THC_DESC_BUFF_LEN) != NULL);
  THCudaTensor_zero(NULL, tensor), THCudaStorage_set(NULL, tensor->storage, 1, 7);
  for (int axis = 0; axis < 12; axis++) THCudaTensor_transpose(NULL, tensor, NULL, axis, 24 - axis);
  clone = THCudaTensor_newClone(NULL, tensor);
  CHECK(THCudaStorage_get(NULL, clone->storage, 2048) == 7 && THCudaStorage_get(NULL, clone->storage, 1) == 0);
  THCudaTensor_free(NULL, tensor), THCudaTensor_free(NULL, clone);
}

TEST(views_have_the_expected_geometry_and_share_the_storage) {
  THCudaTensor *base = THCudaTensor_newWithSize3d(NULL, 4, 1, 7), *row = THCudaTensor_newWithSize2d(NULL, 5, 1);
  THCudaTensor *views[] = {
      THCudaTensor_newNarrow(NULL, base, 2, 2, 3),       THCudaTensor_newSelect(NULL, base, 0, 3),
      THCudaTensor_newUnfold(NULL, base, 2, 3, 2),       THCudaTensor_newExpand(NULL, base, LIST(2, 4, 5, -1)),
      THCudaTensor_newView(NULL, base, LIST(2, -1)),     THCudaTensor_newWithTensor(NULL, base),
      THCudaTensor_new(NULL),                            THCudaTensor_new(NULL)};
  CHECK(has_shape(views[0], LIST(4, 1, 3), LIST(7, 7, 1)) && views[0]->storageOffset == 2);
  CHECK(has_shape(views[1], LIST(1, 7), LIST(7, 1)) && views[1]->storageOffset == 21);
  CHECK(has_shape(views[2], LIST(4, 1, 3, 3), LIST(7, 7, 2, 1)));
  CHECK(has_shape(views[3], LIST(2, 4, 5, 7), LIST(0, 7, 0, 1)));
  CHECK(has_shape(views[4], LIST(2, 14), LIST(14, 1)) && THCudaTensor_isSetTo(NULL, views[5], base));
  CHECK_REFUSED("input is not contiguous", THCudaTensor_newView(NULL, views[0], LIST(12)));
  THCudaTensor_squeeze(NULL, views[5], NULL);
  CHECK(has_shape(views[5], LIST(4, 7), LIST(7, 1)));
  CHECK(strcmp(THCudaTensor_sizeDesc(NULL, views[5]).str, "[4 x 7]") == 0);
  THCudaTensor_expandNd(NULL, views + 6, (THCudaTensor *[]){base, row}, 2);
  CHECK(has_shape(views[6], LIST(4, 5, 7), LIST(7, 0, 1)) && has_shape(views[7], LIST(4, 5, 7), LIST(0, 1, 0)));
  CHECK_EQUAL(base->storage->refcount, 8);
  THCudaTensor_free(NULL, base), THCudaTensor_free(NULL, row);
  for (int index = 0; index < 8; index++) THCudaTensor_free(NULL, views[index]);
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

TEST(the_contiguous_round_trip_of_classic_code_writes_back) {
  THCudaTensor *tensor = THCudaTensor_newWithSize2d(NULL, 3, 4), *dense = THCudaTensor_newContiguous(NULL, tensor);
  CHECK(dense == tensor && tensor->refcount == 2);
  THCudaTensor_freeCopyTo(NULL, dense, tensor);
  THCudaTensor_zero(NULL, tensor), THCudaTensor_transpose(NULL, tensor, NULL, 0, 1);
  dense = THCudaTensor_newContiguous(NULL, tensor);
  CHECK(tensor->refcount == 1 && !THCudaTensor_isContiguous(NULL, tensor) && has_shape(dense, LIST(4, 3), LIST(3, 1)));
  THCudaTensor_set2d(NULL, dense, 1, 2, 5);
  THCudaTensor_freeCopyTo(NULL, dense, tensor);
  CHECK(THCudaStorage_get(NULL, tensor->storage, 9) == 5);
  THCudaTensor_free(NULL, tensor);
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

TEST(size_storages_are_the_callers_to_resize_and_free) {
  THCudaTensor *tensor = THCudaTensor_newWithSize2d(NULL, 3, 4), *empty = THCudaTensor_new(NULL);
  THLongStorage *sizes = THCudaTensor_newSizeOf(NULL, tensor), *strides = THCudaTensor_newStrideOf(NULL, tensor);
  THLongStorage *none = THCudaTensor_newSizeOf(NULL, empty);
  CHECK(sizes->size == 2 && sizes->refcount == 1 && has_shape(tensor, sizes, strides) && none->size == 0);
  THLongStorage_resize(sizes, 3), THLongStorage_set(sizes, 2, 5);
  THCudaTensor_resize(NULL, empty, sizes, NULL);
  CHECK(has_shape(empty, LIST(3, 4, 5), LIST(20, 5, 1)));
  THCudaTensor_free(NULL, tensor), THCudaTensor_free(NULL, empty);
  THLongStorage_free(sizes), THLongStorage_free(strides), THLongStorage_free(none);
}

TEST(a_shape_written_into_the_head_counts_and_is_checked) {
  THCudaTensor *tensor = THCudaTensor_newWithSize2d(NULL, 3, 4);
  THCudaTensor_zero(NULL, tensor);
  tensor->size[1] = 2, tensor->stride[1] = 2, tensor->storageOffset = 1;
  THCudaTensor_fill(NULL, tensor, 1);
  for (int index = 0; index < 12; index++) CHECK(THCudaStorage_get(NULL, tensor->storage, index) == index % 2);
  THCudaStorage_resize(NULL, tensor->storage, 11);
  CHECK_REFUSED("invalid tensor", THCudaTensor_fill(NULL, tensor, 2));
  CHECK_REFUSED("", THCudaTensor_get2d(NULL, tensor, 2, 1));
  THCudaTensor_free(NULL, tensor);
}
