/* A cuBLAS whose handles tell its version. That of CUDA 13 does not start, as on a driver for CUDA 12. */
int cublasCreate_v2(long *handle) { return *handle = VERSION, VERSION == 13; }
int cublasDestroy_v2(void) { return 0; }
