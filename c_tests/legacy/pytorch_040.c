/* What PyTorch 0.4.0 added to the classic tensors. */
#include <dlfcn.h>

#include "check.h"

enum { RANK = 3, MOST = 4 };

static long place_of(const THCudaTensor *tensor, long position) {
  long place = tensor->storageOffset;
  for (int axis = tensor->nDimension - 1; axis >= 0; position /= tensor->size[axis--]) {
    place += position % tensor->size[axis] * tensor->stride[axis];
  }
  return place;
}

static bool has_same_order(const THCudaTensor *first, const THCudaTensor *second, long count) {
  long position = 0;
  while (position < count && place_of(first, position) == place_of(second, position)) position++;
  return position == count;
}

/* Each stride can only be the distance to the next element along its dimension, so there is one candidate. */
static bool can_be_viewed(const THCudaTensor *tensor, long *sizes, long count) {
  long strides[RANK], step = 1;
  THCudaTensor candidate = {.size = sizes, .stride = strides, .nDimension = RANK};
  for (int axis = RANK - 1; axis >= 0; step *= sizes[axis--]) strides[axis] = place_of(tensor, step);
  return has_same_order(tensor, &candidate, count);
}

/* Gives how many of the views exist. */
static int try_every_view(THCudaTensor *tensor) {
  const long count = THCudaTensor_nElement(NULL, tensor);
  int views = 0;
  for (long first = 1; first <= count; first++) {
    for (long second = 1; first * second <= count; second++) {
      long sizes[] = {first, second, count / (first * second)};
      if (count % (first * second) != 0) continue;
      THCudaTensor *view = THCudaTensor_newView(NULL, tensor, &(THLongStorage){.data = sizes, .size = RANK});
      CHECK_EQUAL(view != NULL, can_be_viewed(tensor, sizes, count));
      CHECK(view == NULL || has_same_order(tensor, view, count));
      views += view != NULL;
      THCudaTensor_free(NULL, view);
    }
  }
  return views;
}

TEST(a_view_exists_exactly_where_strides_can_keep_the_order) {
  static const long choices[] = {0, 1, 2, 4, 6, 8, 12};
  THCudaTensor *tensor = THCudaTensor_new(NULL);
  int views_with_gaps = 0;
  THC_setErrorMode(THC_ERRORS_RETURN);
  srand(1);
  for (int round = 0; round < 3000; round++) {
    long sizes[RANK], strides[RANK];
    for (int axis = 0; axis < RANK; axis++) {
      sizes[axis] = 1 + rand() % MOST;
      strides[axis] = choices[rand() % (sizeof choices / sizeof *choices)];
    }
    THCudaTensor_resizeNd(NULL, tensor, RANK, sizes, strides);
    views_with_gaps += try_every_view(tensor) * !THCudaTensor_isContiguous(NULL, tensor);
  }
  CHECK(views_with_gaps > 0);
  THCudaTensor_free(NULL, tensor);
}

TEST(a_built_program_keeps_the_view_of_cutorch) {
  THCudaTensor *(*new_view)(THCState *, THCudaTensor *, THLongStorage *);
  THCudaTensor *tensor = THCudaTensor_newWithStorage1d(NULL, NULL, 0, 4, 2);
  THLongStorage sizes = {.data = (long[]){2, 2}, .size = 2};
  *(void **)&new_view = dlsym(dlopen(NULL, RTLD_LAZY), "THCudaTensor_newView");
  CHECK_REFUSED("input is not contiguous", new_view(NULL, tensor, &sizes));
  THCudaTensor_free(NULL, tensor);
}

TEST(the_batch_folds_into_the_next_dimension) {
  THCudaTensor *tensor = THCudaTensor_newWithSize3d(NULL, 2, 3, 4);
  THCudaTensor *folded = THCudaTensor_newFoldBatchDim(NULL, tensor);
  CHECK(folded->nDimension == 2 && folded->size[0] == 6 && folded->size[1] == 4 && folded->storage == tensor->storage);
  THCudaTensor_transpose(NULL, tensor, NULL, 0, 1);
  CHECK_REFUSED("Tensor must be contiguous", THCudaTensor_newFoldBatchDim(NULL, tensor));
  THCudaTensor_resize1d(NULL, tensor, 3);
  CHECK_REFUSED("Tensor needs to have at least two dimensions", THCudaTensor_newFoldBatchDim(NULL, tensor));
  THCudaTensor_free(NULL, tensor), THCudaTensor_free(NULL, folded);
}
