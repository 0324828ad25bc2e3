/* A libcuda.so.1 that has cuInit at most. */
#ifdef BALLAST_BYTES
char ballast[BALLAST_BYTES];
#endif

#ifdef INIT_RESULT
int cuInit(unsigned flags) {
  (void)flags;
  return INIT_RESULT;
}
#else
int isNoDriver;
#endif
