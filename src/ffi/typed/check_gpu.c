/* The variadic part of THCTensor_(checkGPU), which stable Rust cannot define. */
#include <stdarg.h>

int thc_is_within_reach(void *state, void *tensor, int *current_device);

int thc_check_gpu(void *state, unsigned count, ...) {
  int reachable = 1, current_device = -1;
  va_list tensors;
  va_start(tensors, count);
  while (reachable && count-- > 0) reachable = thc_is_within_reach(state, va_arg(tensors, void *), &current_device);
  va_end(tensors);
  return reachable;
}
