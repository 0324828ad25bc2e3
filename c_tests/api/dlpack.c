/* Tensors to and from DLPack: no copy, and the right lifetime in both directions. */
#include "child.h"
#include "dlpack_struct.h"
#include "ints.h"
#include "streams.h"
#include "types.h"

static int device_type(void) { return on_gpu() ? DL_CUDA : DL_CPU; }

TEST(every_type_goes_out_and_comes_back_without_a_copy) {
  static const int codes[TYPE_COUNT] = {DL_UINT,  DL_INT,   DL_INT,  DL_INT,    DL_INT,     DL_FLOAT,
                                        DL_FLOAT, DL_FLOAT, DL_BOOL, DL_BFLOAT, DL_COMPLEX, DL_COMPLEX};
  for (int position = 0; position < TYPE_COUNT; position++) {
    const Type *type = types[position];
    THCAnyTensor *tensor = type->new_tensor(NULL, 3, 2, (long[]){4, 5}, (long[]){1, 6}), *back;
    char *first = (char *)tensor->storage->data + 3 * type->bytes;
    Managed *managed = type->to_dlpack(NULL, tensor);
    THCudaTensor_free(NULL, (void *)tensor);
    CHECK(managed->major == 1 && managed->device_type == device_type() && managed->device == 0);
    CHECK(managed->code == codes[position] && managed->bits == 8 * type->bytes && managed->lanes == 1);
    CHECK(managed->rank == 2 && managed->shape[1] == 5 && managed->strides[1] == 6 && !(managed->flags & DL_READ_ONLY));
    CHECK((char *)managed->data + managed->byte_offset == first);
    CHECK_REFUSED("", types[(position + 1) % TYPE_COUNT]->from_dlpack(NULL, managed));
    back = type->from_dlpack(NULL, managed);
    CHECK((char *)back->storage->data + (size_t)back->storageOffset * type->bytes == first);
    CHECK(back->size[0] == 4 && back->stride[1] == 6 && device_stats(0).allocated > 0);
    THCudaTensor_free(NULL, (void *)back);
    CHECK_EQUAL(device_stats(0).allocated, 0);
  }
}

static Managed *exported;

static void delete_the_export(void) { exported->deleter(exported); }

TEST(an_export_names_its_gpu_or_the_one_cpu) {
  THCudaTensor *tensor;
  Managed *managed;
  require_two_devices();
  THCDevice_set(1);
  tensor = THCudaTensor_newWithSize1d(NULL, 4);
  managed = THCudaTensor_toDLPack(NULL, tensor);
  THCudaTensor_free(NULL, tensor);
  CHECK_EQUAL(managed->device, on_gpu() ? 1 : 0);
  tensor = THCudaTensor_fromDLPack(NULL, managed);
  CHECK_EQUAL(THCudaTensor_getDevice(NULL, tensor), 1);
  THCudaTensor_free(NULL, tensor);
}

TEST(an_export_keeps_its_shape_and_holds_the_storage_in_place) {
  THCudaTensor *tensor = THCudaTensor_newWithSize2d(NULL, 2, 3);
  exported = THCudaTensor_toDLPack(NULL, tensor);
  THCudaTensor_resize1d(NULL, tensor, 5);
  CHECK(exported->rank == 2 && exported->shape[0] == 2);
  CHECK_FAILS(THC_ERROR_STATE, "Trying to resize", THCudaTensor_resize1d(NULL, tensor, 7));
  run_in_thread(delete_the_export);
  THCudaTensor_resize1d(NULL, tensor, 7), THCudaTensor_resize1d(NULL, tensor, 0);
  exported = THCudaTensor_toDLPack(NULL, tensor);
  CHECK(exported->rank == 1 && exported->shape[0] == 0);
  delete_the_export(), THCudaTensor_free(NULL, tensor);
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

static int deletions;
static bool idle_at_deletion;

static void count_deletion(Managed *managed) {
  (void)managed;
  deletions++, idle_at_deletion = THCStream_query(NULL);
}

static Managed lend(THCudaIntStorage *memory) {
  static int64_t shape[] = {2, 3};
  return (Managed){.major = 1, .minor = 9, .deleter = count_deletion, .data = memory->data, .byte_offset = 8,
                   .device_type = device_type(), .rank = 2, .code = DL_INT, .bits = 32, .lanes = 1, .shape = shape};
}

TEST(an_import_is_given_back_once_after_its_last_view_and_its_work) {
  THCudaIntStorage *memory = new_ints(9, 1);
  Managed managed = lend(memory);
  THCudaIntTensor *tensor = THCudaIntTensor_fromDLPack(NULL, &managed);
  THCudaIntTensor *row = THCudaIntTensor_newSelect(NULL, tensor, 0, 1);
  CHECK_FAILS(THC_ERROR_STATE, "Trying to resize", THCudaIntTensor_resize1d(NULL, tensor, 7));
  THCudaIntTensor_free(NULL, tensor);
  CHECK_EQUAL(deletions, 0);
  gate_open_after(gate_close(use_new_stream()), HOLD_MILLISECONDS);
  THCudaIntTensor_fill(NULL, row, 2);
  THCudaIntTensor_free(NULL, row);
  CHECK(deletions == 1 && idle_at_deletion);
  for (int index = 0; index < 9; index++) {
    CHECK_EQUAL(THCudaIntStorage_get(NULL, memory, index), index >= 5 && index < 8 ? 2 : 1);
  }
  THCudaIntStorage_free(NULL, memory);
}

TEST(a_long_chain_of_imports_is_given_back_whole) {
  THCudaTensor *tensor = THCudaTensor_newWithSize1d(NULL, 4);
  for (int trip = 0; trip < 50000; trip++) {
    Managed *managed = THCudaTensor_toDLPack(NULL, tensor);
    THCudaTensor_free(NULL, tensor);
    tensor = THCudaTensor_fromDLPack(NULL, managed);
  }
  /* The last address of all belongs to no import. */
  THCCachingAllocator_recordStream((void *)-1, getStreamFromPool(false, 0));
  THCudaTensor_free(NULL, tensor);
  CHECK_EQUAL(device_stats(0).allocated, 0);
}

TEST(scalars_empty_tensors_and_no_deleter_are_taken) {
  THCudaIntStorage *memory = new_ints(9, 4);
  Managed scalar = lend(memory), empty = lend(memory);
  THCudaIntTensor *one, *none;
  scalar.rank = 0, scalar.shape = NULL, scalar.deleter = NULL;
  empty.shape = (int64_t[]){2, 0}, empty.data = NULL, empty.byte_offset = 0;
  one = THCudaIntTensor_fromDLPack(NULL, &scalar), none = THCudaIntTensor_fromDLPack(NULL, &empty);
  CHECK(THCudaIntTensor_get1d(NULL, one, 0) == 4 && THCudaIntTensor_nElement(NULL, none) == 0);
  THCudaIntTensor_free(NULL, one), THCudaIntTensor_free(NULL, none), THCudaIntStorage_free(NULL, memory);
  CHECK_EQUAL(deletions, 1);
}

#define CHECK_NOT_TAKEN(cause, ...)                                                  \
  do {                                                                               \
    Managed managed = lend(memory);                                                  \
    managed.__VA_ARGS__;                                                             \
    CHECK_REFUSED("", CHECK(THCudaIntTensor_fromDLPack(NULL, &managed) == NULL));    \
    CHECK_CONTAINS(THC_lastErrorMessage(), cause);                                   \
  } while (0)

TEST(a_refused_import_stays_the_callers) {
  THCudaIntStorage *memory = new_ints(9, 1);
  CHECK_NOT_TAKEN("version", major = 2);
  CHECK_NOT_TAKEN("type", lanes = 2);
  CHECK_NOT_TAKEN("read-only", flags = DL_READ_ONLY);
  CHECK_NOT_TAKEN("device type", device_type = DL_OPENCL);
  CHECK_NOT_TAKEN("not a device", device = 1000);
  CHECK_NOT_TAKEN("dimensions", rank = 26);
  CHECK_NOT_TAKEN("NULL", shape = NULL);
  CHECK_NOT_TAKEN("invalid size", shape = (int64_t[]){2, -3});
  CHECK_NOT_TAKEN("invalid size", shape = (int64_t[]){1L << 40, 1L << 40});
  CHECK_NOT_TAKEN("negative strides", strides = (int64_t[]){3, -1});
  CHECK_NOT_TAKEN("invalid data", data = NULL);
  CHECK_EQUAL(deletions, 0);
  THCudaIntStorage_free(NULL, memory);
}

TEST(an_import_waits_for_work_on_a_stream_that_is_no_longer_current) {
  THCudaIntStorage *memory = new_ints(9, 1);
  Managed managed = lend(memory);
  THCudaIntTensor *tensor = THCudaIntTensor_fromDLPack(NULL, &managed);
  THCStream *side = getStreamFromPool(false, -1);
  use_stream(side);
  gate_open_after(gate_close(side), HOLD_MILLISECONDS);
  THCudaIntTensor_fill(NULL, tensor, 2);
  use_stream(THCStream_defaultStream(-1));
  THCudaIntTensor_free(NULL, tensor);
  CHECK(deletions == 1 && THCStream_query(side));
  THCudaIntStorage_free(NULL, memory);
}
