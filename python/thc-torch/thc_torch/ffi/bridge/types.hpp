// libTHC's functions for an element type and side that are known only at run time.
#pragma once

#include <c10/core/ScalarType.h>

#define THC_NO_CUDA_HEADERS
#define THC_NO_TH_HEADERS
#define THC_NO_HALF_ALIAS
#define THC_CHAR_TYPE int8_t
#include <THCForwarded.h>

namespace thc_torch {

// Tensors of every type and of both sides have one head, and so have storages up to `device`.
using Tensor = THCAnyTensor;
using Storage = THCAnyStorage;

struct Type {
  c10::ScalarType scalar;
  bool on_gpu;
  Storage *(*new_storage)(void *allocator);
  Tensor *(*new_tensor)();
  void (*set_storage)(Tensor *, Storage *, ptrdiff_t offset, int rank, long *sizes, long *strides);
  void (*retain_storage)(Storage *);
  void (*free_storage)(Storage *);
  void (*free_tensor)(Tensor *);
};

// The rest is the default state and its comma on the device, and nothing on the host.
#define THC_TORCH_TYPE(Name, scalar, on_gpu, Allocator, ...)                                                      \
  Type {                                                                                                          \
    scalar, on_gpu,                                                                                               \
        [](void *allocator) {                                                                                     \
          return (Storage *)Name##Storage_newWithDataAndAllocator(__VA_ARGS__ nullptr, 0, (Allocator *)allocator, \
                                                                  nullptr);                                       \
        },                                                                                                        \
        [] { return (Tensor *)Name##Tensor_new(THC_TORCH_FIRST(__VA_ARGS__)); },                                  \
        [](Tensor *tensor, Storage *storage, ptrdiff_t offset, int rank, long *sizes, long *strides) {            \
          Name##Tensor_setStorageNd(__VA_ARGS__(Name##Tensor *) tensor, (Name##Storage *)storage, offset, rank,   \
                                    sizes, strides);                                                              \
        },                                                                                                        \
        [](Storage *storage) { Name##Storage_retain(__VA_ARGS__(Name##Storage *) storage); },                     \
        [](Storage *storage) { Name##Storage_free(__VA_ARGS__(Name##Storage *) storage); },                       \
        [](Tensor *tensor) { Name##Tensor_free(__VA_ARGS__(Name##Tensor *) tensor); }                             \
  }
#define THC_TORCH_FIRST(...) THC_TORCH_FIRST_OF(__VA_ARGS__, )
#define THC_TORCH_FIRST_OF(first, ...) first
#define THC_TORCH_TYPES(Host, Device, scalar)             \
  THC_TORCH_TYPE(TH##Host, scalar, false, THAllocator, ), \
      THC_TORCH_TYPE(TH##Device, scalar, true, THCDeviceAllocator, nullptr, )

// In the order of TYPES in ../_calls.py: each on the host and then on the device.
static const Type types[] = {
    THC_TORCH_TYPES(Byte, CudaByte, c10::kByte),    THC_TORCH_TYPES(Char, CudaChar, c10::kChar),
    THC_TORCH_TYPES(Short, CudaShort, c10::kShort), THC_TORCH_TYPES(Int, CudaInt, c10::kInt),
    THC_TORCH_TYPES(Long, CudaLong, c10::kLong),    THC_TORCH_TYPES(Half, CudaHalf, c10::kHalf),
    THC_TORCH_TYPES(Float, Cuda, c10::kFloat),      THC_TORCH_TYPES(Double, CudaDouble, c10::kDouble),
};
constexpr size_t kTypeCount = sizeof types / sizeof *types;

// Null if TH had no such type. Comparisons gave bytes then, and give bools now.
inline const Type *find_type(c10::ScalarType scalar, c10::Device device) {
  if (!device.is_cpu() && !device.is_cuda()) return nullptr;
  if (scalar == c10::kBool) scalar = c10::kByte;
  for (size_t at = device.is_cuda(); at < kTypeCount; at += 2) {
    if (types[at].scalar == scalar) return &types[at];
  }
  return nullptr;
}

}  // namespace thc_torch
