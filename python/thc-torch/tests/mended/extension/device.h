void gpu_add(THCudaTensor *a, THCudaTensor *b, THCudaTensor *sum);
void gpu_append(THCudaTensor *vector, float value);
void gpu_double(THCudaTensor *input, THCudaTensor *output, int on_null_stream);
void gpu_products(THCudaTensor *a, THCudaTensor *b, THCudaTensor *matrix, THCudaTensor *vector);
void gpu_download(THCudaLongTensor *from, THLongTensor *to);
void gpu_grow_storage(THCudaIntStorage *storage, long size);
THCudaTensor *gpu_make(long size);
double gpu_reduce(THCudaTensor *matrix, THCudaTensor *sums, THCudaLongTensor *rows, THCudaTensor *scattered);
void gpu_draw(THCudaDoubleTensor *uniform, THCudaCharTensor *coins);
