/* The habits of PyTorch 0.3's C extensions: a global state that nobody initialises, and no TH installed. */
#include <THC.h>
#include <THCGeneral.h>
#include <TH/TH.h>

/* Leftovers from generic code, which must not upset what is included or called later. */
#define real float
#include <THC/THC.h>

#include <setjmp.h>

#include "check.h"

extern THCState *state;
void row_lengths(THFloatTensor *points, THDoubleTensor *lengths);

TEST(the_global_state_needs_no_initialising) {
  THCudaTensor *output = THCudaTensor_new(state);
  THCudaTensor_resize4d(state, output, 2, 3, 4, 5);
  THCudaTensor_fill(state, output, 1);
  CHECK(THCudaTensor_get4d(state, output, 1, 2, 3, 4) == 1);
  THCudaTensor_zero(state, output);
  CHECK(THCudaTensor_get4d(state, output, 1, 2, 3, 4) == 0);
  CHECK(state == THCState_getDefault());
  THCudaTensor_free(state, output);
}

TEST(the_global_state_gives_the_stream_that_the_host_program_set) {
  THCStream *stream = THCStream_new(cudaStreamNonBlocking);
  THCState_setStream(THCState_getDefault(), stream);
  CHECK(stream->stream != NULL && THCState_getCurrentStream(state) == stream->stream);
  THCStream_free(stream);
}

TEST(fields_do_not_go_stale_after_a_resize) {
  THCudaTensor *output = THCudaTensor_newWithSize1d(state, 3);
  THCudaTensor_resize4d(state, output, 20, 30, 40, 50);
  CHECK(output->nDimension == 4 && output->size[0] == 20 && output->size[3] == 50);
  CHECK(output->stride[0] == 30 * 40 * 50 && output->stride[3] == 1);
  CHECK(THCudaTensor_data(state, output) == output->storage->data + output->storageOffset);
  THCudaTensor_free(state, output);
}

TEST(a_bit_mask_loses_no_bits_on_its_way_to_a_host_tensor) {
  THCudaLongTensor *mask = THCudaLongTensor_newWithSize2d(state, 3, 2);
  THLongTensor *host = THLongTensor_newWithSize2d(3, 2);
  THCudaLongTensor_fill(state, mask, LONG_MIN + 1);
  THCudaLongTensor_set2d(state, mask, 2, 0, LONG_MAX);
  THLongTensor_copyCuda(state, host, mask);
  THCudaLongTensor_free(state, mask);
  CHECK(THLongTensor_isContiguous(host));
  CHECK(THLongTensor_data(host)[4] == LONG_MAX && THLongTensor_data(host)[5] == LONG_MIN + 1);
  THLongTensor_free(host);
}

TEST(the_host_half_works_without_th) {
  THFloatTensor *points = THFloatTensor_newWithSize2d(2, 2);
  THDoubleTensor *lengths = THDoubleTensor_new();
  THFloatTensor_fill(points, 3);
  THFloatTensor_set2d(points, 1, 1, 4);
  row_lengths(points, lengths);
  CHECK(THDoubleTensor_nElement(lengths) == 2 && THDoubleTensor_get1d(lengths, 1) == 5);
  THFloatTensor_free(points);
  THDoubleTensor_free(lengths);
}

static void on_argument(int argument, const char *message, void *landing) {
  CHECK_EQUAL(argument, 1);
  CHECK(strstr(message, "points must have 2 dimensions, not 1") == message);
  longjmp(*(jmp_buf *)landing, 1);
}

TEST(a_check_in_one_file_reaches_the_handler_set_in_another) {
  jmp_buf landing;
  THFloatTensor *flat = THFloatTensor_newWithSize1d(2);
  THSetArgErrorHandler(on_argument, &landing);
  if (setjmp(landing) == 0) {
    row_lengths(flat, NULL);
    CHECK(!"the call returned");
  }
  THFloatTensor_free(flat);
}

TEST(a_host_tensor_keeps_its_strides_when_resized_to_its_own_sizes) {
  THFloatTensor *transposed = THFloatTensor_newWithStorage2d(NULL, 0, 2, 1, 3, 2);
  THFloatTensor_resize2d(transposed, 2, 3);
  CHECK(transposed->stride[0] == 1 && transposed->stride[1] == 2);
  THFloatTensor_resize2d(transposed, 3, 2);
  CHECK(transposed->stride[0] == 2 && transposed->stride[1] == 1);
  THFloatTensor_free(transposed);
}

static void on_error(const char *message, void *landing) {
  CHECK_CONTAINS(message, "not enough memory");
  longjmp(*(jmp_buf *)landing, 1);
}

static void *serve_up_to_16_bytes(void *memory, ptrdiff_t bytes) { return bytes <= 16 ? memory : NULL; }
static void keep(void *context, void *pointer) { (void)context, (void)pointer; }

TEST(a_host_storage_survives_its_allocators_refusal) {
  static float memory[4];
  static THAllocator allocator = {serve_up_to_16_bytes, NULL, keep};
  jmp_buf landing;
  THFloatStorage *storage = THFloatStorage_newWithAllocator(4, &allocator, memory);
  THSetErrorHandler(on_error, &landing);
  if (setjmp(landing) == 0) THFloatStorage_resize(storage, 5), CHECK(!"the call returned");
  CHECK(storage->data == memory && storage->size == 4);
  THFloatStorage_free(storage);
}
