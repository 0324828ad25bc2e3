/* Calls every exported function with good arguments, and then with one bad argument at a time. */
#include "sweep.h"

#include "check.h"
#include "dlpack_struct.h"

static void release(Role role, void *pointer) {
  THCAnyStorage *storage = pointer;
  if (pointer == NULL) return;
  if (role == STORAGE && storage->data == device_memory) storage->flag &= ~TH_STORAGE_FREEMEM;
  if (role == STORAGE) THCStorage_free(NULL, storage);
  if (role == TENSOR) THCudaTensor_free(NULL, pointer);
  if (role == STATE) THCState_free(pointer);
  if (role == STREAM) THCStream_free(pointer);
  if (role == EVENT) THCEvent_free(pointer);
  if (role == SIZES) THLongStorage_free(pointer);
  if (role == HOST_MEMORY) THCudaHostFree(NULL, pointer);
  if (role == DLPACK) ((Managed *)pointer)->deleter(pointer);
}

/* How many references to a good argument are left after the call. */
static int references(const Export *export, Role role, void *pointer, bool passed, bool failed) {
  switch (role) {
    case TENSOR: return ((THCAnyTensor *)pointer)->refcount;
    case STORAGE: return ((THCAnyStorage *)pointer)->refcount;
    case STREAM: return ((THCStream *)pointer)->refcount;
    case EVENT: return 2 + passed * (!strcmp(export->name, "THCEvent_retain") - !strcmp(export->name, "THCEvent_free"));
    case STATE: return !passed || strcmp(export->name, "THCState_free") != 0;
    case DLPACK: return failed;
    default: return 0;
  }
}

/* `replaced` is the position of the bad argument, or -1. */
static void try_call(const Export *export, int replaced, Argument bad, Demand demand) {
  Argument good[MAX_PARAMETERS], passed[MAX_PARAMETERS];
  void *arrays[MAX_PARAMETERS] = {NULL}, *result;
  bool failed;
  CHECK(export->count <= MAX_PARAMETERS);
  snprintf(current_call, sizeof current_call, "%s with %s = %lld", export->name,
           replaced < 0 ? "bad arguments" : export->parameters[replaced].name, bad.integer);
  for (int index = 0; index < export->count; index++) {
    good[index] = good_argument(export, &export->parameters[index], &arrays[index]);
    passed[index] = index == replaced ? bad : good[index];
  }
  result = call_in_return_mode(export, passed);
  judge(export, demand);
  failed = THC_lastError() != THC_OK;

  THC_setErrorHandler(NULL, NULL);
  THC_setErrorMode(THC_ERRORS_RAISE);
  THC_clearError();
  THCDevice_set(0);
  THCCachingAllocator_setLimit(0, 0);
  THCState_setCurrentStreamIndex(NULL, 0);
  release(export->owned_result, result);
  /* Tensors go first, as they may hold a storage. */
  for (Role role = DLPACK; role > INTEGER; role--) {
    for (int index = 0; index < export->count; index++) {
      if (export->parameters[index].role != role) continue;
      release(TENSOR, arrays[index]);
      for (int left = references(export, role, good[index].pointer, index != replaced, failed); left > 0; left--) {
        release(role, good[index].pointer);
      }
    }
  }
  if (THC_lastError() != THC_OK) check_fail(__FILE__, __LINE__, "after %s: %s", current_call, THC_lastErrorMessage());
}

static void try_null(const Export *export, int position) {
  const Parameter *parameter = &export->parameters[position];
  if (parameter->role != INTEGER) try_call(export, position, (Argument){.pointer = NULL}, parameter->demand);
}

static void try_out_of_range(const Export *export, int position) {
  const Parameter *parameter = &export->parameters[position];
  const long long values[] = {parameter->lowest, parameter->lowest + 1, -2, 1000, parameter->highest / 2 + 2,
                              parameter->highest - 1, parameter->highest};
  for (size_t index = 0; index < sizeof values / sizeof *values && parameter->lowest < 0; index++) {
    if (values[index] > parameter->highest) continue;
    try_call(export, position, (Argument){.integer = values[index]}, parameter->demand);
  }
  /* Often it has a meaning. */
  if (parameter->lowest < 0) try_call(export, position, (Argument){.integer = -1}, ANYTHING);
}

static void sweep(void (*try_parameter)(const Export *export, int position)) {
  prepare_sweep();
  for (const Export *export = exports; export < exports + export_count; export++) {
    if (!try_parameter) try_call(export, -1, (Argument){.integer = 0}, NO_ERROR);
    for (int position = 0; try_parameter && position < export->count; position++) try_parameter(export, position);
  }
  CHECK_EQUAL(faults, 0);
}

/* Without this, the other two could be refused for the wrong argument. */
TEST(every_export_takes_good_arguments) { sweep(NULL); }
TEST(null_arguments_are_refused_by_name_or_have_a_meaning) { sweep(try_null); }
TEST(out_of_range_arguments_never_crash) { sweep(try_out_of_range); }
