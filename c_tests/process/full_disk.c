/* A trace on a disk that fills up. A limit on the file's size cuts a write in the same way. */
#include <signal.h>

#include "blocks.h"
#include "child.h"
#include "ulimit.h"

static size_t room_bytes;

static void trace_until_full(void) {
  signal(SIGXFSZ, SIG_IGN);
  set_limit(RLIMIT_FSIZE, room_bytes);
  for (int turn = 0; turn < 3000; turn++) free_block(new_block(4000));
}

TEST(the_trace_ends_with_the_last_line_that_fits) {
  static char text[32 * KiB];
  const size_t turn_bytes = strlen("a 0 4000 0\nf 0\n");
  for (room_bytes = 20000; room_bytes < 20000 + turn_bytes; room_bytes += 4) {
    char path[] = "trace-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "r");
    setenv("THC_TRACE", path, 1);
    CHECK_EQUAL(run_in_child(trace_until_full), 0);
    CHECK_CONTAINS(captured_stderr, "the trace ends here");
    size_t bytes = fread(text, 1, sizeof text, file);
    fclose(file), unlink(path);
    CHECK(bytes > room_bytes - turn_bytes && text[bytes - 1] == '\n');
  }
}
