/* The global `state` as a shared object, for binaries that cannot be linked again. */
#include <dlfcn.h>

#include "check.h"

TEST(a_built_extension_loads_once_the_state_is_in_the_process) {
  THCState *(*state_of_extension)(void);
  void *extension = dlopen(EXTENSION, RTLD_NOW);
  CHECK(extension == NULL);
  CHECK(dlopen(SHARED_STATE, RTLD_NOW | RTLD_GLOBAL) != NULL);
  extension = dlopen(EXTENSION, RTLD_NOW);
  CHECK(extension != NULL);
  *(void **)&state_of_extension = dlsym(extension, "state_of_extension");
  CHECK(state_of_extension() == THCState_getDefault());
}
