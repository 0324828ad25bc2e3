/* cudaDeviceProp changes with the CUDA version, so it must come from the caller's own runtime. */
#ifndef THC_DEVICE_PROPERTIES_INC
#define THC_DEVICE_PROPERTIES_INC

#include "THCGeneral.h"

#ifdef THC_HAS_CUDA_HEADERS

/* The answer lives as long as the process. */
static inline struct cudaDeviceProp *THC_deviceProperties(THCState *state, int device) {
  static struct cudaDeviceProp *known[64];
  struct cudaDeviceProp *properties, *first = NULL;
  /* The library refuses a number that is no device, as the thread's error mode says. */
  THCStream *onDevice = THCStream_defaultStream(device);
  (void)state;
  if (onDevice == NULL) return NULL;
  device = THCStream_device(onDevice);
  properties = __atomic_load_n(&known[device], __ATOMIC_ACQUIRE);
  if (properties == NULL) {
    struct cudaDeviceProp answer;
    THCudaCheck(cudaGetDeviceProperties(&answer, device));
    properties = (struct cudaDeviceProp *)THAlloc(sizeof answer);
    *properties = answer;
    if (!__atomic_compare_exchange_n(&known[device], &first, properties, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
      THFree(properties);
      properties = first;
    }
  }
  return properties;
}

#define THCState_getDeviceProperties(state, device) THC_deviceProperties(state, device)
#define THCState_getCurrentDeviceProperties(state) THC_deviceProperties(state, -1)

#endif

#endif
