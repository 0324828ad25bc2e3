/* Strided copies and fills of tensors against a plain index loop. */
#include "random.h"
#include "reference.h"

enum { MAX_RANK = 8 };

/* A tensor's place in a storage of `extent` elements. */
typedef struct Layout {
  int rank;
  long sizes[MAX_RANK], strides[MAX_RANK], offset, extent;
} Layout;

static long count_of(const Layout *layout) {
  long count = 1;
  for (int axis = 0; axis < layout->rank; axis++) count *= layout->sizes[axis];
  return count;
}

static size_t place_of(const Layout *layout, long index) {
  long place = layout->offset;
  for (int axis = layout->rank - 1; axis >= 0; index /= layout->sizes[axis--]) {
    place += index % layout->sizes[axis] * layout->strides[axis];
  }
  return (size_t)place;
}

static Layout with_extent(Layout layout) {
  layout.extent = (long)place_of(&layout, count_of(&layout) - 1) + 4;
  return layout;
}

static void shuffle(long *values, int count) {
  for (int index = count - 1; index > 0; index--) {
    long other = random_below(index + 1), value = values[index];
    values[index] = values[other], values[other] = value;
  }
}

static Layout random_shape(void) {
  Layout layout = {.rank = 1 + (int)random_below(random_below(4) ? 4 : MAX_RANK)};
  for (int axis = 0; axis < layout.rank; axis++) {
    layout.sizes[axis] = 1 + random_below(layout.rank < 3 ? 70 : layout.rank < 5 ? 7 : 3);
  }
  return layout;
}

/* Axes in any order, with gaps. Only a source may be expanded, as then elements share a place. */
static Layout with_random_strides(Layout layout, bool may_expand) {
  long order[MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7}, stride = random_below(4) ? 1 : 2;
  if (random_below(3)) shuffle(order, layout.rank);
  for (int step = layout.rank - 1; step >= 0; step--) {
    layout.strides[order[step]] = may_expand && !random_below(8) ? 0 : stride;
    stride = stride * layout.sizes[order[step]] + (random_below(3) ? 0 : random_below(4));
  }
  layout.offset = random_below(6);
  return with_extent(layout);
}

static Layout reshaped(Layout layout) {
  shuffle(layout.sizes, layout.rank);
  while (layout.rank > 1 && random_below(2)) layout.rank--, layout.sizes[0] *= layout.sizes[layout.rank];
  return layout;
}

static char *random_elements(const Type *type, long count) {
  size_t available;
  const char *edges = edge_values(type, &available);
  char *elements = malloc((size_t)count * type->bytes);
  for (size_t index = 0; index < (size_t)count; index++) {
    memcpy(elements + index * type->bytes, edges + (random_bits() >> 16) % available * type->bytes, type->bytes);
  }
  return elements;
}

static char *duplicate(const char *bytes, size_t count) { return memcpy(malloc(count), bytes, count); }

/* One side of a copy, on the host or on the device. */
typedef struct Side {
  char *elements;
  THCharStorage host_storage;
  THCharTensor host_tensor;
  void *storage, *tensor;
} Side;

static void open_side(Side *side, const Type *type, Layout *layout, bool on_host) {
  side->elements = random_elements(type, layout->extent);
  side->host_storage = (THCharStorage){.data = side->elements, .size = layout->extent};
  side->host_tensor = (THCharTensor){layout->sizes, layout->strides, layout->rank, &side->host_storage,
                                     layout->offset, 1, 0};
  side->storage = on_host ? NULL : upload(type, side->elements, (size_t)layout->extent);
  side->tensor = &side->host_tensor;
  if (on_host) return;
  side->tensor = type->new_tensor(side->storage, layout->offset, layout->rank, layout->sizes, layout->strides);
}

static void close_side(Side *side) {
  if (side->storage) THCudaTensor_free(NULL, side->tensor), THCStorage_free(NULL, side->storage);
  free(side->elements);
}

/* Looks at the whole storage, so that a write into a gap is seen too. */
static void check_side(Side *side, const Type *type, const Layout *layout, const char *expected, const char *what) {
  if (side->storage) download(side->storage, side->elements);
  for (size_t place = 0; place < (size_t)layout->extent; place++) {
    if (same_value(type, side->elements + place * type->bytes, expected + place * type->bytes)) continue;
    for (int axis = 0; axis < layout->rank; axis++) {
      fprintf(stderr, "size %ld, stride %ld\n", layout->sizes[axis], layout->strides[axis]);
    }
    check_fail(__FILE__, __LINE__, "%s: %s element %zu is wrong", what, type->name, place);
  }
}

static void check_copy(const Type *to, Layout to_layout, const Type *from, Layout from_layout, Route route) {
  Side target, source;
  char *expected, what[64];
  open_side(&target, to, &to_layout, route == DOWN);
  open_side(&source, from, &from_layout, route == UP);
  expected = duplicate(target.elements, (size_t)to_layout.extent * to->bytes);
  for (long index = count_of(&to_layout) - 1; index >= 0; index--) {
    (route == ON_DEVICE ? reference_convert_on_device : reference_convert)(
        to, expected + place_of(&to_layout, index) * to->bytes, from,
        source.elements + place_of(&from_layout, index) * from->bytes);
  }
  to->copy_tensor[position_of(from->scalar)][route](NULL, target.tensor, source.tensor);
  snprintf(what, sizeof what, "%s from %s", route_names[route], from->name);
  check_side(&target, to, &to_layout, expected, what);
  close_side(&target), close_side(&source), free(expected);
}

static void check_random_copies(Route route) {
  for (int round = 0; round < 6 * TYPE_COUNT * TYPE_COUNT; round++) {
    const Type *to = types[round / 2 % TYPE_COUNT], *from = round % 2 ? to : types[round / 24 % TYPE_COUNT];
    Layout shape = random_shape(), target = with_random_strides(random_below(3) ? shape : reshaped(shape), false);
    check_copy(to, target, from, with_random_strides(shape, true), route);
  }
}

TEST(random_copies_on_the_device) { check_random_copies(ON_DEVICE); }
TEST(random_copies_up) { check_random_copies(UP); }
TEST(random_copies_down) { check_random_copies(DOWN); }

static void check_fill(const Type *type, Layout layout) {
  char *value = random_elements(type, 1), *expected;
  Side side;
  open_side(&side, type, &layout, false);
  expected = duplicate(side.elements, (size_t)layout.extent * type->bytes);
  for (long index = 0; index < count_of(&layout); index++) {
    memcpy(expected + place_of(&layout, index) * type->bytes, value, type->bytes);
  }
  type->fill_tensor(side.tensor, value);
  check_side(&side, type, &layout, expected, "fill");
  close_side(&side), free(value), free(expected);
}

TEST(random_fills) {
  for (int round = 0; round < 50 * TYPE_COUNT; round++) {
    check_fill(types[round % TYPE_COUNT], with_random_strides(random_shape(), true));
  }
}

/* Rows of `length` elements, `gap` apart. */
static Layout rows_of(long length, long gap, long offset) {
  return with_extent((Layout){2, {19, length}, {length + gap, 1}, offset, 0});
}

TEST(rows_at_every_alignment) {
  static const THCScalarType scalars[] = {THC_BYTE, THC_HALF, THC_FLOAT};
  for (size_t index = 0; index < sizeof scalars / sizeof *scalars; index++) {
    const Type *type = types[position_of(scalars[index])];
    long in_vector = 16 / (long)type->bytes;
    for (long offsets = 0; offsets < in_vector * in_vector; offsets++) {
      long length = 4 * in_vector + random_below(3 * in_vector);
      Layout target = rows_of(length, 1 + random_below(in_vector), offsets % in_vector);
      check_copy(type, target, type, rows_of(length, random_below(in_vector), offsets / in_vector), ON_DEVICE);
      check_fill(type, target);
    }
  }
}

TEST(one_value_repeated_along_each_row) {
  for (int position = 0; position < TYPE_COUNT; position++) {
    for (long length = 2; length <= 64; length *= 2) {
      Layout repeated = with_extent((Layout){2, {19, length}, {1, 0}, 1, 0});
      check_copy(types[position], rows_of(length, 0, 0), types[position], repeated, ON_DEVICE);
    }
  }
}

TEST(random_copies_within_one_storage) {
  for (int round = 0; round < 30 * TYPE_COUNT; round++) {
    const Type *type = types[round % TYPE_COUNT];
    Layout shape = random_shape(), to = with_random_strides(shape, false), from = with_random_strides(shape, true);
    Side side;
    char *expected;
    void *source;
    to.extent = THMax(to.extent, from.extent);
    open_side(&side, type, &to, false);
    expected = duplicate(side.elements, (size_t)to.extent * type->bytes);
    for (long index = 0; index < count_of(&to); index++) {
      memcpy(expected + place_of(&to, index) * type->bytes, side.elements + place_of(&from, index) * type->bytes,
             type->bytes);
    }
    source = type->new_tensor(side.storage, from.offset, from.rank, from.sizes, from.strides);
    type->copy_tensor[round % TYPE_COUNT][ON_DEVICE](NULL, side.tensor, source);
    check_side(&side, type, &to, expected, "overlapping");
    THCudaTensor_free(NULL, source), close_side(&side), free(expected);
  }
}

static void check_transpose(THCScalarType to, THCScalarType from, long batch, long rows, long columns, Route route) {
  Layout straight = with_extent((Layout){3, {batch, rows, columns}, {rows * columns, columns, 1}, 0, 0});
  Layout turned = with_extent((Layout){3, {batch, rows, columns}, {(rows + 1) * columns, 1, rows + batch % 2}, 1, 0});
  static int calls;
  bool turn_target = calls++ % 2;
  check_copy(types[position_of(to)], turn_target ? turned : straight, types[position_of(from)],
             turn_target ? straight : turned, route);
}

TEST(transposes_with_batches_and_ragged_edges) {
  static const long shapes[][3] = {{1, 128, 256}, {1, 257, 131}, {3, 65, 97}, {2, 64, 64}, {1, 2, 3001}, {1, 3001, 3},
                                   {70, 33, 17}};
  for (int position = 0; position < TYPE_COUNT; position++) {
    for (size_t index = 0; index < sizeof shapes / sizeof *shapes; index++) {
      THCScalarType scalar = types[position]->scalar;
      check_transpose(scalar, scalar, shapes[index][0], shapes[index][1], shapes[index][2], ON_DEVICE);
    }
    check_transpose(types[position]->scalar, types[(position + 5) % TYPE_COUNT]->scalar, 2, 131, 67, ON_DEVICE);
  }
}

TEST(large_transposes_on_the_device) {
  check_transpose(THC_FLOAT, THC_FLOAT, 1, 2049, 1031, ON_DEVICE);
  check_transpose(THC_DOUBLE, THC_DOUBLE, 5, 517, 411, ON_DEVICE);
}

TEST(transposes_that_fill_a_gpus_grid) {
  require_gpu();
  check_transpose(THC_FLOAT, THC_FLOAT, 2, 1024, 1024, ON_DEVICE);
  check_transpose(THC_HALF, THC_DOUBLE, 1, 1301, 1303, ON_DEVICE);
  /* More than the 65,535 blocks that a grid has in its second and third dimensions. */
  check_transpose(THC_BYTE, THC_BYTE, 66000, 16, 17, ON_DEVICE);
  check_transpose(THC_BYTE, THC_BYTE, 1, 4300000, 2, ON_DEVICE);
}

TEST(large_transposes_up_and_down) {
  check_transpose(THC_DOUBLE, THC_LONG, 1, 1031, 1033, UP);
  check_transpose(THC_LONG, THC_LONG, 3, 601, 607, DOWN);
}

/* On a GPU, copies use the specialised kernels for a pair of types once a large copy has loaded them. */
static void load_kernels(const Type *to, const Type *from) {
  long side = 3072, sizes[] = {side, side}, straight[] = {side, 1}, turned[] = {1, side};
  void *written = THCStorage_newWithSize(NULL, to->scalar, side * side);
  void *read = THCStorage_newWithSize(NULL, from->scalar, side * side);
  void *target = to->new_tensor(written, 0, 2, sizes, straight);
  for (int is_turned = 0; is_turned < 2; is_turned++) {
    void *source = from->new_tensor(read, 0, 2, sizes, is_turned ? turned : straight);
    to->copy_tensor[position_of(from->scalar)][ON_DEVICE](NULL, target, source);
    THCudaTensor_free(NULL, source);
  }
  THCudaTensor_free(NULL, target), THCStorage_free(NULL, written), THCStorage_free(NULL, read);
}

/* Where every side and stride is a multiple of four, a GPU moves blocks of four by four. */
TEST(transposes_of_bytes) {
  static const long shapes[][3] = {{1, 3072, 3076}, {2, 260, 516},  {3, 1028, 68}, {1, 12, 700004},
                                   {5, 20, 4100},   {1, 70004, 8}, {3, 4, 40000}, {70, 36, 44},
                                   {2, 264, 4108}};
  const Type *bytes = types[position_of(THC_BYTE)];
  require_gpu();
  for (size_t index = 0; index < sizeof shapes / sizeof *shapes; index++) {
    long batch = shapes[index][0], rows = shapes[index][1], columns = shapes[index][2];
    Layout straight = with_extent((Layout){3, {batch, rows, columns}, {rows * columns, columns, 1}, 0, 0});
    Layout turned = with_extent((Layout){3, {batch, rows, columns}, {(rows + 4) * columns, 1, rows + 4}, 8, 0});
    check_copy(bytes, straight, bytes, turned, ON_DEVICE);
    check_copy(bytes, turned, bytes, straight, ON_DEVICE);
  }
}

/* The first loads a kernel that shifts words into place. The sides are at and beside the edges of its tiles. */
TEST(transposes_of_bytes_with_odd_sides) {
  static const long shapes[][3] = {{1, 3001, 3003}, {1, 2049, 2049}, {1, 2048, 2108}, {1, 2273, 1985},
                                   {1, 2274, 1983}, {31, 481, 373},  {200, 225, 123}, {1, 40001, 248}};
  const Type *bytes = types[position_of(THC_BYTE)];
  require_gpu();
  for (long index = 0; index < (long)(sizeof shapes / sizeof *shapes); index++) {
    long batch = shapes[index][0], rows = shapes[index][1], columns = shapes[index][2];
    long line = columns + index % 3, turned_line = rows + index % 2;
    Layout straight = with_extent((Layout){3, {batch, rows, columns}, {rows * line + 1, line, 1}, 5 * index, 0});
    Layout turned = with_extent((Layout){3, {batch, rows, columns}, {turned_line * columns, 1, turned_line}, index, 0});
    check_copy(bytes, straight, bytes, turned, ON_DEVICE);
    check_copy(bytes, turned, bytes, straight, ON_DEVICE);
  }
}

/* Enough elements for tiles, in axes that are short, round or ragged. */
static Layout shape_of_many_tiles(void) {
  enum { LEAST = 1 << 16 };
  Layout layout = {.rank = 0};
  do {
    const long choices[] = {2 + random_below(3), 64, 2 + random_below(200), 16 * (1 + random_below(5))};
    long size = choices[random_below(4)], enough = LEAST / count_of(&layout) + 1;
    layout.sizes[layout.rank] = layout.rank == MAX_RANK - 1 ? enough : THMin(size, enough);
    layout.rank++;
  } while (count_of(&layout) < LEAST);
  shuffle(layout.sizes, layout.rank);
  return layout;
}

static void check_specialised_kernels(const Type *to, const Type *from, int random_rounds) {
  Layout aligned_rows = with_extent((Layout){2, {70, 96}, {112, 1}, 16, 0});
  load_kernels(to, from);
  check_copy(to, aligned_rows, from, aligned_rows, ON_DEVICE);
  check_copy(to, aligned_rows, from, with_extent((Layout){2, {70, 96}, {97, 1}, 1, 0}), ON_DEVICE);
  check_transpose(to->scalar, from->scalar, 2, 191, 253, ON_DEVICE);
  check_transpose(to->scalar, from->scalar, 3, 3, 7301, ON_DEVICE);
  for (int round = 0; round < random_rounds; round++) {
    Layout shape = shape_of_many_tiles();
    check_copy(to, with_random_strides(shape, false), from, with_random_strides(shape, true), ON_DEVICE);
  }
}

TEST(specialised_kernels_for_one_type) {
  require_gpu();
  for (int position = 0; position < TYPE_COUNT; position++) {
    check_specialised_kernels(types[position], types[position], 25);
  }
}

TEST(specialised_kernels_for_every_pair) {
  require_gpu();
  for (int pair = 0; pair < TYPE_COUNT * TYPE_COUNT; pair++) {
    check_specialised_kernels(types[pair / TYPE_COUNT], types[pair % TYPE_COUNT], 1);
  }
}
