/* The 1.x dialect's shapes: sizes of 0, scalars, and a storage from the start. */
#include "check.h"
#include "classic_shapes.h"
#include "dlpack_struct.h"

#define CHECK_SHAPE(tensor, text, count)                           \
  do {                                                             \
    THCDescBuff description = THCudaTensor_sizeDesc(NULL, tensor); \
    CHECK_CONTAINS(description.str, text);                         \
    CHECK_EQUAL(THCTensor_nElement(NULL, tensor), count);          \
  } while (0)

/* 0, 1, 2 and so on. */
static THCudaTensor *new_vector(long size) {
  THCudaTensor *tensor = THCudaTensor_newWithSize1d(NULL, size);
  for (long index = 0; index < size; index++) THCudaTensor_set1d(NULL, tensor, index, (float)index);
  return tensor;
}

TEST(a_new_tensor_is_an_empty_vector_on_a_storage_of_its_type) {
  THCudaIntTensor *tensor = THCudaIntTensor_new(NULL);
  CHECK_SHAPE(tensor, "[0]", 0);
  CHECK(THCTensor_getDevice(NULL, tensor) == 0 && THCStorage_scalarType(NULL, tensor->storage) == THC_INT);
  CHECK(THCTensor_nDimension(NULL, tensor) == 1 && THCudaIntTensor_nDimensionLegacyAll(NULL, tensor) == 0);
  THCTensor_resizeNd(NULL, tensor, 2, (const long[]){2, 3}, NULL);
  CHECK_EQUAL(THCudaByteStorage_size(NULL, tensor->storage), 6 * sizeof(int));
  THCudaIntTensor_setStorage1d(NULL, tensor, NULL, 0, 0, 1);
  CHECK(tensor->storage != NULL && tensor->storage->size == 0);
  THCTensor_free(NULL, tensor);
}

TEST(a_size_of_0_stays_in_the_shape) {
  THCudaTensor *tensor = THCudaTensor_newWithSize2d(NULL, 5, 0), *other = new_vector(3), *made[3];
  CHECK_SHAPE(tensor, "[5 x 0]", 0);
  THCudaTensor_resize4d(NULL, tensor, 2, 0, 7, 3);
  CHECK(THCudaTensor_stride(NULL, tensor, 0) == 21 && THCudaTensor_isContiguous(NULL, tensor));
  THCudaTensor_fill(NULL, tensor, 1);
  THCTensor_resizeAs(NULL, other, tensor);
  CHECK_SHAPE(other, "[2 x 0 x 7 x 3]", 0);
  made[0] = THCudaTensor_newClone(NULL, tensor);
  CHECK(THCudaTensor_isSameSizeAs(NULL, made[0], tensor) && made[0]->storage != NULL);
  made[1] = THCudaTensor_newFoldBatchDim(NULL, tensor);
  CHECK_SHAPE(made[1], "[0 x 7 x 3]", 0);
  made[2] = THCudaTensor_newView(NULL, tensor, &(THLongStorage){.data = (long[]){4, -1}, .size = 2});
  CHECK_SHAPE(made[2], "[4 x 0]", 0);
  CHECK_REFUSED("invalid size: [2 x -1]", THCudaTensor_resize2d(NULL, tensor, 2, -1));
  for (int index = 0; index < 3; index++) THCTensor_free(NULL, made[index]);
  THCTensor_free(NULL, tensor), THCTensor_free(NULL, other);
}

TEST(a_part_may_be_empty_even_at_the_end) {
  THCudaTensor *vector = new_vector(4), *part = THCudaTensor_newNarrow(NULL, vector, 0, 4, 0);
  CHECK_SHAPE(part, "[0]", 0);
  CHECK_REFUSED("out of range", THCudaTensor_narrow(NULL, part, vector, 0, 4, 1));
  CHECK_REFUSED("out of range", THCudaTensor_narrow(NULL, part, vector, 0, 5, 0));
  THCudaTensor_unfold(NULL, part, vector, 0, 0, 2);
  CHECK_SHAPE(part, "[3 x 0]", 0);
  THCTensor_free(NULL, vector), THCTensor_free(NULL, part);
}

TEST(a_scalar_has_no_dimensions_and_one_element) {
  THCudaTensor *vector = new_vector(4), *scalar = THCudaTensor_newSelect(NULL, vector, 0, 2);
  THCudaTensor *clone = THCudaTensor_newClone(NULL, scalar);
  CHECK_SHAPE(clone, "[]", 1);
  CHECK(THCudaTensor_get0d(NULL, clone) == 2 && THCudaTensor_get1d(NULL, clone, 0) == 2);
  CHECK(THCTensor_nDimensionLegacyAll(NULL, scalar) == 1 && THCudaTensor_sizeLegacyNoScalars(NULL, scalar, 0) == 1);
  THCudaTensor_set0d(NULL, scalar, 7);
  CHECK(THCudaTensor_get1d(NULL, vector, 2) == 7);
  CHECK_REFUSED("tensor must have no dimensions", THCudaTensor_get0d(NULL, vector));
  CHECK_REFUSED("cannot select on a 0-dim tensor", THCudaTensor_select(NULL, scalar, NULL, 0, 0));
  THCTensor_unsqueeze1d(NULL, scalar, NULL, 0);
  CHECK_SHAPE(scalar, "[1]", 1);
  THCTensor_squeeze1d(NULL, scalar, NULL, 0);
  CHECK_SHAPE(scalar, "[]", 1);
  THCudaTensor_unfold(NULL, scalar, NULL, 0, 1, 1);
  CHECK_SHAPE(scalar, "[1]", 1);
  THCudaTensor_squeeze(NULL, scalar, NULL);
  CHECK(THCudaTensor_get0d(NULL, scalar) == 7);
  THCudaTensor_resize0d(NULL, vector);
  CHECK(THCudaTensor_isSameSizeAs(NULL, vector, scalar));
  THCTensor_free(NULL, vector), THCTensor_free(NULL, scalar), THCTensor_free(NULL, clone);
}

TEST(the_rules_go_by_the_caller_and_not_by_the_tensor) {
  THCudaTensor *tensor = classic_new(), *scalar = THCudaTensor_new(NULL);
  THCudaTensor_resize0d(NULL, scalar);
  CHECK(THCudaTensor_nDimension(NULL, tensor) == 1 && THCudaTensor_size(NULL, tensor, 0) == 0);
  CHECK(!THCudaTensor_isSameSizeAs(NULL, tensor, scalar));
  THCudaTensor_resize2d(NULL, tensor, 5, 0);
  CHECK_SHAPE(tensor, "[5 x 0]", 0);
  classic_resize2d(tensor, 5, 0);
  CHECK_SHAPE(tensor, "[5]", 5);
  classic_resize2d(scalar, 0, 0);
  CHECK_SHAPE(scalar, "[]", 0);
  THCTensor_free(NULL, tensor), THCTensor_free(NULL, scalar);
}

TEST(dlpack_keeps_empty_shapes_and_scalars) {
  THCudaTensor *tensor = THCudaTensor_newWithSize2d(NULL, 5, 0);
  THCudaTensor *back = THCudaTensor_fromDLPack(NULL, THCudaTensor_toDLPack(NULL, tensor));
  CHECK_SHAPE(back, "[5 x 0]", 0);
  THCTensor_free(NULL, back);
  THCudaTensor_resize0d(NULL, tensor);
  THCudaTensor_fill(NULL, tensor, 3);
  back = THCudaTensor_fromDLPack(NULL, THCudaTensor_toDLPack(NULL, tensor));
  CHECK(THCudaTensor_get0d(NULL, back) == 3);
  THCTensor_free(NULL, back), THCTensor_free(NULL, tensor);
}

TEST(kernels_can_ask_how_to_index) {
  THCudaTensor *vector = new_vector(9);
  THCudaTensor *both[] = {vector, THCudaTensor_newWithStorage1d(NULL, vector->storage, 0, 3, 4)};
  CHECK(THCTensor_allContiguous(NULL, both, 1) && !THCTensor_allContiguous(NULL, both, 2));
  CHECK(THCTensor_allSameDevice(NULL, both, 2) && THCTensor_all32BitIndexable(NULL, both, 2));
  CHECK(THCTensor_canUse32BitIndexMath(NULL, both[1], 9) && !THCTensor_canUse32BitIndexMath(NULL, both[1], 8));
  CHECK(!THCTensor_maybeOverlappingIndices(NULL, both[1]));
  THCudaTensor_unfold(NULL, both[1], vector, 0, 3, 3);
  CHECK(!THCTensor_maybeOverlappingIndices(NULL, both[1]));
  THCudaTensor_unfold(NULL, both[1], vector, 0, 3, 2);
  CHECK(THCTensor_maybeOverlappingIndices(NULL, both[1]));
  THCTensor_preserveReduceDimSemantics(NULL, vector, 2, 1, false);
  CHECK_SHAPE(vector, "[9 x 1]", 9);
  THCTensor_free(NULL, both[0]), THCTensor_free(NULL, both[1]);
}
