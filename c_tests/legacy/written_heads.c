/* Accessors answer from the head as the caller left it, and a resize to the same shape still mends the storage. */
#include "check.h"

TEST(accessors_follow_arrays_of_the_callers_own) {
  THCudaTensor *tensor = THCudaTensor_newWithSize1d(NULL, 24);
  long sizes[] = {2, 3, 4}, strides[] = {1, 2, 6};
  tensor->size = sizes, tensor->stride = strides, tensor->nDimension = 3;
  CHECK(THCudaTensor_size(NULL, tensor, 2) == 4 && THCudaTensor_stride(NULL, tensor, 1) == 2);
  CHECK(THCudaTensor_nElement(NULL, tensor) == 24 && !THCudaTensor_isContiguous(NULL, tensor));
  sizes[0] = 0;
  CHECK(THCudaTensor_nElement(NULL, tensor) == 0 && THCudaTensor_isContiguous(NULL, tensor));
  sizes[0] = -2;
  CHECK_REFUSED("invalid tensor", THCudaTensor_nElement(NULL, tensor));
  CHECK_REFUSED("invalid tensor", THCudaTensor_size(NULL, tensor, 0));
  sizes[0] = 1L << 62;
  CHECK_REFUSED("invalid size", THCudaTensor_nElement(NULL, tensor));
  tensor->stride = NULL;
  CHECK_REFUSED("invalid argument", THCudaTensor_stride(NULL, tensor, 0));
  THCudaTensor_free(NULL, tensor);
}

TEST(a_resize_to_the_same_shape_grows_a_storage_that_was_shrunk) {
  THCudaTensor *tensor = THCudaTensor_newWithSize2d(NULL, 2, 3);
  THCudaStorage_resize(NULL, tensor->storage, 5);
  THCudaTensor_resize2d(NULL, tensor, 2, 3);
  CHECK_EQUAL(tensor->storage->size, 6);
  tensor->storageOffset = 1;
  THCudaTensor_resizeAs(NULL, tensor, tensor);
  CHECK_EQUAL(tensor->storage->size, 7);
  THCudaTensor_resizeNd(NULL, tensor, 2, (long[]){2, 3}, (long[]){1, 2});
  CHECK_EQUAL(tensor->stride[0], 1);
  /* Twice this stride wraps round to 0. */
  tensor->stride[1] = INT64_MIN;
  CHECK_REFUSED("invalid tensor", THCudaTensor_resize2d(NULL, tensor, 2, 3));
  THCudaTensor_free(NULL, tensor);
}
