/* The habits of C code for torch.utils.ffi, good and bad. */
#include <TH/TH.h>

void add(THFloatTensor *a, THFloatTensor *b, THFloatTensor *sum) { THFloatTensor_cadd(sum, a, 1, b); }

/* ((a * 6 + 2) / 2 - 3) * b / a - 2 * b */
void arithmetic(THDoubleTensor *a, THDoubleTensor *b, THDoubleTensor *result) {
  THDoubleTensor_mul(result, a, 6);
  THDoubleTensor_add(result, result, 2);
  THDoubleTensor_div(result, result, 2);
  THDoubleTensor_sub(result, result, 3);
  THDoubleTensor_cmul(result, result, b);
  THDoubleTensor_cdiv(result, result, a);
  THDoubleTensor_csub(result, result, 2, b);
}

void halve(THLongTensor *numbers) { THLongTensor_div(numbers, numbers, 2); }

void product(THFloatTensor *a, THFloatTensor *b, THFloatTensor *result) {
  const long m = a->size[0], k = a->size[1], n = b->size[1];
  THFloatTensor_resize2d(result, m, n);
  THFloatBlas_gemm('n', 'n', n, m, k, 1, THFloatTensor_data(b), n, THFloatTensor_data(a), k, 0,
                   THFloatTensor_data(result), n);
}

void append(THFloatTensor *vector, float value) {
  const long size = THFloatTensor_nElement(vector);
  THFloatTensor_resize1d(vector, size + 1);
  THFloatTensor_set1d(vector, size, value);
}

float grow_one_and_read_other(THFloatTensor *one, THFloatTensor *other) {
  THFloatTensor_resize1d(one, 100000);
  THFloatTensor_fill(one, 5);
  return THFloatTensor_get1d(other, 0);
}

void describe(THByteTensor *tensor, long *rank_and_count) {
  rank_and_count[0] = tensor->nDimension;
  rank_and_count[1] = THByteTensor_nElement(tensor);
}

void grow_storage(THIntStorage *storage, long size) {
  THIntStorage_resize(storage, size);
  THIntStorage_set(storage, size - 1, 9);
}

void become_column(THFloatTensor *tensor, THFloatTensor *matrix) { THFloatTensor_select(tensor, matrix, 1, 1); }

THFloatTensor *make(long size) {
  THFloatTensor *tensor = THFloatTensor_newWithSize1d(size);
  THFloatTensor_fill(tensor, 4);
  return tensor;
}

void become_new(THFloatTensor *tensor) {
  THFloatTensor *made = make(3);
  THFloatTensor_set(tensor, made);
  THFloatTensor_free(made);
}

void free_twice(THFloatTensor *tensor) {
  THFloatTensor_resize1d(tensor, 7);
  THFloatTensor_free(tensor);
  THFloatTensor_free(tensor);
}

void leak(THFloatTensor *tensor) { THFloatTensor_newContiguous(tensor); }

static THFloatTensor *kept;

void keep(THFloatTensor *tensor) { THFloatTensor_retain(kept = tensor); }

float release_kept(void) {
  const float first = THFloatTensor_get1d(kept, 0);
  THFloatTensor_free(kept);
  return first;
}

void resize_and_fail(THFloatTensor *tensor, int argument) {
  THFloatTensor_resize1d(tensor, 7);
  THArgCheck(argument > 0, 2, "%d is not positive", argument);
  THError("failed with %d", argument);
}

double reduce(THFloatTensor *matrix, THFloatTensor *sums, THLongTensor *rows, THFloatTensor *scattered) {
  THFloatTensor_sum(sums, matrix, 0, 1);
  THFloatTensor_sum(sums, sums, 0, 0);
  THFloatTensor_scatterAdd(scattered, 0, rows, matrix);
  return THFloatTensor_sumall(matrix) + THFloatTensor_normall(matrix, 3);
}

void draw(THDoubleTensor *uniform, THCharTensor *coins, long seed) {
  THGenerator *generator = THGenerator_new();
  THRandom_manualSeed(generator, seed);
  THDoubleTensor_uniform(uniform, generator, 2, 3);
  THCharTensor_bernoulli(coins, generator, 0.25);
  THGenerator_free(generator);
}
