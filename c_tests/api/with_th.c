/* With libTH in the process, and no handler of ours, errors go to libTH. Linked in both orders. */
#include <setjmp.h>

#include "ints.h"

extern jmp_buf th_escape;
extern char th_message[];
extern int th_argument;

static void count_call(const char *message, void *calls) { *(int *)calls += *message != '\0'; }

TEST(errors_reach_libth) {
  static int calls;
  THCudaIntStorage *storage = new_ints(64, 5);
  if (!setjmp(th_escape)) THCudaIntStorage_get(NULL, storage, 64), CHECK(!"returned");
  CHECK(th_argument == 2 && strcmp(th_message, "index out of bounds: 64 is not in [0, 64)") == 0);
  if (!setjmp(th_escape)) THCudaStorage_newWithMapping(NULL, "/dev/null/%s%n", 0, 0), CHECK(!"returned");
  CHECK(th_argument == -1 && strstr(th_message, "/dev/null/%s%n"));
  if (!setjmp(th_escape)) THCudaCheck(cudaErrorInvalidValue), CHECK(!"returned");
  CHECK_CONTAINS(th_message, "cuda runtime error (1)");

  if (setjmp(th_escape)) CHECK(!"libTH was called in place of our own handling");
  CHECK_REFUSED("index out of bounds", THCudaIntStorage_get(NULL, storage, 64));
  THC_setDefaultErrorHandler(count_call, &calls);
  THCudaIntStorage_get(NULL, storage, 64);
  CHECK_EQUAL(calls, 1);
  THCudaIntStorage_free(NULL, storage);
}
