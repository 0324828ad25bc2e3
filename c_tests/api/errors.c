/* Where an error goes, and what is left afterwards. */
#include <setjmp.h>

#include "child.h"
#include "ints.h"

static const char OUT_OF_BOUNDS[] = "index out of bounds: 64 is not in [0, 64)";
static jmp_buf escape;
static THCudaIntStorage *storage;

static struct {
  int calls, argument;
  char message[8192];
  const char *handler;
} last;

/* Each handler's data is its name. */
static void note_argument(int argument, const char *message, void *name) {
  last.calls++, last.argument = argument, last.handler = name;
  snprintf(last.message, sizeof last.message, "%s", message);
}

static void note(const char *message, void *name) { note_argument(-1, message, name); }
static void note_and_jump(const char *message, void *name) { note(message, name), longjmp(escape, 1); }

static void exit_with_7(const char *message, void *data) {
  (void)message, (void)data;
  THCudaIntStorage_free(NULL, storage);
  exit(7);
}

static void read_past_the_end(void) {
  if (storage == NULL) storage = new_ints(64, 5);
  CHECK_EQUAL(THCudaIntStorage_get(NULL, storage, 64), 0);
}

#define CHECK_JUMPS(start, ...)                                  \
  do {                                                           \
    if (!setjmp(escape)) __VA_ARGS__, CHECK(!"returned");        \
    CHECK(strncmp(last.message, start, strlen(start)) == 0);     \
  } while (0)

static void fail_in_many_places(THCudaIntTensor *tensor, THCEvent *event) {
  CHECK_JUMPS(OUT_OF_BOUNDS, read_past_the_end());
  CHECK_JUMPS("cuda runtime error (2)", THCudaIntStorage_resize(NULL, storage, (ptrdiff_t)1 << 50));
  CHECK_JUMPS("cuda runtime error (2)", THCudaIntTensor_newWithStorage1d(NULL, storage, 0, 1L << 50, 1));
  CHECK_JUMPS("out of range", THCudaIntTensor_newNarrow(NULL, tensor, 0, 60, 5));
  CHECK_JUMPS("cannot read", THCudaIntStorage_newWithMapping(NULL, "/dev/null/missing", 0, 0));
  CHECK_JUMPS("9 is not a valid stream", THCState_setCurrentStreamIndex(NULL, 9));
  CHECK_JUMPS("the start event", THCEvent_elapsedTime(event, event));
  CHECK_JUMPS("invalid argument", THCudaIntTensor_checkGPU(NULL, 1, event));
}

static void use_the_library(void) { THCudaIntStorage_free(NULL, new_ints(MiB, 1)); }

TEST(a_handler_that_longjmps_leaves_nothing_held) {
  THCudaIntTensor *tensor = THCudaIntTensor_newWithStorage1d(NULL, storage = new_ints(64, 5), 0, 64, 1);
  THCEvent *event = THCEvent_new(0);
  THC_setErrorHandler(note_and_jump, "jump");
  for (int round = 0; round < 20; round++) fail_in_many_places(tensor, event);
  run_in_thread(use_the_library);
  CHECK(last.calls == 160 && storage->refcount == 2 && THCudaIntStorage_get(NULL, storage, 63) == 5);
  THCudaIntTensor_free(NULL, tensor), THCudaIntStorage_free(NULL, storage), THCEvent_free(event);
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

static const char *is_not(const void *handle, const char *kind) {
  static char message[96];
  snprintf(message, sizeof message, "invalid argument: %p is not %s", handle, kind);
  return message;
}

/* Under valgrind, this also shows that the check reads only what the other object has set. */
TEST(a_handle_of_another_kind_is_refused) {
  enum { STREAM, EVENT, STORAGE, TENSOR, KINDS };
  void *handles[KINDS] = {THCStream_new(0), THCEvent_new(0), new_ints(4, 1), THCudaIntTensor_new(NULL)};
  for (int kind = 0; kind < KINDS; kind++) {
    void *handle = handles[kind];
    if (kind != STREAM) CHECK_REFUSED(is_not(handle, "a stream"), THCStream_free(handle));
    if (kind != EVENT) CHECK_REFUSED(is_not(handle, "an event"), THCEvent_free(handle));
    if (kind != STORAGE) CHECK_REFUSED(is_not(handle, "a storage"), THCudaIntStorage_free(NULL, handle));
    if (kind != TENSOR) CHECK_REFUSED(is_not(handle, "a tensor"), THCudaIntTensor_free(NULL, handle));
  }
  THCStream_free(handles[STREAM]), THCEvent_free(handles[EVENT]);
  THCudaIntStorage_free(NULL, handles[STORAGE]), THCudaIntTensor_free(NULL, handles[TENSOR]);
}

static void start_without_an_error(void) { CHECK(THC_lastError() == THC_OK && *THC_lastErrorMessage() == '\0'); }

TEST(after_a_handler_returns_the_threads_last_error_stays_until_cleared) {
  THC_setErrorHandler(note, "plain");
  read_past_the_end();
  CHECK(last.calls == 1 && strcmp(last.message, OUT_OF_BOUNDS) == 0);
  use_the_library();
  run_in_thread(start_without_an_error);
  CHECK(THC_lastError() == THC_ERROR_ARGUMENT && strcmp(THC_lastErrorMessage(), OUT_OF_BOUNDS) == 0);
  THC_clearError();
  start_without_an_error();
}

static void fail_again(const char *message, void *name) {
  if (last.calls++ == 0) THCudaIntStorage_newWithSize(NULL, -1), use_the_library();
  note(message, name);
}

TEST(a_handler_may_call_the_library_and_keeps_its_message) {
  THC_setErrorHandler(fail_again, "again");
  read_past_the_end();
  CHECK(last.calls == 4 && strcmp(last.message, OUT_OF_BOUNDS) == 0);
}

static void fail_with_an_exiting_handler(void) { THC_setErrorHandler(exit_with_7, NULL), read_past_the_end(); }

TEST(a_handler_may_exit_and_without_one_the_status_is_255) {
  CHECK_EQUAL(run_in_child(fail_with_an_exiting_handler), 7);
  CHECK(strstr(captured_stderr, OUT_OF_BOUNDS) == NULL);
  CHECK_EQUAL(run_in_child(read_past_the_end), 255);
  CHECK_CONTAINS(captured_stderr, OUT_OF_BOUNDS);
}

static void check_goes_to(const char *handler, int argument) {
  last.calls = 0;
  read_past_the_end();
  CHECK(last.calls == 1 && strcmp(last.handler, handler) == 0 && last.argument == argument);
}

static void fail_on_another_thread(void) { check_goes_to("default argument", 2); }

TEST(a_threads_handlers_come_before_the_default_ones) {
  THC_setDefaultErrorHandler(note, "default"), check_goes_to("default", -1);
  THC_setDefaultArgErrorHandler(note_argument, "default argument"), check_goes_to("default argument", 2);
  THC_setErrorHandler(note, "own"), check_goes_to("own", -1);
  THC_setArgErrorHandler(note_argument, "own argument"), check_goes_to("own argument", 2);
  THCudaIntStorage_resize(NULL, storage, (ptrdiff_t)1 << 50);
  CHECK(strcmp(last.handler, "own") == 0);
  run_in_thread(fail_on_another_thread);
  THC_setErrorHandler(NULL, NULL), THC_setArgErrorHandler(NULL, NULL), check_goes_to("default argument", 2);
}

TEST(return_mode_calls_no_handler_and_is_one_threads) {
  THC_setDefaultArgErrorHandler(note_argument, "default argument");
  CHECK(THC_setErrorMode(THC_ERRORS_RETURN) == THC_ERRORS_RAISE);
  read_past_the_end();
  CHECK(THCudaStorage_newWithSize(NULL, -1) == NULL && THC_lastError() == THC_ERROR_ARGUMENT && last.calls == 0);
  run_in_thread(fail_on_another_thread);
  CHECK(THC_setErrorMode(THC_ERRORS_RAISE) == THC_ERRORS_RETURN);
  check_goes_to("default argument", 2);
}

TEST(functions_with_a_status_do_not_raise) {
  void *pointer;
  THC_setErrorHandler(note, "plain");
  CHECK_EQUAL(THCudaMalloc(NULL, &pointer, (size_t)1 << 50), cudaErrorMemoryAllocation);
  CHECK_EQUAL(THCudaMalloc(NULL, &pointer, SIZE_MAX), cudaErrorMemoryAllocation);
  CHECK_EQUAL(THCudaMalloc(NULL, NULL, 8), cudaErrorInvalidValue);
  CHECK(THCudaMalloc(NULL, &pointer, 0) == cudaSuccess && pointer == NULL);
  CHECK(THCudaMemGetInfo(NULL, NULL, NULL) != cudaSuccess && last.calls == 0);
}

static int own_check;

static void fail_own_check(void) {
  if (own_check == 0) THError("own %s", "error");
  if (own_check == 1) THArgCheck(own_check < 0, 3, "own %d", 1);
  if (own_check == 2) THAssert(own_check < 0);
  if (own_check == 3) THCudaCheck(cudaErrorMemoryAllocation);
}

static void fail_own_check_in_return_mode(void) { THC_setErrorMode(THC_ERRORS_RETURN), fail_own_check(); }
static void fail_own_check_with_a_returning_handler(void) { THC_setErrorHandler(note, "plain"), fail_own_check(); }

TEST(the_callers_own_checks_never_return) {
  static const char *const starts[] = {"own error", "own 1", "Assertion", "cuda runtime error (2) : out of memory"};
  for (own_check = 0; own_check < 4; own_check++) {
    CHECK_EQUAL(run_in_child(fail_own_check), 255);
    CHECK_EQUAL(run_in_child(fail_own_check_with_a_returning_handler), 255);
    CHECK_EQUAL(run_in_child(fail_own_check_in_return_mode), 255);
    CHECK_CONTAINS(captured_stderr, starts[own_check]);
    CHECK_CONTAINS(captured_stderr, "errors.c:");
  }
  THSetErrorHandler(note_and_jump, "jump");
  for (own_check = 0; own_check < 4; own_check++) CHECK_JUMPS(starts[own_check], fail_own_check());
  THCudaCheck(cudaSuccess);
}

static const char FORMAT[] = "/dev/null/%s%s%n%999d{}";

static void read_a_file_named_like_a_format(void) { THCudaStorage_newWithMapping(NULL, FORMAT, 0, 0); }

TEST(a_callers_text_is_never_a_format) {
  CHECK_EQUAL(run_in_child(read_a_file_named_like_a_format), 255);
  CHECK_CONTAINS(captured_stderr, FORMAT);
  THC_setErrorHandler(note_and_jump, "jump");
  CHECK_JUMPS(FORMAT, THError("%s", FORMAT));
  CHECK_JUMPS("cuda runtime error (1)", __THCudaCheck(cudaErrorInvalidValue, FORMAT, 1));
  CHECK_CONTAINS(last.message, FORMAT);
  start_capture(), __THCudaCheckWarn(cudaErrorInvalidValue, FORMAT, 1), end_capture();
  CHECK_CONTAINS(captured_stderr, FORMAT);
}

TEST(a_very_long_message_is_cut_and_still_ends) {
  static char path[100000];
  memset(path, 'x', sizeof path - 1);
  CHECK_FAILS(THC_ERROR_IO, "cannot read xxx", THCudaStorage_newWithMapping(NULL, path, 0, 0));
  CHECK(strlen(THC_lastErrorMessage()) < sizeof path + 200);
}

TEST(a_failed_check_names_codes_that_only_the_runtime_has) {
  THC_setErrorHandler(note_and_jump, "jump");
  CHECK_JUMPS("cuda runtime error (9) : invalid configuration argument at a.cu:7", __THCudaCheck(9, "a.cu", 7));
  CHECK_JUMPS("cuda runtime error (98) : invalid device function at a.cu:7", __THCudaCheck(98, "a.cu", 7));
}

TEST(bad_stream_flags_are_reported_by_their_position) {
  THC_setArgErrorHandler(note_argument, "argument");
  CHECK(THCStream_new(7) == NULL && last.argument == 1);
  CHECK(THCStream_newOnDevice(0, 7, 0) == NULL && last.argument == 2);
}
