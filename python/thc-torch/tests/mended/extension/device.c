#include <THC/THC.h>

extern THCState *state;
void launch_double(const float *input, float *output, long count, cudaStream_t stream);

void gpu_add(THCudaTensor *a, THCudaTensor *b, THCudaTensor *sum) { THCudaTensor_cadd(state, sum, a, 1, b); }

void gpu_append(THCudaTensor *vector, float value) {
  const long size = THCudaTensor_nElement(state, vector);
  THCudaTensor_resize1d(state, vector, size + 1);
  THCudaTensor_set1d(state, vector, size, value);
}

void gpu_double(THCudaTensor *input, THCudaTensor *output, int on_null_stream) {
  input = THCudaTensor_newContiguous(state, input);
  THCudaTensor_resizeAs(state, output, input);
  THCudaTensor_zero(state, output);
  launch_double(THCudaTensor_data(state, input), THCudaTensor_data(state, output), THCudaTensor_nElement(state, input),
                on_null_stream ? NULL : THCState_getCurrentStream(state));
  THCudaTensor_add(state, output, output, 1);
  THCudaTensor_free(state, input);
}

/* a times b, and a times the first column of b. */
void gpu_products(THCudaTensor *a, THCudaTensor *b, THCudaTensor *matrix, THCudaTensor *vector) {
  const long m = a->size[0], k = a->size[1], n = b->size[1];
  float *left = THCudaTensor_data(state, a), *right = THCudaTensor_data(state, b);
  THCudaTensor_resize2d(state, matrix, m, n);
  THCudaTensor_resize1d(state, vector, m);
  THCudaBlas_Sgemm(state, 'n', 'n', n, m, k, 1, right, n, left, k, 0, THCudaTensor_data(state, matrix), n);
  THCudaBlas_Sgemv(state, 't', k, m, 1, left, k, right, n, 0, THCudaTensor_data(state, vector), 1);
}

void gpu_download(THCudaLongTensor *from, THLongTensor *to) {
  THLongTensor_resize1d(to, from->size[0]);
  THLongTensor_copyCuda(state, to, from);
}

void gpu_grow_storage(THCudaIntStorage *storage, long size) {
  THCudaIntStorage_resize(state, storage, size);
  THCudaIntStorage_set(state, storage, size - 1, 9);
}

THCudaTensor *gpu_make(long size) {
  THCudaTensor *tensor = THCudaTensor_newWithSize1d(state, size);
  THCudaTensor_fill(state, tensor, 4);
  return tensor;
}

double gpu_reduce(THCudaTensor *matrix, THCudaTensor *sums, THCudaLongTensor *rows, THCudaTensor *scattered) {
  THCudaTensor_sum(state, sums, matrix, 0, 1);
  THCudaTensor_sum(state, sums, sums, 0, 0);
  THCudaTensor_scatterAdd(state, scattered, 0, rows, matrix);
  cudaThreadSynchronize();
  return THCudaTensor_sumall(state, matrix) + THCudaTensor_normall(state, matrix, 3);
}

void gpu_draw(THCudaDoubleTensor *uniform, THCudaCharTensor *coins) {
  THCudaDoubleTensor_uniform(state, uniform, 2, 3);
  THCudaCharTensor_bernoulli(state, coins, 0.25);
}
