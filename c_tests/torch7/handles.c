/* A state's cuBLAS and cuSPARSE handles, from libraries that the program has loaded for itself. */
#include <dlfcn.h>

#include "child.h"

static THCState *state;

static int *variable_in(const char *library, const char *name) {
  void *loaded = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  CHECK(loaded != NULL);
  return dlsym(loaded, name);
}

#define IN_BLAS(name) variable_in(FAKE_CUDA "/libcublas.so.8.0", name)
#define IN_SPARSE(name) variable_in(FAKE_CUDA "/libcusparse.so.8.0", name)

TEST(handles_are_made_on_first_use_and_freed_by_the_shutdown) {
  int *blas = IN_BLAS("live_handles"), *sparse = IN_SPARSE("live_handles");
  state = THCState_alloc();
  THCudaInit(state);
  THCState_reserveBlasHandles(state, 3);
  THCState_reserveBlasHandles(state, 2);
  CHECK(THCState_getNumBlasHandles(state) == 3 && THCState_getNumSparseHandles(state) == 1 && *blas == 0);
  CHECK(THCState_getCurrentBlasHandle(state) == THCState_getDeviceBlasHandle(state, 0, 1));
  CHECK(THCState_getDeviceBlasHandle(state, 0, 3) != THCState_getDeviceBlasHandle(state, 0, 1));
  CHECK(*blas == 2 && *sparse == 0);
  CHECK(THCState_getCurrentSparseHandle(state) == THCState_getDeviceSparseHandle(state, -1, 1) && *sparse == 1);
  THCudaShutdown(state);
  CHECK(*blas == 0 && *sparse == 0);
  THCState_free(state);
}

TEST(each_device_has_its_own_handles) {
  require_two_devices();
  CHECK(*IN_BLAS("live_handles") == 0);
  THCDevice_set(1);
  CHECK(THCState_getCurrentBlasHandle(NULL) == THCState_getDeviceBlasHandle(NULL, 1, 1));
  CHECK(THCState_getCurrentBlasHandle(NULL) != THCState_getDeviceBlasHandle(NULL, 0, 1) && THCDevice_get() == 1);
}

static void check_first_index(void) { CHECK_EQUAL(THCState_getCurrentSparseHandleIndex(state), 1); }

TEST(the_current_index_belongs_to_the_thread_and_the_state) {
  CHECK(*IN_SPARSE("live_handles") == 0);
  state = THCState_alloc();
  CHECK_REFUSED("2 is not a valid handle, valid range is: (1, 1)", THCState_setCurrentSparseHandleIndex(state, 2));
  THCState_reserveSparseHandles(state, 2);
  THCState_setCurrentSparseHandleIndex(state, 2);
  CHECK(THCState_getCurrentSparseHandle(state) == THCState_getDeviceSparseHandle(state, 0, 2));
  CHECK(THCState_getCurrentSparseHandleIndex(NULL) == 1 && THCState_getCurrentBlasHandleIndex(state) == 1);
  run_in_thread(check_first_index);
  THCState_free(state);
}

TEST(a_handle_that_could_not_be_made_is_tried_again) {
  *IN_BLAS("create_status") = 3;
  CHECK_FAILS(THC_ERROR_OUT_OF_MEMORY, "cublas runtime error : resource", THCState_getCurrentBlasHandle(NULL));
  *IN_BLAS("create_status") = 0;
  CHECK(THCState_getCurrentBlasHandle(NULL) != NULL);
}

static void fail_blas_check(void) { THCublasCheck(13); }
static void fail_sparse_check(void) { THCusparseCheck(8); }

TEST(the_checks_pass_success_and_name_a_failure_and_its_place) {
  THCublasCheck(0);
  THCusparseCheck(0);
  CHECK_EQUAL(run_in_child(fail_blas_check), 255);
  CHECK_CONTAINS(captured_stderr, "cublas runtime error : the GPU program failed to execute (status 13) at " __FILE__);
  CHECK_EQUAL(run_in_child(fail_sparse_check), 255);
  CHECK_CONTAINS(captured_stderr, "cusparse runtime error : the matrix type is not supported");
}

TEST(without_an_original_there_are_no_generators) {
  CHECK_FAILS(THC_ERROR_STATE, "libTHC has no random numbers", CHECK(THCState_getRngState(NULL) == NULL));
}
