/* The stand-in for TH: views, comparisons and copies of host tensors, and memory that a caller lends. */
#include <TH/TH.h>
#include <setjmp.h>

#include "check.h"

/* Element (row, column) is 10 * row + column. */
static THFloatTensor *numbered(long rows, long columns) {
  THFloatTensor *tensor = THFloatTensor_newWithSize2d(rows, columns);
  float *data = THFloatTensor_data(tensor);
  for (long at = 0; at < rows * columns; at++) data[at] = (float)(at / columns * 10 + at % columns);
  return tensor;
}

static jmp_buf after_error;
static char message[2048];

static void remember_and_jump(const char *text, void *data) {
  (void)data;
  snprintf(message, sizeof message, "%s", text);
  longjmp(after_error, 1);
}

#define CHECK_RAISES(text, statement)             \
  do {                                            \
    message[0] = 0;                               \
    THSetErrorHandler(remember_and_jump, NULL);   \
    if (setjmp(after_error) == 0) statement;      \
    CHECK_CONTAINS(message, text);                \
  } while (0)

static void *follow(void *context, void *data, ptrdiff_t bytes) {
  return bytes > 1000 ? NULL : (*(void **)context = realloc(data, (size_t)bytes));
}

static void release(void *context, void *data) {
  (void)context;
  free(data);
}

TEST(a_lender_follows_a_resize_through_its_realloc) {
  static THAllocator lender = {NULL, follow, release};
  static void *followed;
  THIntStorage *const storage = THIntStorage_newWithDataAndAllocator(malloc(sizeof(int)), 1, &lender, &followed);
  THIntStorage_set(storage, 0, 7);
  THIntStorage_resize(storage, 200);
  CHECK(storage->data == followed && storage->size == 200 && storage->data[0] == 7);
  CHECK_RAISES("the allocator refused 1200 bytes", THIntStorage_resize(storage, 300));
  CHECK(storage->data == followed && storage->size == 200);
  THIntStorage_free(storage);
}

TEST(pinned_memory_keeps_its_contents_through_a_resize) {
  THIntStorage *storage = THIntStorage_newWithAllocator(2, THCState_getCudaHostAllocator(NULL), NULL);
  THIntStorage_fill(storage, 7);
  THIntStorage_resize(storage, 5000);
  CHECK(storage->size == 5000 && storage->data[1] == 7);
  THIntStorage_free(storage);
}

TEST(views_share_elements_and_outlive_their_source) {
  THFloatTensor *matrix = numbered(3, 4), *column = THFloatTensor_newSelect(matrix, 1, 2);
  THFloatTensor *rows = THFloatTensor_newNarrow(matrix, 0, 1, 2), *turned = THFloatTensor_newTranspose(rows, 0, 1);
  THFloatTensor_free(matrix);
  CHECK(column->nDimension == 1 && column->size[0] == 3 && THFloatTensor_get1d(column, 2) == 22);
  CHECK(turned->size[0] == 4 && turned->size[1] == 2 && THFloatTensor_get2d(turned, 3, 1) == 23);
  THFloatTensor_fill(column, -1);
  CHECK(THFloatTensor_get2d(rows, 0, 2) == -1 && THFloatTensor_get2d(rows, 0, 3) == 13);
  THFloatTensor_select(rows, NULL, 0, 1);
  CHECK(rows->nDimension == 1 && THFloatTensor_get1d(rows, 1) == 21);
  THFloatTensor_free(column);
  THFloatTensor_free(rows);
  THFloatTensor_free(turned);
}

TEST(a_contiguous_tensor_is_not_copied_and_another_is_copied_back) {
  THFloatTensor *matrix = numbered(2, 3), *turned = THFloatTensor_newTranspose(matrix, 0, 1);
  THFloatTensor *dense = THFloatTensor_newContiguous(turned);
  CHECK(THFloatTensor_newContiguous(matrix) == matrix && matrix->refcount == 2);
  CHECK(THFloatTensor_isContiguous(dense) && THFloatTensor_data(dense)[1] == 10);
  THFloatTensor_data(dense)[1] = 99;
  THFloatTensor_freeCopyTo(dense, turned);
  CHECK(THFloatTensor_get2d(matrix, 1, 0) == 99);
  THFloatTensor_freeCopyTo(matrix, matrix);
  THFloatTensor_free(matrix);
  THFloatTensor_free(turned);
}

TEST(shapes_and_views_are_compared) {
  THFloatTensor *matrix = numbered(3, 3), *wider = numbered(3, 4), *view = THFloatTensor_new();
  THLongStorage *sizes = THLongStorage_newWithSize2(3, 3);
  CHECK(!THFloatTensor_isSameSizeAs(matrix, wider) && !THFloatTensor_isSameSizeAs(view, matrix));
  CHECK(THFloatTensor_isSize(matrix, sizes) && !THFloatTensor_isSize(wider, sizes));
  THFloatTensor_setStorage(view, matrix->storage, 0, sizes, NULL);
  CHECK(THFloatTensor_isSetTo(view, matrix));
  THFloatTensor_transpose(view, NULL, 0, 1);
  CHECK(THFloatTensor_isSameSizeAs(view, matrix) && !THFloatTensor_isSetTo(view, matrix));
  /* The same shape again, further on, needs a larger storage. */
  THFloatTensor_setStorage2d(view, matrix->storage, 5, 3, 1, 3, 3);
  CHECK(matrix->storage->size == 14 && THFloatTensor_get2d(view, 0, 0) == 12);
  THLongStorage_free(sizes);
  THFloatTensor_free(matrix);
  THFloatTensor_free(wider);
  THFloatTensor_free(view);
}

TEST(a_refused_view_changes_nothing) {
  THFloatTensor *const matrix = numbered(3, 4), *const view = numbered(1, 2);
  CHECK_RAISES("out of range: 3 is not in [0, 3)", THFloatTensor_select(view, matrix, 0, 3));
  CHECK_RAISES("out of range: 3 elements from 2 of 4", THFloatTensor_narrow(view, matrix, 1, 2, 3));
  CHECK_RAISES("out of range: dimension 2", THFloatTensor_transpose(view, matrix, 0, 2));
  CHECK_RAISES("inconsistent tensor size: 2 and 12", THFloatTensor_copy(view, matrix));
  THFloatStorage_clearFlag(matrix->storage, TH_STORAGE_RESIZABLE);
  CHECK_RAISES("not resizable", THFloatTensor_setStorage1d(view, matrix->storage, 0, 13, 1));
  CHECK(view->size[1] == 2 && THFloatTensor_get2d(view, 0, 1) == 1 && matrix->storage->refcount == 1);
  THFloatTensor_free(matrix);
  THFloatTensor_free(view);
}
