/* Copies and fills of storages against the reference, on each side of the sizes at which the library changes method. */
#include "random.h"
#include "reference.h"

enum { MARGIN = 48, UNTOUCHED = 0xa5 };

static char *repeated(const char *pattern, size_t pattern_bytes, size_t lead_bytes, size_t bytes) {
  char *buffer = calloc(lead_bytes + bytes, 1);
  for (size_t done = 0; done < bytes; done += pattern_bytes) {
    memcpy(buffer + lead_bytes + done, pattern, THMin(pattern_bytes, bytes - done));
  }
  return buffer;
}

/* The position of the first element that does not repeat `expected`, or `count`. */
static size_t first_wrong(const Type *type, const char *actual, size_t count, const char *expected, size_t period) {
  for (size_t start = 0; start < count; start += period) {
    size_t length = THMin(period, count - start);
    if (start > 0 && memcmp(actual + start * type->bytes, actual, length * type->bytes) == 0) continue;
    for (size_t index = 0; index < length; index++) {
      if (!same_value(type, actual + (start + index) * type->bytes, expected + index * type->bytes)) {
        return start + index;
      }
    }
  }
  return count;
}

static bool untouched_around(const Type *type, const char *buffer, size_t offset, size_t count) {
  const unsigned char *before = (const unsigned char *)buffer, *after = before + (offset + count) * type->bytes;
  bool untouched = true;
  for (size_t index = 0; index < offset * type->bytes; index++) untouched &= before[index] == UNTOUCHED;
  for (size_t index = 0; index < MARGIN * type->bytes; index++) untouched &= after[index] == UNTOUCHED;
  return untouched;
}

static void *new_untouched(const Type *type, size_t count) {
  void *storage = THCStorage_newWithSize(NULL, type->scalar, (ptrdiff_t)count);
  THCudaByteStorage_fill(NULL, storage, UNTOUCHED);
  return storage;
}

static void *view_and_release(const Type *type, void *base, size_t offset, size_t count) {
  void *view = type->new_view(NULL, base, (ptrdiff_t)offset, (ptrdiff_t)count);
  THCStorage_free(NULL, base);
  return view;
}

static void check_copy(const Type *to, const Type *from, Route route, size_t count, size_t to_offset,
                       size_t from_offset) {
  size_t period, total = to_offset + count + MARGIN;
  const char *edges = edge_values(from, &period);
  char *input = repeated(edges, period * from->bytes, from_offset * from->bytes, count * from->bytes);
  char *output = memset(malloc(total * to->bytes), UNTOUCHED, total * to->bytes);
  char *expected = malloc(period * to->bytes);
  THCharStorage host_source = {.data = input + from_offset * from->bytes, .size = (ptrdiff_t)count};
  THCharStorage host_target = {.data = output + to_offset * to->bytes, .size = (ptrdiff_t)count};
  void *source = &host_source, *target = &host_target;
  size_t wrong;

  if (route != UP) source = view_and_release(from, upload(from, input, from_offset + count), from_offset, count);
  if (route != DOWN) target = view_and_release(to, new_untouched(to, total), to_offset, count);
  to->copy[position_of(from->scalar)][route](NULL, target, source);
  if (route != DOWN) download(THCStorage_view(NULL, target), output);

  for (size_t index = 0; index < THMin(period, count); index++) {
    (route == ON_DEVICE ? reference_convert_on_device : reference_convert)(to, expected + index * to->bytes, from,
                                                                           edges + index * from->bytes);
  }
  wrong = first_wrong(to, host_target.data, count, expected, period);
  if (wrong < count || !untouched_around(to, output, to_offset, count)) {
    unsigned long long given = 0, got = 0;
    memcpy(&given, edges + wrong % period * from->bytes, THMin(from->bytes, sizeof given));
    memcpy(&got, host_target.data + wrong * to->bytes, THMin(to->bytes, sizeof got));
    check_fail(__FILE__, __LINE__, "%s+%zu to %s+%zu, %s: %s at %zu of %zu: %#llx gave %#llx", from->name, from_offset,
               to->name, to_offset, route_names[route], wrong < count ? "wrong" : "overrun", wrong, count, given, got);
  }
  if (to == from) CHECK(memcmp(host_target.data, host_source.data, count * to->bytes) == 0);
  if (route != UP) THCStorage_free(NULL, source);
  if (route != DOWN) THCStorage_free(NULL, target);
  free(input), free(output), free(expected);
}

static void check_small_pairs(Route route) {
  for (int pair = 0; pair < TYPE_COUNT * TYPE_COUNT; pair++) {
    const Type *to = types[pair / TYPE_COUNT], *from = types[pair % TYPE_COUNT];
    size_t count;
    edge_values(from, &count);
    check_copy(to, from, route, count, 0, 0);
    for (count = 1; count < 300; count += count + 1) {
      check_copy(to, from, route, count, (size_t)random_below(17), (size_t)random_below(17));
    }
  }
}

TEST(all_pairs_on_the_device) { check_small_pairs(ON_DEVICE); }
TEST(all_pairs_up) { check_small_pairs(UP); }
TEST(all_pairs_down) { check_small_pairs(DOWN); }

/* On a GPU, 16 MiB read plus written takes the vectorised kernels. The host backend gets a sample. */
static void check_large_pairs(size_t to_offset, size_t from_offset) {
  for (int pair = 0; pair < TYPE_COUNT * TYPE_COUNT; pair += on_gpu() ? 1 : 29) {
    const Type *to = types[pair / TYPE_COUNT], *from = types[pair % TYPE_COUNT];
    size_t count = 16 * MiB / (to->bytes + from->bytes) + 1 + (size_t)random_below(5000);
    check_copy(to, from, ON_DEVICE, count, to_offset, from_offset);
  }
}

TEST(large_pairs_aligned) { check_large_pairs(0, 0); }
TEST(large_pairs_misaligned_alike) { check_large_pairs(3, 3); }
TEST(large_pairs_misaligned_differently) { check_large_pairs(1, 6); }

/* Threads pipeline a large transfer in chunks. Each type goes up and down once, unchanged or converted. */
static void check_large_transfers(Route route) {
  static const int sources[TYPE_COUNT] = {0, 8, 5, 4, 7, 6, 9, 11, 1, 2, 3, 10};
  const Type *floats = types[position_of(THC_FLOAT)];
  for (int position = 0; position < TYPE_COUNT; position++) {
    const Type *to = types[position], *from = types[sources[position]];
    size_t count = 12 * MiB / THMin(to->bytes, from->bytes) + 1 + (size_t)random_below(5000);
    check_copy(to, from, route, count, (size_t)random_below(17), (size_t)random_below(17));
  }
  check_copy(floats, floats, route, 2 * MiB - 1, 1, 0);
  check_copy(floats, floats, route, 2 * MiB, 0, 0);
  check_copy(floats, floats, route, 19 * MiB + 7, 0, 1);
}

TEST(large_transfers_up) { check_large_transfers(UP); }
TEST(large_transfers_down) { check_large_transfers(DOWN); }

static void check_fill(const Type *type, size_t offset, size_t count, bool repeats_a_byte) {
  enum { PERIOD = 1024 };
  char value[MAX_ELEMENT_BYTES], *output = malloc((offset + count + MARGIN) * type->bytes), *expected;
  void *view = view_and_release(type, new_untouched(type, offset + count + MARGIN), offset, count);
  for (size_t index = 0; index < type->bytes; index++) value[index] = (char)(repeats_a_byte ? 1 : 1 + 3 * index);
  expected = repeated(value, type->bytes, 0, PERIOD * type->bytes);
  type->fill(view, value);
  download(THCStorage_view(NULL, view), output);
  if (first_wrong(type, output + offset * type->bytes, count, expected, PERIOD) < count ||
      !untouched_around(type, output, offset, count)) {
    check_fail(__FILE__, __LINE__, "the fill of %zu %s elements from %zu", count, type->name, offset);
  }
  THCStorage_free(NULL, view);
  free(output), free(expected);
}

TEST(fills_for_any_alignment_and_tail) {
  for (int position = 0; position < TYPE_COUNT; position++) {
    for (size_t offset = 0; offset <= 16 / types[position]->bytes; offset++) {
      for (size_t count = 0; count < 36; count++) check_fill(types[position], offset, count, count % 5 == 0);
      check_fill(types[position], offset, 4099 + offset, false);
    }
  }
}

TEST(large_fills_keep_their_edges) {
  for (int position = 0; position < TYPE_COUNT; position++) {
    check_fill(types[position], (size_t)position % 4, 16 * MiB / types[position]->bytes + 13, false);
  }
}

TEST(half_helpers_follow_the_same_rules) {
  const Type *halves = types[position_of(THC_HALF)], *floats = types[position_of(THC_FLOAT)];
  for (int narrowing = 0; narrowing < 2; narrowing++) {
    const Type *from = narrowing ? floats : halves, *to = narrowing ? halves : floats;
    size_t count;
    const char *edges = edge_values(from, &count);
    THCAnyStorage *source = upload(from, edges, count), *target = new_untouched(to, count + MARGIN);
    char *output = malloc((count + MARGIN) * to->bytes);
    if (narrowing) THCFloat2Half(NULL, target->data, source->data, (ptrdiff_t)count);
    if (!narrowing) THCHalf2Float(NULL, target->data, source->data, (ptrdiff_t)count);
    download(target, output);
    CHECK(untouched_around(to, output, 0, count));
    for (size_t index = 0; index < count; index++) {
      union {
        THCHalf narrow;
        float wide;
      } given, got, expected;
      memcpy(&given, edges + index * from->bytes, from->bytes);
      reference_convert(to, &expected, from, &given);
      if (narrowing) got.narrow = THC_float2half(given.wide);
      if (!narrowing) got.wide = THC_half2float(given.narrow);
      CHECK(same_value(to, &got, &expected) && same_value(to, output + index * to->bytes, &expected));
    }
    THCStorage_free(NULL, source), THCStorage_free(NULL, target), free(output);
  }
  CHECK(THC_float2half(1).x == 0x3c00 && THC_float2half(65519).x == 0x7bff && THC_float2half(65520).x == 0x7c00);
}

static void check_overlap(const Type *to, size_t to_offset, const Type *from, size_t from_offset, size_t count) {
  size_t bytes = THMax((to_offset + count) * to->bytes, (from_offset + count) * from->bytes);
  char *before = malloc(bytes), *expected = malloc(bytes), *actual = malloc(bytes);
  void *base, *target, *source;
  /* Small bytes, so that no float is a NaN. */
  for (size_t index = 0; index < bytes; index++) expected[index] = before[index] = (char)(index % 113);
  for (size_t index = 0; index < count; index++) {
    reference_convert(to, expected + (to_offset + index) * to->bytes, from,
                      before + (from_offset + index) * from->bytes);
  }
  base = upload(types[position_of(THC_BYTE)], before, bytes);
  target = to->new_view(NULL, base, (ptrdiff_t)to_offset, (ptrdiff_t)count);
  source = from->new_view(NULL, base, (ptrdiff_t)from_offset, (ptrdiff_t)count);
  to->copy[position_of(from->scalar)][ON_DEVICE](NULL, target, source);
  download(base, actual);
  CHECK(memcmp(actual, expected, bytes) == 0);
  THCStorage_free(NULL, target), THCStorage_free(NULL, source), THCStorage_free(NULL, base);
  free(before), free(expected), free(actual);
}

TEST(overlapping_views_copy_as_if_through_a_buffer) {
  const Type *ints = types[position_of(THC_INT)], *floats = types[position_of(THC_FLOAT)];
  const Type *doubles = types[position_of(THC_DOUBLE)];
  const size_t counts[] = {9, 70001, on_gpu() ? 2 * MiB + 5 : 1000};
  for (int index = 0; index < 3; index++) {
    size_t count = counts[index];
    check_overlap(ints, 0, ints, 0, count);
    check_overlap(ints, 1, ints, 0, count);
    check_overlap(ints, 0, ints, 1, count);
    check_overlap(ints, count - 1, ints, 0, count);
    check_overlap(floats, 0, ints, 0, count);
    check_overlap(doubles, 0, ints, 0, count);
    check_overlap(floats, 3, doubles, 0, count);
  }
}

TEST(all_pairs_between_devices) {
  require_two_devices();
  for (int pair = 0; pair < TYPE_COUNT * TYPE_COUNT; pair++) {
    const Type *to = types[pair / TYPE_COUNT], *from = types[pair % TYPE_COUNT];
    enum { COUNT = 501 };
    char actual[COUNT * MAX_ELEMENT_BYTES], expected[COUNT * MAX_ELEMENT_BYTES];
    size_t available;
    const char *edges = edge_values(from, &available);
    void *source, *target;
    THCDevice_set(pair % 2);
    source = upload(from, edges, COUNT);
    THCDevice_set(1 - pair % 2);
    target = new_untouched(to, COUNT);
    THCDevice_set(pair / 2 % 2);
    to->copy[pair % TYPE_COUNT][ON_DEVICE](NULL, target, source);
    download(target, actual);
    for (size_t index = 0; index < COUNT; index++) {
      reference_convert_on_device(to, expected + index * to->bytes, from, edges + index * from->bytes);
    }
    CHECK_EQUAL(first_wrong(to, actual, COUNT, expected, COUNT), COUNT);
    CHECK_EQUAL(THCDevice_get(), pair / 2 % 2);
    THCStorage_free(NULL, source), THCStorage_free(NULL, target);
  }
}
