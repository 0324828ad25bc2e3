/* Good arguments for any export, the call, and the verdict on it. */
#include <setjmp.h>
#include <signal.h>

#include "check.h"
#include "sweep.h"

enum { ELEMENTS = 4, BUFFER_BYTES = 16 * ELEMENTS };

static long sizes[] = {ELEMENTS, 1, 1, 1}, ones[] = {1, 1, 1, 1, 0};
static char host_memory[BUFFER_BYTES] __attribute__((aligned(16)));
void *device_memory;
char current_call[256];
static jmp_buf escape;
int faults;

static void jump_out(const char *message, void *data) {
  (void)message, (void)data;
  longjmp(escape, 1);
}

static void do_nothing(void *data) { (void)data; }

void name_the_crash(int number) {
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
Argument good_argument(const Export *export, const Parameter *parameter, void **array) {
  static THByteStorage host_storage = {.data = (unsigned char *)host_memory, .size = ELEMENTS, .refcount = 1};
  static THByteTensor host_tensor = {.size = sizes, .stride = ones, .nDimension = 2, .storage = &host_storage};
  static THLongStorage size_storage = {.data = sizes, .size = 2}, stride_storage = {.data = ones, .size = 2};
  static THCMemoryStats stats = {.structSize = sizeof stats};
  static float element;
  static THCArray one_element = {&element, NULL, NULL, 0, THC_FLOAT, THC_HOST};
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
    case ARRAY: pointer = &one_element; break;
    case STATS: pointer = &stats; break;
    case PATH: pointer = "/proc/self/exe"; break;
    case ALLOCATOR: pointer = THCCachingAllocator_get(); break;
    case CALLBACK: pointer = (void *)do_nothing; break;
    case DLPACK: pointer = new_tensor(scalar_in(export->name), export->tensor_rank, true); break;
  }
  return (Argument){.pointer = pointer};
}

void judge(const Export *export, Demand demand) {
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
void *call_in_return_mode(const Export *export, const Argument *arguments) {
  THC_setErrorHandler(jump_out, NULL);
  THC_setErrorMode(THC_ERRORS_RETURN);
  THC_clearError();
  if (setjmp(escape)) return NULL;
  return export->call(export->function, arguments);
}

void prepare_sweep(void) {
  signal(SIGSEGV, name_the_crash);
  signal(SIGABRT, name_the_crash);
  setenv("THC_HOST_MEMORY", "256m", 1);
  THCudaCheck(THCudaMalloc(NULL, &device_memory, BUFFER_BYTES));
}
