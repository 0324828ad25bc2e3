/* Stands in for cuBLAS or cuSPARSE. It only counts handles. */
#include <stdlib.h>

int live_handles, create_status;

static int create(void **handle) {
  if (create_status != 0) return create_status;
  *handle = malloc(1);
  live_handles++;
  return 0;
}

static int destroy(void *handle) {
  free(handle);
  live_handles--;
  return 0;
}

#ifdef fake_cublas_EXPORTS
int cublasCreate_v2(void **handle) { return create(handle); }
int cublasDestroy_v2(void *handle) { return destroy(handle); }
#else
int cusparseCreate(void **handle) { return create(handle); }
int cusparseDestroy(void *handle) { return destroy(handle); }
#endif
