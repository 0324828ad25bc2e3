/* A driver that is missing or broken gives a plain message: never a crash, and never a silent fallback. */
#include "blocks.h"
#include "child.h"
#include "ulimit.h"

/* What a program meets, in the order of most programs. With no handler, the last call ends it. */
static void start_up(void) {
  if (getenv("TEST_LITTLE_ADDRESS_SPACE")) leave_address_space(64 * MiB);
  if (getenv("TEST_NO_DESCRIPTORS")) set_limit(RLIMIT_NOFILE, 0);
  CHECK_EQUAL(THCDevice_count(), 0);
  CHECK_EQUAL(THCDevice_tryGet(), -1);
  CHECK_FAILS(THC_ERROR_DRIVER, "cuda runtime error (", CHECK(new_block(4) == NULL));
  CHECK_FAILS(THC_ERROR_DRIVER, "cuda runtime error (", CHECK(getStreamFromPool(false, 0) == NULL));
  void *pointer;
  CHECK(THCudaMalloc(NULL, &pointer, 4) != cudaSuccess);
  THCState *state = THCState_alloc();
  THCudaShutdown(state);
  THCudaInit(state);
}

__attribute__((constructor)) static void register_roles(void) {
  check_register("start_up", start_up);
  check_register("work", check_that_work_runs);
}

static const char *role;

/* The loader reads its search path when a program starts. */
static void start_afresh(void) {
  execl("/proc/self/exe", "drivers", role, (char *)NULL);
  CHECK(!"exec failed");
}

static int run_as(const char *name, const char *backend) {
  role = name;
  setenv("THC_BACKEND", backend, 1);
  return run_in_child(start_afresh);
}

static void check_refusal(const char *backend, const char *code, const char *reason) {
  CHECK_EQUAL(run_as("start_up", backend), 255);
  CHECK_CONTAINS(captured_stderr, code);
  CHECK_CONTAINS(captured_stderr, reason);
  CHECK(captured_one_line());
}

static void check_host_backend_is_unaffected(void) {
  CHECK(run_as("work", "host") == 0 && *captured_stderr == '\0');
}

static void check_driver(const char *folder, const char *code, const char *reason) {
  char path[4096];
  const char *rest = getenv("LD_LIBRARY_PATH");
  snprintf(path, sizeof path, "%s/%s%s%s", DRIVERS, folder, rest ? ":" : "", rest ? rest : "");
  setenv("LD_LIBRARY_PATH", path, 1);
  check_refusal("cuda", code, reason);
  check_refusal("auto", code, reason);
  check_host_backend_is_unaffected();
}

TEST(the_toolkits_stub_is_named) { check_driver("stub", "(34)", "stub"); }

TEST(a_driver_with_no_device_says_so) { check_driver("no_device", "(100)", "no CUDA-capable device"); }

TEST(an_unknown_failure_keeps_its_number) { check_driver("unknown_error", "(12345)", "driver did not start"); }

TEST(a_missing_symbol_is_named) { check_driver("old", "(35)", "has no cu"); }

TEST(a_library_that_is_no_driver_is_refused) { check_driver("no_init", "(35)", "cuInit"); }

TEST(an_empty_file_is_named) { check_driver("empty_file", "(35)", "empty_file/libcuda.so.1"); }

TEST(a_text_file_is_named) { check_driver("text_file", "(35)", "text_file/libcuda.so.1"); }

TEST(a_driver_that_does_not_fit_in_memory_is_an_error) {
  setenv("TEST_LITTLE_ADDRESS_SPACE", "1", 1);
  check_driver("large", "(35)", "cannot be loaded");
}

TEST(a_driver_that_cannot_be_opened_is_an_error) {
  setenv("TEST_NO_DESCRIPTORS", "1", 1);
  check_driver("old", "(35)", "Too many open files");
}

static void require_no_driver(void) {
  if (has_driver()) skip("needs a machine without a CUDA driver");
}

TEST(asking_for_cuda_without_a_driver_is_an_error) {
  require_no_driver();
  check_refusal("cuda", "(35)", "libcuda.so.1");
}

TEST(auto_says_once_that_it_takes_the_host_backend) {
  require_no_driver();
  const char *spellings[] = {"auto", ""};
  for (int index = 0; index < 2; index++) {
    CHECK_EQUAL(run_as("work", spellings[index]), 0);
    CHECK_CONTAINS(captured_stderr, "host backend");
    CHECK(captured_one_line());
  }
  check_host_backend_is_unaffected();
}

TEST(hiding_every_gpu_is_an_error_and_no_fallback) {
  if (!has_driver()) skip("needs a CUDA driver");
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  check_refusal("auto", "(100)", "CUDA_VISIBLE_DEVICES");
}
