// Before sm_60, CUDA had no atomicAdd for doubles, and kernels brought their own. Renaming the function from here on
// lets theirs stand beside CUDA's.
#pragma once

#define THC_TORCH_ATOMIC_ADD(T) \
  static __device__ __forceinline__ T thc_torch_atomicAdd(T *address, T value) { return atomicAdd(address, value); }
THC_TORCH_ATOMIC_ADD(int)
THC_TORCH_ATOMIC_ADD(unsigned)
THC_TORCH_ATOMIC_ADD(unsigned long long)
THC_TORCH_ATOMIC_ADD(float)
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 600
// For code ahead of the project's function. As a template, it loses to that.
template <int = 0>
THC_TORCH_ATOMIC_ADD(double)
#endif
#undef THC_TORCH_ATOMIC_ADD

#define atomicAdd thc_torch_atomicAdd
