/* THC_TRACE. The file is complete once its process has ended, so each job runs in a child. */
#include <pthread.h>

#include "blocks.h"
#include "child.h"

static const char *trace_of(void (*job)(void)) {
  static char text[MiB];
  char path[] = "trace-XXXXXX";
  FILE *file = fdopen(mkstemp(path), "r");
  CHECK(file != NULL);
  setenv("THC_TRACE", path, 1);
  check_quiet_exit(job);
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  unlink(path);
  return text;
}

static void check_trace(void (*job)(void), const char *expected) {
  const char *actual = trace_of(job);
  if (strcmp(actual, expected) != 0) check_fail(__FILE__, __LINE__, "the trace is:\n%s", actual);
}

static void use_two_streams(void) {
  void *raw;
  Block *first = new_block(100), *second = new_block_on(getStreamFromPool(false, 0), 3 * MiB);
  free_block(first);
  free_block(new_block(0));
  CHECK_EQUAL(THCudaMalloc(NULL, &raw, SIZE_MAX), cudaErrorMemoryAllocation);
  CHECK_EQUAL(THCudaMalloc(NULL, &raw, 7), cudaSuccess);
  THCudaIntStorage_resizeBytes(NULL, second, 4 * MiB);
  free_block(second);
}

TEST(each_allocation_and_free_is_a_line) {
  check_trace(use_two_streams, "# thc-trace 1\na 0 100 0\na 1 3145728 1\nf 0\na 0 7 0\na 2 4194304 0\nf 1\nf 2\n");
}

static void use_second_device(void) {
  require_two_devices();
  THCDevice_set(1);
  free_block(new_block(8));
}

TEST(another_device_is_named) { check_trace(use_second_device, "# thc-trace 1\na 0 8 0 1\nf 0\n"); }

static void fork_between_lines(void) {
  Block *block = new_block(8);
  pid_t child = fork();
  free_block(block);
  if (child != 0) CHECK_EQUAL(wait_for_child(child), 0);
}

TEST(a_forked_child_writes_no_line_twice) { check_trace(fork_between_lines, "# thc-trace 1\na 0 8 0\nf 0\n"); }

enum { THREADS = 4, TURNS = 2000 };

static void *churn(void *unused) {
  for (int turn = 0; turn < TURNS; turn++) free_block(new_block(turn % 2 ? 512 : 2 * MiB));
  return unused;
}

static void churn_on_threads(void) {
  pthread_t threads[THREADS];
  for (int index = 0; index < THREADS; index++) CHECK(pthread_create(&threads[index], NULL, churn, NULL) == 0);
  for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
}

TEST(lines_from_many_threads_are_whole_and_in_order) {
  bool live[THREADS] = {false};
  int steps = 0;
  for (const char *line = strchr(trace_of(churn_on_threads), '\n') + 1; *line; line = strchr(line, '\n') + 1) {
    long slot = strtol(line + 1, NULL, 10);
    CHECK(slot >= 0 && slot < THREADS && line[0] == (live[slot] ? 'f' : 'a'));
    live[slot] = !live[slot];
    steps++;
  }
  CHECK_EQUAL(steps, 2 * THREADS * TURNS);
}

TEST(a_path_that_cannot_be_written_is_an_error) {
  setenv("THC_TRACE", "no-such-folder/%s.trace", 1);
  CHECK_FAILS(THC_ERROR_IO, "THC_TRACE", new_block(8));
  CHECK_CONTAINS(THC_lastErrorMessage(), "no-such-folder/%s.trace");
}
