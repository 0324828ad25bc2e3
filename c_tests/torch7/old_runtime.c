/* A program whose own CUDA runtime is an old shared one, loaded locally as by Lua or Python. */
#include <dlfcn.h>

#include "child.h"

static void load_runtime(void) { CHECK(dlopen(FAKE_CUDA "/libcudart.so.8.0", RTLD_LAZY | RTLD_LOCAL) != NULL); }
static void fail_with_old_number(void) { THCudaCheck(77); }
static void fail_with_new_number(void) { THCudaCheck(700); }

TEST(a_check_takes_the_text_of_the_runtime_where_that_has_one) {
  load_runtime();
  CHECK_EQUAL(run_in_child(fail_with_old_number), 255);
  CHECK_CONTAINS(captured_stderr, "cuda runtime error (77) : the old text at " __FILE__);
  CHECK_EQUAL(run_in_child(fail_with_new_number), 255);
  CHECK_CONTAINS(captured_stderr, "cuda runtime error (700) : an illegal memory access");
  start_capture();
  THCudaCheckWarn(77);
  end_capture();
  CHECK_CONTAINS(captured_stderr, "the old text");
}

TEST(device_properties_come_from_it) {
  CHECK_FAILS(THC_ERROR_STATE, "device properties come from", THCState_getCurrentDeviceProperties(NULL));
  load_runtime();
  CHECK_EQUAL(*(int *)THCState_getCurrentDeviceProperties(NULL), 80);
}
