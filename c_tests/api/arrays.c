/* THC_copyArrays, and the routes that host layouts take. */
#include "check.h"

static THCArray vector(void *data, const long *size, THCScalarType type, int device) {
  THCArray array = {data, size, NULL, 1, type, device};
  return array;
}

TEST(a_list_goes_up_across_and_down_in_order) {
  enum { PARTS = 40 };
  THCArray targets[3 * PARTS], sources[3 * PARTS];
  long sizes[PARTS], start = 0;
  short *input = malloc(4 * MiB * sizeof *input);
  double *output = calloc(4 * MiB, sizeof *output);
  THCudaStorage *floats = THCudaStorage_newWithSize(NULL, 4 * MiB);
  THCudaIntStorage *ints = THCudaIntStorage_newWithSize(NULL, 4 * MiB);
  for (size_t at = 0; at < 4 * MiB; at++) input[at] = (short)at;
  for (int part = 0; part < PARTS; start += sizes[part++]) {
    const long *size = &sizes[part];
    sizes[part] = part % 10 == 3 ? 700001 : part * part;
    sources[part] = vector(input + start, size, THC_SHORT, THC_HOST);
    sources[PARTS + part] = targets[part] = vector(floats->data + start, size, THC_FLOAT, 0);
    sources[2 * PARTS + part] = targets[PARTS + part] = vector(ints->data + start, size, THC_INT, -1);
    targets[2 * PARTS + part] = vector(output + start, size, THC_DOUBLE, THC_HOST);
  }
  THC_copyArrays(NULL, targets, sources, 3 * PARTS);
  for (long at = 0; at < (long)(4 * MiB); at++) CHECK(output[at] == (at < start ? input[at] : 0));
  free(input), free(output);
  THCudaStorage_free(NULL, floats), THCudaIntStorage_free(NULL, ints);
}

/* A transposed crop goes up, and comes down into another. */
static void check_transposed_crop(long rows, long columns) {
  const long sizes[] = {rows, columns}, strides[] = {1, rows + 3}, span = (rows + 3) * columns;
  int *input = malloc(span * sizeof *input), *output = calloc(span, sizeof *output);
  THCudaLongStorage *wide = THCudaLongStorage_newWithSize(NULL, rows * columns);
  const THCArray device = {wide->data, sizes, NULL, 2, THC_LONG, 0};
  const THCArray targets[] = {device, {output, sizes, strides, 2, THC_INT, THC_HOST}};
  const THCArray sources[] = {{input, sizes, strides, 2, THC_INT, THC_HOST}, device};
  for (long at = 0; at < span; at++) input[at] = (int)at;
  THC_copyArrays(NULL, targets, sources, 2);
  CHECK_EQUAL(THCudaLongStorage_get(NULL, wide, 2 * columns + 5), 5 * strides[1] + 2);
  for (long at = 0; at < span; at++) CHECK(output[at] == (at % strides[1] < rows ? at : 0));
  free(input), free(output);
  THCudaLongStorage_free(NULL, wide);
}

TEST(a_transposition_takes_bounded_device_memory) {
  check_transposed_crop(30, 50);
  check_transposed_crop(3001, 3003);
  CHECK_AT_MOST(device_stats(0).peakAllocated, 3001 * 3003 * 8 + 33 * MiB);
}

TEST(a_transposition_needs_no_device_memory) {
  setenv("THC_ALLOCATOR", "expandable", 1);
  THCCachingAllocator_setLimit(0, 16 * MiB);
  check_transposed_crop(1400, 1400);
}

TEST(host_memory_that_overlaps_is_copied_as_through_a_temporary) {
  char text[] = "abcdefghi";
  const long sizes[] = {3, 3}, strides[] = {1, 3};
  const THCArray target = {text, sizes, NULL, 2, THC_CHAR, THC_HOST}, source = {text, sizes, strides, 2, THC_CHAR, THC_HOST};
  THC_copyArrays(NULL, &target, &source, 1);
  CHECK_CONTAINS(text, "adgbehcfi");
}

TEST(a_bad_pair_is_refused_before_any_is_copied) {
  int values[] = {1, 2, 3};
  const long one = 1, two = 2, backwards = -1;
  THCArray targets[] = {vector(values, &one, THC_INT, THC_HOST), vector(values, &one, THC_INT, THC_HOST)};
  THCArray sources[] = {vector(values + 2, &one, THC_INT, THC_HOST), vector(values + 1, &two, THC_INT, THC_HOST)};
  CHECK_REFUSED("size does not match: target 1 has 1", THC_copyArrays(NULL, targets, sources, 2));
  sources[1].stride = &backwards;
  CHECK_REFUSED("an array cannot have negative strides", THC_copyArrays(NULL, targets, sources, 2));
  CHECK_EQUAL(values[0], 1);
}

TEST(columns_of_one_matrix_need_no_temporary) {
  THCudaTensor *matrix = THCudaTensor_newWithSize2d(NULL, 1000, 6);
  THCudaTensor *left = THCudaTensor_newNarrow(NULL, matrix, 1, 0, 3), *right = THCudaTensor_newNarrow(NULL, matrix, 1, 3, 3);
  THCudaTensor_fill(NULL, right, 3);
  THCudaTensor_copy(NULL, left, right);
  CHECK(THCudaTensor_get2d(NULL, left, 999, 2) == 3 && device_stats(0).peakAllocated == device_stats(0).allocated);
  THCudaTensor_free(NULL, left), THCudaTensor_free(NULL, right), THCudaTensor_free(NULL, matrix);
}
