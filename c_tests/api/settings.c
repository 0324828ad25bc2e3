/* The environment's settings. Each is read once, so each value is tried in a child. */
#include <unistd.h>

#include "child.h"
#include "ints.h"

static size_t expected;

static void try_setting(const char *name, const char *value, void (*body)(void), size_t expectation, int status) {
  expected = expectation;
  setenv(name, value, 1);
  if (run_in_child(body) != status) check_fail(__FILE__, __LINE__, "with %s=\"%s\"", name, value);
  unsetenv(name);
}

/* Reading settings is the same on both backends, and starting a GPU in each child is slow. */
static void use_host_backend(void) {
  setenv("THC_BACKEND", "host", 1);
  unsetenv("THC_ALLOCATOR");
}

static void check_devices(void) { CHECK(strcmp(THC_backend(), "host") == 0 && THCDevice_count() == (int)expected); }

static void check_memory(void) {
  size_t free_bytes, total_bytes;
  THCudaCheck(THCudaMemGetInfo(NULL, &free_bytes, &total_bytes));
  CHECK_EQUAL(total_bytes, expected);
}

static void check_limit(void) {
  void *pointer;
  CHECK_EQUAL(THCudaMalloc(NULL, &pointer, expected + 4 * MiB), cudaErrorMemoryAllocation);
  CHECK_EQUAL(THCudaMalloc(NULL, &pointer, expected - 4 * MiB), cudaSuccess);
}

static void check_caching(void) {
  THCudaIntStorage_free(NULL, new_ints(1000, 1));
  CHECK_EQUAL(device_stats(0).reserved > 0, expected);
}

static void start(void) { THCudaInit(NULL); }

TEST(values_are_read_as_people_type_them) {
  try_setting("THC_BACKEND", "HOST", check_devices, 1, 0);
  CHECK(*captured_stderr == '\0');
  use_host_backend();
  try_setting("THC_HOST_DEVICES", " 3 ", check_devices, 3, 0);
  try_setting("THC_HOST_DEVICES", "", check_devices, 1, 0);
  try_setting("THC_HOST_MEMORY", "2GiB", check_memory, 2 * GiB, 0);
  try_setting("THC_HOST_MEMORY", "1.5 gb", check_memory, 1536 * MiB, 0);
  try_setting("THC_HOST_MEMORY", "512m", check_memory, 512 * MiB, 0);
  try_setting("THC_HOST_MEMORY", "67108864", check_memory, 64 * MiB, 0);
  try_setting("THC_ALLOCATOR", "", check_caching, true, 0);
  try_setting("THC_ALLOCATOR", "Expandable", check_caching, true, 0);
  try_setting("THC_ALLOCATOR", "DRIVER", check_caching, false, 0);
  try_setting("THC_CACHING_ALLOCATOR", "0", check_caching, false, 0);
  try_setting("THC_CACHING_ALLOCATOR", "1", check_caching, true, 0);
  setenv("THC_HOST_MEMORY", "200m", 1);
  try_setting("THC_MEMORY_LIMIT", "80%", check_limit, 160 * MiB, 0);
  try_setting("THC_MEMORY_LIMIT", "64 MB", check_limit, 64 * MiB, 0);
}

static void check_quiet_failure(void) {
  CHECK(THCDevice_count() == 0 && THCDevice_tryGet() == -1);
  THCDevice_restore(0), THCudaShutdown(NULL);
  for (int round = 0; round < 2; round++) CHECK_REFUSED("THC_ALLOCATOR", THCudaStorage_newWithSize(NULL, 1));
}

TEST(a_bad_value_names_the_variable_and_what_it_accepts) {
  static const char *const bad[][3] = {
      {"THC_BACKEND", "gpu%s%n", "host"},     {"THC_HOST_DEVICES", "0", "number"},
      {"THC_HOST_DEVICES", "two", "number"},  {"THC_HOST_MEMORY", "-1g", "2GiB"},
      {"THC_ALLOCATOR", "fast", "caching"},   {"THC_MEMORY_LIMIT", "150%", "80%"},
      {"THC_MEMORY_LIMIT", "2 gigs", "2GiB"}, {"THC_DEBUG", "maybe", "off"},
      {"THC_TRACE", "/dev/null/trace", ""},
  };
  for (size_t index = 0; index < sizeof bad / sizeof *bad; index++) {
    use_host_backend();
    try_setting(bad[index][0], bad[index][1], start, 0, 255);
    for (int part = 0; part < 3; part++) CHECK_CONTAINS(captured_stderr, bad[index][part]);
  }
  try_setting("THC_ALLOCATOR", "fast", check_quiet_failure, 0, 0);
}

static void report_backend(void) {
  THCudaInit(NULL), THCudaInit(NULL);
  exit(on_gpu() ? 10 : 11);
}

TEST(the_host_backend_is_a_fallback_that_says_so_once) {
  setenv("THC_BACKEND", "Auto", 1);
  if (run_in_child(report_backend) == 10) {
    CHECK(*captured_stderr == '\0');
    try_setting("THC_BACKEND", "cuda", report_backend, 0, 10);
  } else {
    CHECK(strstr(captured_stderr, "host backend") && captured_one_line());
    try_setting("THC_BACKEND", "cuda", start, 0, 255);
    CHECK_CONTAINS(captured_stderr, "libcuda");
  }
}

static void start_with_cuda_headers(void) { THC_noteCode(true), THCudaInit(NULL); }
static void load_code_with_cuda_headers(void) { THCudaInit(NULL), THC_noteCode(true); }

TEST(a_program_that_may_have_kernels_never_falls_back) {
  if (has_driver()) skip("needs a machine with no driver");
  for (int late = 0; late < 2; late++) {
    void (*program)(void) = late ? load_code_with_cuda_headers : start_with_cuda_headers;
    try_setting("THC_BACKEND", "auto", program, 0, 255);
    CHECK_CONTAINS(captured_stderr, "may have CUDA kernels");
    try_setting("THC_BACKEND", "host", program, 0, 0);
  }
}

static void allocate_and_exit(void) { THCudaByteStorage_free(NULL, THCudaByteStorage_newWithSize(NULL, 123456)); }

TEST(a_trace_is_complete_at_exit) {
  char path[] = "/tmp/thc trace %s XXXXXX", text[4096] = "";
  int file = mkstemp(path);
  try_setting("THC_TRACE", path, allocate_and_exit, 0, 0);
  CHECK(read(file, text, sizeof text - 1) > 0 && close(file) == 0 && unlink(path) == 0);
  CHECK_CONTAINS(text, "123456");
}
