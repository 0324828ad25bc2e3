#ifndef THC_GENERIC_FILE

#include "types.h"

#define OWN(name) TH_CONCAT_2(name, Real)

#define ROUTES(Device, Host, Source) \
  {(Copy)Device(copyCuda##Source), (Copy)Device(copy##Source), (Copy)Host(copyCuda##Source)}

#define SOURCES(D, H)                                                                                        \
  {                                                                                                          \
    ROUTES(D, H, Byte), ROUTES(D, H, Char), ROUTES(D, H, Short), ROUTES(D, H, Int), ROUTES(D, H, Long),      \
        ROUTES(D, H, Half), ROUTES(D, H, Float), ROUTES(D, H, Double), ROUTES(D, H, Bool),                   \
        ROUTES(D, H, BFloat16), ROUTES(D, H, ComplexFloat), ROUTES(D, H, ComplexDouble)                      \
  }

#define SCALAR_Byte THC_BYTE
#define SCALAR_Char THC_CHAR
#define SCALAR_Short THC_SHORT
#define SCALAR_Int THC_INT
#define SCALAR_Long THC_LONG
#define SCALAR_Half THC_HALF
#define SCALAR_Float THC_FLOAT
#define SCALAR_Double THC_DOUBLE
#define SCALAR_Bool THC_BOOL
#define SCALAR_BFloat16 THC_BFLOAT16
#define SCALAR_ComplexFloat THC_COMPLEX_FLOAT
#define SCALAR_ComplexDouble THC_COMPLEX_DOUBLE

#define THC_GENERIC_FILE __BASE_FILE__
#include <THC/THCGenerateEveryType.h>

const Type *const types[TYPE_COUNT] = {&typeByte, &typeChar,     &typeShort,        &typeInt,
                                       &typeLong, &typeHalf,     &typeFloat,        &typeDouble,
                                       &typeBool, &typeBFloat16, &typeComplexFloat, &typeComplexDouble};
const char *const route_names[ROUTE_COUNT] = {"on the device", "up", "down"};

int position_of(THCScalarType scalar) {
  int position = 0;
  while (types[position]->scalar != scalar) position++;
  return position;
}

void *upload(const Type *type, const void *data, size_t count) {
  void *storage = THCStorage_newWithSize(NULL, type->scalar, (ptrdiff_t)count);
  THCudaByteStorage_copyFromHost(NULL, storage, 0, data, (ptrdiff_t)(count * type->bytes));
  return storage;
}

void download(void *storage, void *data) {
  THCudaByteStorage_copyToHost(NULL, storage, 0, data, THCudaByteStorage_size(NULL, storage));
}

#else

static void *OWN(new_tensor)(void *storage, ptrdiff_t offset, int rank, long *sizes, long *strides) {
  THCTensor *tensor = THCTensor_(new)(NULL);
  THCTensor_(setStorageNd)(NULL, tensor, storage, offset, rank, sizes, strides);
  return tensor;
}

static real OWN(load)(const void *bytes) {
  real value;
  memcpy(&value, bytes, sizeof value);
  return value;
}

static void OWN(fill)(void *storage, const void *value) { THCStorage_(fill)(NULL, storage, OWN(load)(value)); }
static void OWN(fill_tensor)(void *tensor, const void *value) { THCTensor_(fill)(NULL, tensor, OWN(load)(value)); }

static const Type OWN(type) = {
    .name = TH_CONCAT_STRING_2(Real, ),
    .scalar = OWN(SCALAR_),
    .bytes = sizeof(real),
    .new_view = (void *(*)(THCState *, void *, ptrdiff_t, ptrdiff_t))THCStorage_(newView),
    .new_tensor = OWN(new_tensor),
    .to_dlpack = (void *(*)(THCState *, void *))THCTensor_(toDLPack),
    .from_dlpack = (void *(*)(THCState *, void *))THCTensor_(fromDLPack),
    .fill = OWN(fill),
    .fill_tensor = OWN(fill_tensor),
    .copy = SOURCES(THCStorage_, THStorage_),
    .copy_tensor = SOURCES(THCTensor_, THTensor_),
};

#endif
