/* Calls every exported function with good arguments, and then with one bad argument at a time. */
#include "sweep.h"

#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

#include "check.h"
#include "dlpack_struct.h"

enum { ELEMENTS = 4, BUFFER_BYTES = 16 * ELEMENTS };

static long sizes[] = {ELEMENTS, 1, 1, 1}, ones[] = {1, 1, 1, 1, 0};
static char host_memory[BUFFER_BYTES] __attribute__((aligned(16)));
static void *device_memory;
static char current_call[256];
static jmp_buf escape;
static int faults;

static void jump_out(const char *message, void *data) {
  (void)message, (void)data;
  longjmp(escape, 1);
}

static void do_nothing(void *data) { (void)data; }

static void name_the_crash(int number) {
  fprintf(stderr, "signal %d in %s\n", number, current_call);
  _exit(1);
}

#define TYPES(X)                                                                                          \
  X(THC_BYTE, Byte) X(THC_CHAR, Char) X(THC_SHORT, Short) X(THC_INT, Int) X(THC_LONG, Long) X(THC_FLOAT, ) \
  X(THC_HALF, Half) X(THC_DOUBLE, Double) X(THC_BOOL, Bool) X(THC_BFLOAT16, BFloat16)                     \
  X(THC_COMPLEX_FLOAT, ComplexFloat) X(THC_COMPLEX_DOUBLE, ComplexDouble)

/* With `exported`, gives the tensor's DLPack export in its place. */
static void *new_tensor(THCScalarType scalar, int rank, bool exported) {
  THLongStorage shape = {.data = sizes, .size = rank};
#define NEW_TENSOR(number, Infix)                                                 \
  if (scalar == number) {                                                         \
    void *tensor = THCuda##Infix##Tensor_new(NULL), *managed;                     \
    THC1xTensor_resize(NULL, number, tensor, &shape, NULL);                       \
    THCuda##Infix##Tensor_zero(NULL, tensor);                                     \
    if (!exported) return tensor;                                                 \
    managed = THCuda##Infix##Tensor_toDLPack(NULL, tensor);                       \
    THCuda##Infix##Tensor_free(NULL, tensor);                                     \
    return managed;                                                               \
  }
  TYPES(NEW_TENSOR)
  abort();
}

/* A function that takes the type as an argument is given Float. */
static THCScalarType scalar_in(const char *function) {
#define MATCH(number, Infix) \
  if (strstr(function, "THCuda" #Infix "Tensor_")) return number;
  TYPES(MATCH)
  return THC_FLOAT;
}

static void *new_event(void) {
  THCEvent *event = THCEvent_new(THC_EVENT_TIMING);
  THCEvent_record(event, NULL);
  THCEvent_synchronize(event);
  return event;
}

/* A handle has a spare reference, so that it can still be released after a call that frees it. */
static Argument good_argument(const Export *export, const Parameter *parameter, void **array) {
  static THByteStorage host_storage = {.data = (unsigned char *)host_memory, .size = ELEMENTS, .refcount = 1};
  static THByteTensor host_tensor = {.size = sizes, .stride = ones, .nDimension = 2, .storage = &host_storage};
  static THLongStorage size_storage = {.data = sizes, .size = 2}, stride_storage = {.data = ones, .size = 2};
  static THCMemoryStats stats = {.structSize = sizeof stats};
  THCScalarType scalar = (THCScalarType)parameter->good;
  void *pointer = NULL;
  switch (parameter->role) {
    case INTEGER: return (Argument){.integer = parameter->good};
    case OTHER: break;
    case STATE: pointer = THCState_alloc(); break;
    case STREAM: THCStream_retain(pointer = THCStream_new(cudaStreamNonBlocking)); break;
    case EVENT: THCEvent_retain(pointer = new_event()); break;
    case STORAGE:
      THCStorage_retain(NULL, pointer = THCStorage_newWithSize(NULL, scalar, ELEMENTS));
      THCudaByteStorage_fill(NULL, pointer, 0);
      break;
    case TENSOR: THCudaTensor_retain(NULL, pointer = new_tensor(scalar, export->tensor_rank, false)); break;
    case TENSOR_ARRAY: *array = new_tensor(scalar, export->tensor_rank, false), pointer = array; break;
    case HOST_STORAGE: pointer = &host_storage; break;
    case HOST_TENSOR: pointer = &host_tensor; break;
    case SIZES: pointer = &size_storage; break;
    case STRIDES: pointer = &stride_storage; break;
    case ONES: pointer = ones; break;
    case DEVICE_MEMORY: pointer = device_memory; break;
    case HOST_MEMORY: pointer = host_memory; break;
    case STATS: pointer = &stats; break;
    case PATH: pointer = "/proc/self/exe"; break;
    case ALLOCATOR: pointer = THCCachingAllocator_get(); break;
    case CALLBACK: pointer = (void *)do_nothing; break;
    case DLPACK: pointer = new_tensor(scalar_in(export->name), export->tensor_rank, true); break;
  }
  return (Argument){.pointer = pointer};
}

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

static void judge(const Export *export, Demand demand) {
  char naming[128];
  const char *fault = NULL;
  snprintf(naming, sizeof naming, "(in %s)", export->name);
  if (THC_lastError() == THC_ERROR_INTERNAL) fault = "an internal error";
  if (demand == NO_ERROR && export->succeeds && THC_lastError() != THC_OK) fault = "refused";
  if (demand >= AN_ERROR && THC_lastError() == THC_OK) fault = "accepted";
  if (demand == AN_ERROR_NAMING_THE_FUNCTION && !strstr(THC_lastErrorMessage(), naming)) fault = "not named";
  if (fault) faults++, fprintf(stderr, "%s: %s: \"%s\"\n", current_call, fault, THC_lastErrorMessage());
}

/* The callers' own checks leave through the handler in any mode. */
static void *call_in_return_mode(const Export *export, const Argument *arguments) {
  THC_setErrorHandler(jump_out, NULL);
  THC_setErrorMode(THC_ERRORS_RETURN);
  THC_clearError();
  if (setjmp(escape)) return NULL;
  return export->call(export->function, arguments);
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
  THCState_setStream(NULL, THCStream_defaultStream(0));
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
  signal(SIGSEGV, name_the_crash);
  signal(SIGABRT, name_the_crash);
  setenv("THC_HOST_MEMORY", "256m", 1);
  THCudaCheck(THCudaMalloc(NULL, &device_memory, BUFFER_BYTES));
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
