/* A forked child has none of its parent's threads, and cannot use its driver. */
#include <pthread.h>

#include "child.h"
#include "objects.h"

static Objects inherited;

#define CHECK_NAMES_FORK(...)                      \
  do {                                             \
    CHECK_FAILS(THC_ERROR_STATE, "", __VA_ARGS__); \
    CHECK_CONTAINS(THC_lastErrorMessage(), "fork"); \
  } while (0)

static void free_inherited(void) { free_objects(&inherited); }

static void try_everything(void) {
  int value = 0;
  void *pointer = NULL;
  CHECK_NAMES_FORK(new_block(4 * KiB));
  CHECK_NAMES_FORK(THCudaIntStorage_get(NULL, inherited.little, 0));
  CHECK_NAMES_FORK(THCudaIntStorage_fill(NULL, inherited.little, 2));
  CHECK_NAMES_FORK(THCudaIntStorage_copyFromHost(NULL, inherited.little, 0, &value, 1));
  CHECK_NAMES_FORK(THCudaIntStorage_resize(NULL, inherited.large, 1));
  CHECK_NAMES_FORK(THCudaIntStorage_recordStream(NULL, inherited.large, inherited.stream));
  CHECK_NAMES_FORK(THCudaTensor_fill(NULL, inherited.tensor, 2));
  CHECK_NAMES_FORK(new_stream());
  CHECK_NAMES_FORK(getStreamFromPool(false, 0));
  CHECK_NAMES_FORK(THCStream_synchronize(inherited.stream));
  CHECK_NAMES_FORK(THCStream_synchronize(THCStream_defaultStream(0)));
  CHECK_NAMES_FORK(THCStream_query(inherited.stream));
  CHECK_NAMES_FORK(THCEvent_record(inherited.event, inherited.stream));
  CHECK_NAMES_FORK(THCEvent_synchronize(inherited.event));
  CHECK_NAMES_FORK(THCDevice_set(0));
  CHECK_NAMES_FORK(THCDevice_synchronize(0));
  CHECK_NAMES_FORK(THC_sleep(NULL, 1));
  CHECK_NAMES_FORK(THCState_getDeviceScratchSpace(inherited.state, 0, 0));
  CHECK_NAMES_FORK(THCudaHostAlloc(NULL, 4));
  CHECK_NAMES_FORK(THCCachingHostAllocator.malloc(NULL, 100));
  CHECK_NAMES_FORK(THCCachingAllocator_emptyCache());
  CHECK_NAMES_FORK(THCCachingHostAllocator_emptyCache());
  CHECK_NAMES_FORK(device_stats(0));
  CHECK_NAMES_FORK(pinned_stats());
  CHECK(THCudaMalloc(NULL, &pointer, 4) != cudaSuccess && pointer == NULL);
  CHECK_EQUAL(THCDevice_count(), 0);
  CHECK_EQUAL(THCDevice_tryGet(), -1);
  THCDevice_restore(0);
  free_inherited();
}

TEST(the_child_can_free_and_the_parent_loses_nothing) {
  inherited = make_objects();
  check_quiet_exit(free_inherited);
  CHECK_EQUAL(count_wrong(inherited.little, 1), 0);
  check_that_work_runs();
  free_inherited();
}

TEST(every_other_call_of_the_child_names_fork) {
  inherited = make_objects();
  check_quiet_exit(try_everything);
}

static void allocate(void) { new_block(4); }

TEST(with_no_handler_the_child_ends_with_the_message) {
  check_that_work_runs();
  CHECK_EQUAL(run_in_child(allocate), 255);
  CHECK_CONTAINS(captured_stderr, "fork");
}

TEST(the_child_does_not_wait_for_its_parents_work) {
  inherited = make_objects();
  use_stream(inherited.stream);
  Gate *gate = gate_close(inherited.stream);
  check_quiet_exit(try_everything);
  gate_open(gate);
  THCStream_synchronize(inherited.stream);
}

TEST(a_fork_before_the_first_use_leaves_both_sides_working) {
  /* None of this starts a driver. */
  CHECK(THC_version() != NULL);
  THC_setErrorHandler(NULL, NULL);
  THCState_free(THCState_alloc());
  check_quiet_exit(check_that_work_runs);
  check_that_work_runs();
}

static int stop;

/* Takes as many of the library's locks as it can, as often as it can. */
static void *keep_busy(void *unused) {
  /* Once the driver of an exiting process has shut down, calls may fail. */
  THC_setErrorMode(THC_ERRORS_RETURN);
  for (unsigned turn = 0; !__atomic_load_n(&stop, __ATOMIC_RELAXED); turn++) {
    THCStream *stream = new_stream();
    THCEvent *event = THCEvent_new(0);
    THCudaTensor *tensors[80];
    for (int index = 0; index < 80; index++) tensors[index] = THCudaTensor_newWithSize1d(NULL, 1 + index * 9000);
    for (int index = 0; index < 80; index++) THCudaTensor_free(NULL, tensors[index]);
    THCEvent_record(event, stream);
    THCCachingHostAllocator.free(NULL, THCCachingHostAllocator.malloc(NULL, 100));
    THCEvent_free(event);
    THCStream_free(stream);
    if (turn % 16 == 0) THCCachingAllocator_emptyCache();
  }
  return unused;
}

enum { THREADS = 3, MANY = 500 };
static pthread_t threads[THREADS];
static THCudaTensor *many[MANY];

static void start_busy_threads(void) {
  for (int index = 0; index < THREADS; index++) CHECK(pthread_create(&threads[index], NULL, keep_busy, NULL) == 0);
}

/* So many handles that they overflow whatever a thread keeps to itself. */
static void free_many_and_try_everything(void) {
  for (int index = 0; index < MANY; index++) THCudaTensor_free(NULL, many[index]);
  try_everything();
}

TEST(the_child_needs_no_lock_that_a_busy_thread_held) {
  inherited = make_objects();
  for (int index = 0; index < MANY; index++) many[index] = THCudaTensor_newWithSize1d(NULL, 1);
  start_busy_threads();
  /* A process with a GPU context is slow to fork. */
  for (int round = on_gpu() ? 10 : 100; round > 0; round--) check_quiet_exit(free_many_and_try_everything);
  __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
  for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
}

static void exit_beside_busy_threads(void) {
  atexit(free_inherited);
  inherited = make_objects();
  start_busy_threads();
  usleep(20000);
}

TEST(a_process_can_exit_while_its_threads_are_busy) {
  for (int round = has_driver() ? 2 : 20; round > 0; round--) check_quiet_exit(exit_beside_busy_threads);
}
