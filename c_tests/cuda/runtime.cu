// A program that calls the CUDA runtime itself, and shares its device, streams and memory with the library.
#include <vector>

#include "child.h"
#include "gpu.cuh"

static void checkFillsAndConversions(ptrdiff_t count) {
  Block *integers = new_filled(4 * count, 20);
  multiplyAdd(THCState_getCurrentStream(THCState_getDefault()), integers->data, 4 * count, 2, 2);
  THCudaDoubleStorage *doubles = THCudaDoubleStorage_newWithSize(nullptr, count);
  THCudaDoubleStorage_fill(nullptr, doubles, 0.1);
  CHECK(THCudaDoubleStorage_get(nullptr, doubles, count - 1) == 0.1);

  THCudaHalfStorage *halves = THCudaHalfStorage_newWithSize(nullptr, count);
  THCudaByteStorage *bytes = THCudaByteStorage_newWithSize(nullptr, count);
  THCudaDoubleStorage_copyCudaInt(nullptr, doubles, integers);
  THCudaHalfStorage_copyCudaDouble(nullptr, halves, doubles);
  THCudaByteStorage_copyCudaHalf(nullptr, bytes, halves);
  THCudaIntStorage_fill(nullptr, integers, 0);
  THCudaIntStorage_copyCudaByte(nullptr, integers, bytes);
  CHECK_EQUAL(count_wrong(integers, 42), 0);

  THCudaByteStorage_free(nullptr, bytes);
  THCudaHalfStorage_free(nullptr, halves);
  THCudaDoubleStorage_free(nullptr, doubles);
  free_block(integers);
}

static void checkStridedWork(long rows, long columns) {
  std::vector<int> values(rows * columns);
  for (size_t index = 0; index < values.size(); index++) values[index] = static_cast<int>(index);
  THCudaIntTensor *matrix = THCudaIntTensor_newWithSize2d(nullptr, rows, columns);
  THCudaIntStorage_copyFromHost(nullptr, matrix->storage, 0, values.data(), rows * columns);
  THCudaIntTensor *lastColumn = THCudaIntTensor_newSelect(nullptr, matrix, 1, columns - 1);
  THCudaIntTensor_fill(nullptr, lastColumn, -1);

  THCudaIntTensor *view = THCudaIntTensor_newTranspose(nullptr, matrix, 0, 1);
  THCudaIntTensor *transposed = THCudaIntTensor_newWithSize2d(nullptr, columns, rows);
  THCudaIntTensor_copy(nullptr, transposed, view);
  THCudaIntStorage_copyToHost(nullptr, transposed->storage, 0, values.data(), rows * columns);
  for (long column = 0; column < columns; column++) {
    for (long row = 0; row < rows; row++) {
      CHECK_EQUAL(values[column * rows + row], column == columns - 1 ? -1 : row * columns + column);
    }
  }
  for (THCudaIntTensor *tensor : {matrix, lastColumn, view, transposed}) THCudaIntTensor_free(nullptr, tensor);
}

// compute-sanitizer runs this too. The sizes are odd, and on both sides of where specialised kernels take over.
TEST(own_kernels_and_ours_share_a_stream) {
  startGpu();
  THCState *state = THCState_alloc();
  THCudaInit(state);
  for (THCStream *stream : {THCStream_defaultStream(0), getStreamFromPool(false, 0)}) {
    THCState_setStream(state, stream);
    for (ptrdiff_t count : {1, 1001, 6000003}) checkFillsAndConversions(count);
    checkStridedWork(33, 65);
    checkStridedWork(1531, 1543);
  }
  THCudaShutdown(state);
  THCState_free(state);
  CHECK_CUDA(cudaDeviceSynchronize());
}

TEST(get_waits_for_the_callers_kernel) {
  startGpu();
  use_stream(getStreamFromPool(false, 0));
  Block *block = new_filled(4 * KiB, 1);
  cudaStream_t stream = THCState_getCurrentStream(THCState_getDefault());
  spin(stream, LONG_WAIT_CYCLES);
  multiplyAdd(stream, block->data, 4 * KiB, 1, 6);
  CHECK_EQUAL(THCudaIntStorage_get(nullptr, block, 1023), 7);
  free_block(block);
}

TEST(the_runtime_and_the_library_share_the_current_device) {
  require_gpu();
  int count = 0, device = -1;
  CHECK_CUDA(cudaGetDeviceCount(&count));
  CHECK_EQUAL(THCDevice_count(), count);
  for (int wanted = count - 1; wanted >= 0; wanted--) {
    // A new thread has no context, so even one device shows that each side sees the other's.
    onNewThread([&] {
      CHECK_CUDA(cudaSetDevice(wanted));
      CHECK_EQUAL(THCDevice_get(), wanted);
      CHECK_EQUAL(THCDevice_exchange(0), wanted);
    });
    onNewThread([&] {
      THCDevice_set(wanted);
      void *ours = nullptr, *theirs = nullptr;
      CHECK_CUDA(callDriver("cuCtxGetCurrent", &ours));
      CHECK_CUDA(cudaGetDevice(&device));
      CHECK_EQUAL(device, wanted);
      CHECK_CUDA(cudaSetDevice(wanted));
      CHECK_CUDA(callDriver("cuCtxGetCurrent", &theirs));
      CHECK(ours != nullptr && ours == theirs);
    });
  }
}

TEST(device_properties_are_the_runtimes) {
  require_gpu();
  cudaDeviceProp expected;
  CHECK_CUDA(cudaGetDeviceProperties(&expected, 0));
  cudaDeviceProp *properties = THCState_getCurrentDeviceProperties(THCState_getDefault());
  CHECK(properties == THCState_getDeviceProperties(THCState_getDefault(), 0));
  CHECK_REFUSED("64 is not a device", CHECK(THCState_getDeviceProperties(nullptr, 64) == nullptr));
  CHECK(strcmp(properties->name, expected.name) == 0);
  CHECK_EQUAL(properties->multiProcessorCount, expected.multiProcessorCount);
  CHECK_EQUAL(THC_nativeHalfInstructions(nullptr), expected.major * 10 + expected.minor >= 53);

  size_t freeBytes, totalBytes, runtimeTotalBytes;
  CHECK_CUDA(cudaMemGetInfo(&freeBytes, &runtimeTotalBytes));
  CHECK_CUDA(THCudaMemGetInfo(nullptr, &freeBytes, &totalBytes));
  CHECK_EQUAL(totalBytes, runtimeTotalBytes);
}

static int *newRuntimeMemory(size_t bytes) {
  int *data;
  CHECK_CUDA(cudaMalloc(&data, bytes));
  multiplyAdd(nullptr, data, bytes, 0, 5);
  return data;
}

TEST(a_pointer_from_cudaMalloc_is_freed_by_its_storage) {
  startGpu();
  check_that_work_runs();
  int *data = newRuntimeMemory(8 * MiB);
  Block *block = THCudaIntStorage_newWithData(nullptr, data, 2 * MiB);
  CHECK_EQUAL(count_wrong(block, 5), 0);
  CHECK_EQUAL(device_stats(0).allocated, 0);
  CHECK(isDeviceMemory(data));
  onNewThread([&] { free_block(block); });
  CHECK(!isDeviceMemory(data));

  data = newRuntimeMemory(8 * MiB);
  CHECK_CUDA(THCudaFree(nullptr, data));
  CHECK(!isDeviceMemory(data));
}

TEST(a_pointer_from_cudaMalloc_outlives_the_copy_of_a_resize) {
  startGpu();
  int *data = newRuntimeMemory(8 * MiB);
  CHECK_CUDA(cudaDeviceSynchronize());
  Block *block = THCudaIntStorage_newWithData(nullptr, data, 2 * MiB);
  use_stream(getStreamFromPool(false, 0));
  THC_sleep(nullptr, LONG_WAIT_CYCLES);
  THCudaIntStorage_resize(nullptr, block, 4 * MiB);
  CHECK_EQUAL(count_wrong_in(block, 8 * MiB, 5), 0);
  CHECK(!isDeviceMemory(data));
  free_block(block);
}

TEST(a_borrowed_pointer_stays_the_callers) {
  startGpu();
  int *data = newRuntimeMemory(8 * MiB);
  Block *block = THCudaIntStorage_newWithData(nullptr, data, 2 * MiB);
  THCudaIntStorage_clearFlag(nullptr, block, TH_STORAGE_FREEMEM);
  free_block(block);
  CHECK_CUDA(cudaFree(data));
}

TEST(a_failed_check_has_words_for_every_code_of_the_runtime) {
  startGpu();
  int known = 0;
  for (int code = 1; code < cudaErrorUnknown; code++) {
    if (strncmp(cudaGetErrorName(static_cast<cudaError_t>(code)), "cudaError", 9) != 0) continue;
    start_capture(), THCudaCheckWarn(static_cast<cudaError_t>(code)), end_capture();
    if (strstr(captured_stderr, "unknown error")) check_fail(__FILE__, __LINE__, "%s", captured_stderr);
    known++;
  }
  CHECK(known > 100);
}

TEST(with_eager_loading_no_first_copy_waits_for_another_stream) {
  setenv("CUDA_MODULE_LOADING", "EAGER", 1);
  startGpu();
  FAIL_IF_STUCK();
  use_new_stream();
  THCudaTensor *floats = THCudaTensor_newWithSize2d(nullptr, 2048, 2048);
  THCudaDoubleTensor *doubles = THCudaDoubleTensor_newWithSize2d(nullptr, 2048, 2048);
  THCudaByteTensor *bytes = THCudaByteTensor_newWithSize2d(nullptr, 2048, 2048);
  Gate *gate = gate_close(getStreamFromPool(false, 0));
  THCudaDoubleTensor_copyCudaFloat(nullptr, doubles, floats);
  THCudaByteTensor_copyCudaDouble(nullptr, bytes, THCudaDoubleTensor_newTranspose(nullptr, doubles, 0, 1));
  THCudaTensor_copy(nullptr, floats, THCudaTensor_newTranspose(nullptr, floats, 0, 1));
  THCStream_synchronize(nullptr);
  gate_open(gate);
}
