/* Short forms for tests that follow blocks of memory, in C and C++. */
#ifndef THC_TESTS_BLOCKS_H
#define THC_TESTS_BLOCKS_H

#include "check.h"
#include "streams.h"

#define OUT_OF_MEMORY "cuda runtime error (2) : out of memory"

typedef THCudaIntStorage Block;

static inline Block *new_block(size_t bytes) { return THCudaIntStorage_newWithSize(NULL, (ptrdiff_t)(bytes / 4)); }

static inline Block *new_filled(size_t bytes, int value) {
  Block *block = new_block(bytes);
  if (block != NULL) THCudaIntStorage_fill(NULL, block, value);
  return block;
}

/* Leaves the current stream as it was. */
static inline Block *new_block_on(THCStream *stream, size_t bytes) {
  THCStream *previous = THCStream_exchange(stream);
  Block *block = new_block(bytes);
  use_stream(previous);
  THCStream_free(previous);
  return block;
}

static inline void free_block(Block *block) { THCudaIntStorage_free(NULL, block); }

/* Where a block lies, to be remembered after it is freed. */
typedef struct Span {
  uintptr_t start, end;
} Span;

static inline Span span_of(const Block *block) {
  Span span = {(uintptr_t)block->data, (uintptr_t)(block->data + block->size)};
  return span;
}

static inline Span free_and_remember(Block *block) {
  Span span = span_of(block);
  free_block(block);
  return span;
}

static inline bool overlaps(const Block *block, Span span) {
  return span_of(block).start < span.end && span.start < span_of(block).end;
}

/* How many of the first `bytes` differ from `value`, as the current stream sees them. */
static inline size_t count_wrong_in(Block *block, size_t bytes, int value) {
  size_t index, wrong = 0, count = bytes / 4;
  int *values = (int *)calloc(count, sizeof *values);
  THCudaIntStorage_copyToHost(NULL, block, 0, values, (ptrdiff_t)count);
  for (index = 0; index < count; index++) wrong += values[index] != value;
  free(values);
  return wrong;
}

static inline size_t count_wrong(Block *block, int value) { return count_wrong_in(block, 4 * block->size, value); }

/* Keeps a stream busy for a while, and then writes -1 all over the block. */
static inline void write_late(THCStream *stream, Block *block) {
  THCStream *previous = THCStream_exchange(stream);
  THC_sleep(NULL, LONG_WAIT_CYCLES);
  THCudaIntStorage_fill(NULL, block, -1);
  use_stream(previous);
  THCStream_free(previous);
}

/* A new block on the current stream must keep its contents, whatever work is still queued. */
static inline void check_new_block_stays_whole(size_t bytes) {
  Block *block = new_filled(bytes, 7);
  THCDevice_synchronize(-1);
  CHECK_EQUAL(count_wrong(block, 7), 0);
  free_block(block);
}

/* Allocates, fills, reads and frees on the current stream. */
static inline void check_that_work_runs(void) {
  Block *little = new_filled(4 * KiB, 11), *large = new_filled(3 * MiB, 12);
  CHECK_EQUAL(count_wrong(little, 11), 0);
  CHECK_EQUAL(count_wrong(large, 12), 0);
  free_block(little);
  free_block(large);
}

#endif
