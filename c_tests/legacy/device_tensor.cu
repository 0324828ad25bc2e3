// THCDeviceTensor: its shapes on the host, and its elements in a kernel.
#include <THC/THCDeviceTensorUtils.cuh>
#include <stdexcept>
#include <vector>

#include "check.h"

template <typename View>
static bool has(const View &view, std::vector<long> sizes, std::vector<long> strides) {
  return sizes == std::vector<long>(view.sizes(), view.sizes() + View::NumDim) &&
         strides == std::vector<long>(view.strides(), view.strides() + View::NumDim);
}

template <typename Body>
static void checkRaises(const char *part, Body body) {
  THSetErrorHandler([](const char *message, void *) { throw std::runtime_error(message); }, nullptr);
  try {
    body();
  } catch (const std::runtime_error &error) {
    CHECK_CONTAINS(error.what(), part);
    return;
  }
  CHECK(false);
}

TEST(dimensions_are_added_merged_and_dropped) {
  int values[24];
  for (int at = 0; at < 24; at++) values[at] = at;
  const int sizes[] = {2, 3, 4};
  THCDeviceTensor<int, 3> whole(values, sizes), turned = whole.transpose(1, 2);
  CHECK(has(whole, {2, 3, 4}, {12, 4, 1}) && whole.numElements() == 24 && whole.isConsistentlySized());
  CHECK(whole.isContiguous() && !turned.isContiguous() && !turned.isConsistentlySized());
  CHECK(whole.isSameSizeAndStride(turned.transpose(2, 1)) && !whole.isSameSizeAndStride(turned));
  CHECK(has(whole.upcastOuter<4>(), {1, 2, 3, 4}, {24, 12, 4, 1}) && whole.upcastOuter<4>().isContiguous());
  CHECK(has(turned.upcastInner<4>(), {2, 4, 3, 1}, {12, 1, 4, 1}));
  CHECK(has(whole.downcastOuter<2>(), {6, 4}, {4, 1}) && has(whole.downcastInner<2>(), {2, 12}, {12, 1}));
  CHECK(has(turned[1].view(), {4, 3}, {1, 4}) && turned[1].view()[2][1] == 18 && &turned[1][2] == values + 14);
  whole[0][0][0] = turned[1][3][2];
  whole.cast<unsigned>()[0][0][0] += 2;
  CHECK_EQUAL(values[0], 25);
  checkRaises("contiguous", [&] { turned.downcastOuter<2>(); });
  checkRaises("contiguous", [&] { turned.downcastInner<2>(); });
  checkRaises("dim2 out of bounds", [&] { turned.transpose(0, 3); });
}

__global__ void addCorners(THCDeviceTensor<double, 4, long, RestrictPtrTraits> in, THCDeviceTensor<float, 1> out) {
  atomicAdd(&out[threadIdx.x], static_cast<float>(in[0][threadIdx.x][in.getSize(2) - 1][in.getSize(3) - 1].ldg()));
}

TEST(a_kernel_reads_a_transposed_tensor) {
  require_gpu();
  THCudaDoubleTensor *images = THCudaDoubleTensor_newWithSize3d(nullptr, 2, 3, 4);
  THCudaTensor *found = THCudaTensor_newWithSize1d(nullptr, 2);
  THCudaDoubleTensor_set3d(nullptr, images, 1, 2, 3, 7);
  THCudaTensor_fill(nullptr, found, 5);
  CHECK(has(toDeviceTensorCast<double, 2>(nullptr, images), {6, 4}, {4, 1}));
  THCudaDoubleTensor_transpose(nullptr, images, nullptr, 1, 2);
  toDeviceTensor<float, 1>(nullptr, found).zero();
  addCorners<<<1, 2>>>(toDeviceTensorCast<double, 4, long, RestrictPtrTraits>(nullptr, images),
                       toDeviceTensor<float, 1>(nullptr, found));
  CHECK(THCudaTensor_get1d(nullptr, found, 1) == 7);
  checkRaises("dimension mismatch", [&] { toDeviceTensor<float, 2>(nullptr, found); });
  THCudaTensor_resize1d(nullptr, found, 40000);
  checkRaises("too large", [&] { toDeviceTensor<float, 1, short>(nullptr, found); });
  THCudaDoubleTensor_free(nullptr, images);
  THCudaTensor_free(nullptr, found);
}
