/* Work that the program never told the allocator of, as was right when a free waited for everything. */
#include "blocks.h"

/* Stands for the caller's own kernel, so this needs the host backend's memory. */
static void write_minus_one_late(void *data) {
  usleep(1000 * HOLD_MILLISECONDS);
  *(int *)data = -1;
}

static void check_free_waits_for(THCStream *owner, THCStream *user) {
  const size_t sizes[] = {4 * KiB, 3 * MiB};
  for (int index = 0; index < 2; index++) {
    void *raw;
    Block *block = new_block_on(owner, sizes[index]);
    use_stream(user);
    THCStream_addCallback(user, write_minus_one_late, block->data);
    free_block(block);
    use_stream(owner);
    check_new_block_stays_whole(sizes[index]);

    THCudaCheck(THCudaMalloc(NULL, &raw, sizes[index]));
    use_stream(user);
    THCStream_addCallback(user, write_minus_one_late, raw);
    THCudaCheck(THCudaFree(NULL, raw));
    use_stream(owner);
    check_new_block_stays_whole(sizes[index]);
  }
}

TEST(a_free_counts_the_current_stream_as_a_user) {
  setenv("THC_BACKEND", "host", 1);
  THCStream *streams[] = {THCStream_defaultStream(0), THCStream_new(0), THCStream_new(1)};
  for (int owner = 0; owner < 3; owner++) {
    for (int user = 0; user < 3; user++) check_free_waits_for(streams[owner], streams[user]);
  }
  THCStream_free(streams[1]);
  THCStream_free(streams[2]);
}

TEST(debugging_overwrites_a_freed_block) {
  setenv("THC_DEBUG", "on", 1);
  Span freed = free_and_remember(new_filled(4 * KiB, 7));
  Block *next = new_block(4 * KiB);
  CHECK_EQUAL(span_of(next).start, freed.start);
  CHECK_EQUAL(count_wrong(next, -1), 0);
  free_block(next);
}
