/* Loads the library as a plug-in host would, and unloads it while a thread that used it is still alive. */
#include <THC/THC.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))
#define CALL(name) ((__typeof__(&name))find(#name))

static void *library;
static pthread_barrier_t barrier;

static void fail(const char *what) {
  fprintf(stderr, "failed: %s\n", what);
  _exit(1);
}

static void *find(const char *name) {
  void *function = dlsym(library, name);
  if (function == NULL) fail(name);
  return function;
}

/* Leaves the thread with a current stream, cached blocks and an error message, and the stream with work. */
static void use_library(void) {
  THCStream *stream = CALL(THCStream_new)(cudaStreamNonBlocking);
  CALL(THCState_setStream)(NULL, stream);
  CALL(THCStream_free)(stream);
  THCudaStorage *storage = CALL(THCudaStorage_newWithSize)(NULL, 100);
  CALL(THCudaStorage_fill)(NULL, storage, 3);
  REQUIRE(CALL(THCudaStorage_get)(NULL, storage, 99) == 3);
  CALL(THC_setErrorMode)(THC_ERRORS_RETURN);
  CALL(THCudaStorage_get)(NULL, storage, 100);
  REQUIRE(CALL(THC_lastError)() == THC_ERROR_ARGUMENT);
  CALL(THC_sleep)(NULL, 20000000);
  CALL(THCudaStorage_fill)(NULL, storage, 4);
  CALL(THCudaStorage_free)(NULL, storage);
}

static void *outlive_library(void *unused) {
  use_library();
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  return unused;
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2 && dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) == NULL);
  pthread_barrier_init(&barrier, NULL, 2);
  for (int round = 0; round < 3; round++) {
    pthread_t thread;
    library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (library == NULL) fail(dlerror());
    CALL(THC_noteCode)(false);
    REQUIRE(pthread_create(&thread, NULL, outlive_library, NULL) == 0);
    pthread_barrier_wait(&barrier);
    if (round == 2) use_library();
    REQUIRE(dlclose(library) == 0);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
  }
  /* Gives the queued work time to run after the last dlclose. */
  usleep(100000);
  return 0;
}
