/* Calls every exported function in a forked child. */
#include <pthread.h>
#include <signal.h>

#include "child.h"
#include "sweep.h"

static bool is_swept;

/* Each of these spends much of its time under some of the library's locks. None keeps calling malloc, where a fork
 * would stop it outside them. So many handles overflow what a thread keeps to itself. */
enum { MANY = 2000 };

static void churn_tensors(void) {
  static THCudaTensor *tensors[MANY];
  for (int index = 0; index < MANY; index++) tensors[index] = THCudaTensor_new(NULL);
  for (int index = 0; index < MANY; index++) THCudaTensor_free(NULL, tensors[index]);
}

static void churn_storages_and_events(void) {
  static THCudaStorage *storages[MANY];
  static THCEvent *events[MANY];
  for (int index = 0; index < MANY; index++) storages[index] = THCudaStorage_newWithSize(NULL, index % 2);
  for (int index = 0; index < MANY; index++) events[index] = THCEvent_new(0);
  for (int index = 0; index < MANY; index++) THCudaStorage_free(NULL, storages[index]), THCEvent_free(events[index]);
}

static void ask_the_state(void) {
  THCState_getNumBlasHandles(NULL);
  THCState_getCurrentDeviceScratchSpace(NULL);
}

enum { THREADS = 3 };
static void (*chores[THREADS])(void) = {churn_tensors, churn_storages_and_events, ask_the_state};

static void *repeat(void *chore) {
  while (!__atomic_load_n(&is_swept, __ATOMIC_RELAXED)) (*(void (**)(void))chore)();
  return NULL;
}

typedef struct PreparedCall {
  Argument arguments[MAX_PARAMETERS];
  void *arrays[MAX_PARAMETERS];
} PreparedCall;

static PreparedCall *prepared;

/* Each call must return or raise. The alarm ends one that hangs, and names it. */
static void call_every_export(void) {
  signal(SIGALRM, name_the_crash);
  alarm(10);
  for (int index = 0; index < export_count; index++) {
    snprintf(current_call, sizeof current_call, "%s in a forked child", exports[index].name);
    call_in_return_mode(&exports[index], prepared[index].arguments);
    judge(&exports[index], ANYTHING);
  }
  _exit(faults != 0);
}

TEST(no_export_hangs_or_crashes_in_a_forked_child) {
  pthread_t threads[THREADS];
  prepare_sweep();
  prepared = calloc(export_count, sizeof *prepared);
  for (int index = 0; index < export_count; index++) {
    for (int position = 0; position < exports[index].count; position++) {
      const Parameter *parameter = &exports[index].parameters[position];
      const Argument good = good_argument(&exports[index], parameter, &prepared[index].arrays[position]);
      /* Or most calls would fail at the state's first use, and get no further. */
      if (parameter->role == STATE) THCudaInit(good.pointer);
      prepared[index].arguments[position] = good;
    }
  }
  for (int index = 0; index < THREADS; index++) {
    CHECK(pthread_create(&threads[index], NULL, repeat, &chores[index]) == 0);
  }
  /* A process with a GPU context is slow to fork. */
  for (int round = on_gpu() ? 10 : 100; round > 0; round--) {
    if (run_in_child(call_every_export) != 0) check_fail(__FILE__, __LINE__, "%s", captured_stderr);
  }
  __atomic_store_n(&is_swept, true, __ATOMIC_RELAXED);
  for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
}
