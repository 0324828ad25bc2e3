/* TH's loops over host tensors. For a tensor named t, the code in a loop sees t_data, t_size and t_stride. */
#ifndef THC_STAND_IN_APPLY_INC
#define THC_STAND_IN_APPLY_INC

#include "THStandInGeneral.h"

static inline long THStandIn_count(int rank, const long *sizes) {
  long count = rank > 0;
  while (rank > 0) count *= sizes[--rank];
  return count;
}

/* The length and the stride of a run: as many of the last dimensions as are evenly spaced. */
static inline long THStandIn_run(int rank, const long *sizes, const long *strides, long *stride) {
  long length = 1;
  *stride = 1;
  while (rank-- > 0) {
    if (length == 1 && sizes[rank] != 1) *stride = strides[rank];
    if (sizes[rank] != 1 && strides[rank] != length * *stride) break;
    length *= sizes[rank];
  }
  return length;
}

/* Of the element with this number, in row-major order. */
static inline ptrdiff_t THStandIn_offset(int rank, const long *sizes, const long *strides, long element) {
  ptrdiff_t offset = 0;
  while (--rank > 0) {
    offset += element % sizes[rank] * strides[rank];
    element /= sizes[rank];
  }
  return offset + element * strides[0];
}

#define TH_STAND_IN_FIRST_RUN(Type, t)                                                         \
  long t##_n = THStandIn_count(t->nDimension, t->size), t##_passed = 0, t##_i = 0, t##_stride; \
  long t##_size = THStandIn_run(t->nDimension, t->size, t->stride, &t##_stride);               \
  Type *t##_data = t##_n > 0 ? t->storage->data + t->storageOffset : NULL;

#define TH_STAND_IN_NEXT_RUN(t)                                                                                       \
  {                                                                                                                   \
    if ((t##_passed += t##_size) == t##_n) break;                                                                     \
    t##_data = t->storage->data + t->storageOffset + THStandIn_offset(t->nDimension, t->size, t->stride, t##_passed); \
    t##_i = 0;                                                                                                        \
  }

#define TH_STAND_IN_STEP(t) t##_i++, t##_data += t##_stride

#define TH_STAND_IN_SAME_COUNT(a, b) \
  if (a##_n != b##_n) THError("inconsistent tensor size: %s has %ld elements, and %s has %ld", #a, a##_n, #b, b##_n);

/* Each element in row-major order. `break` leaves a run, and setting TH_TENSOR_APPLY_hasFinished first leaves all. */
#define TH_TENSOR_APPLY(Type, t, ...)                               \
  {                                                                 \
    TH_STAND_IN_FIRST_RUN(Type, t)                                  \
    int TH_TENSOR_APPLY_hasFinished = t##_n == 0;                   \
    while (!TH_TENSOR_APPLY_hasFinished) {                          \
      for (; t##_i < t##_size; TH_STAND_IN_STEP(t)) { __VA_ARGS__ } \
      TH_STAND_IN_NEXT_RUN(t)                                       \
    }                                                               \
  }

#define TH_TENSOR_APPLY2(TypeA, a, TypeB, b, ...)                                                            \
  {                                                                                                          \
    TH_STAND_IN_FIRST_RUN(TypeA, a)                                                                          \
    TH_STAND_IN_FIRST_RUN(TypeB, b)                                                                          \
    int TH_TENSOR_APPLY_hasFinished = a##_n == 0;                                                            \
    TH_STAND_IN_SAME_COUNT(a, b)                                                                             \
    while (!TH_TENSOR_APPLY_hasFinished) {                                                                   \
      for (; a##_i < a##_size && b##_i < b##_size; TH_STAND_IN_STEP(a), TH_STAND_IN_STEP(b)) { __VA_ARGS__ } \
      if (a##_i == a##_size) TH_STAND_IN_NEXT_RUN(a)                                                         \
      if (b##_i == b##_size) TH_STAND_IN_NEXT_RUN(b)                                                         \
    }                                                                                                        \
  }

#define TH_TENSOR_APPLY3(TypeA, a, TypeB, b, TypeC, c, ...)                               \
  {                                                                                       \
    TH_STAND_IN_FIRST_RUN(TypeA, a)                                                       \
    TH_STAND_IN_FIRST_RUN(TypeB, b)                                                       \
    TH_STAND_IN_FIRST_RUN(TypeC, c)                                                       \
    int TH_TENSOR_APPLY_hasFinished = a##_n == 0;                                         \
    TH_STAND_IN_SAME_COUNT(a, b)                                                          \
    TH_STAND_IN_SAME_COUNT(a, c)                                                          \
    while (!TH_TENSOR_APPLY_hasFinished) {                                                \
      for (; a##_i < a##_size && b##_i < b##_size && c##_i < c##_size;                    \
           TH_STAND_IN_STEP(a), TH_STAND_IN_STEP(b), TH_STAND_IN_STEP(c)) { __VA_ARGS__ } \
      if (a##_i == a##_size) TH_STAND_IN_NEXT_RUN(a)                                      \
      if (b##_i == b##_size) TH_STAND_IN_NEXT_RUN(b)                                      \
      if (c##_i == c##_size) TH_STAND_IN_NEXT_RUN(c)                                      \
    }                                                                                     \
  }

static inline ptrdiff_t THStandIn_lineOffset(int rank, const long *strides, const long *indices) {
  ptrdiff_t offset = 0;
  while (rank-- > 0) offset += indices[rank] * strides[rank];
  return offset;
}

/* The first dimension counts fastest, as in TH. False after the last line. */
static inline int THStandIn_nextLine(int rank, const long *sizes, int along, long *indices) {
  int at;
  for (at = 0; at < rank; at++) {
    if (at != along && ++indices[at] < sizes[at]) return 1;
    indices[at] = 0;
  }
  return 0;
}

static inline int THStandIn_sameLines(int rank, const long *sizes, int other_rank, const long *other, int along) {
  if (rank != other_rank) return 0;
  while (rank-- > 0) {
    if (rank != along && sizes[rank] != other[rank]) return 0;
  }
  return 1;
}

#define TH_STAND_IN_SAME_LINES(a, b, along)                                                               \
  if (!THStandIn_sameLines(a->nDimension, a->size, b->nDimension, b->size, along)) {                      \
    THError("inconsistent tensor size: %s and %s may differ only in dimension %d", #a, #b, (int)(along)); \
  }

#define TH_TENSOR_DIM_APPLY3_SIZE_EQ_EXCEPT_DIM(a, b, c, along) \
  TH_STAND_IN_SAME_LINES(a, b, along) TH_STAND_IN_SAME_LINES(a, c, along)

#define TH_STAND_IN_LINE(Type, t, along)                                                                                 \
  Type *t##_data __attribute__((unused)) =                                                                               \
      t->storage->data + t->storageOffset + THStandIn_lineOffset(t->nDimension, t->stride, TH_TENSOR_DIM_APPLY_counter); \
  long t##_size __attribute__((unused)) = t->size[along], t##_stride __attribute__((unused)) = t->stride[along];

/* The indices are on the heap, because code frees them by name before it raises. */
#define TH_STAND_IN_EACH_LINE(t, along, check, ...)                                                                  \
  {                                                                                                                  \
    long *TH_TENSOR_DIM_APPLY_counter;                                                                               \
    int TH_TENSOR_DIM_APPLY_hasFinished = 0;                                                                         \
    if ((along) < 0 || (along) >= t->nDimension) THError("invalid dimension %d of %d", (int)(along), t->nDimension); \
    check                                                                                                            \
    TH_TENSOR_DIM_APPLY_counter = (long *)THAlloc(t->nDimension * (ptrdiff_t)sizeof(long));                          \
    memset(TH_TENSOR_DIM_APPLY_counter, 0, (size_t)t->nDimension * sizeof(long));                                    \
    do {                                                                                                             \
      __VA_ARGS__                                                                                                    \
    } while (!TH_TENSOR_DIM_APPLY_hasFinished &&                                                                     \
             THStandIn_nextLine(t->nDimension, t->size, along, TH_TENSOR_DIM_APPLY_counter));                        \
    THFree(TH_TENSOR_DIM_APPLY_counter);                                                                             \
  }

/* Each line of elements along one dimension. */
#define TH_TENSOR_DIM_APPLY(Type, t, along, ...) \
  TH_STAND_IN_EACH_LINE(t, along, , TH_STAND_IN_LINE(Type, t, along) { __VA_ARGS__ })

#define TH_TENSOR_DIM_APPLY2(TypeA, a, TypeB, b, along, ...)           \
  TH_STAND_IN_EACH_LINE(a, along, TH_STAND_IN_SAME_LINES(a, b, along), \
                        TH_STAND_IN_LINE(TypeA, a, along) TH_STAND_IN_LINE(TypeB, b, along) { __VA_ARGS__ })

#define TH_STAND_IN_WITH_CHECK(TypeA, a, TypeB, b, TypeC, c, along, check, ...)             \
  TH_STAND_IN_EACH_LINE(a, along, check(a, b, c, along),                                    \
                        TH_STAND_IN_LINE(TypeA, a, along) TH_STAND_IN_LINE(TypeB, b, along) \
                        TH_STAND_IN_LINE(TypeC, c, along) { __VA_ARGS__ })

#define TH_STAND_IN_WITHOUT_CHECK(TypeA, a, TypeB, b, TypeC, c, along, ...) \
  TH_STAND_IN_WITH_CHECK(TypeA, a, TypeB, b, TypeC, c, along, TH_TENSOR_DIM_APPLY3_SIZE_EQ_EXCEPT_DIM, __VA_ARGS__)

#define TH_STAND_IN_FOURTH(first, second, third, fourth, ...) fourth

/* PyTorch 0.4 names a check of the sizes before the code, and Torch7 does not. The ## has the arguments counted
   before macros in the code can add commas. */
#define TH_TENSOR_DIM_APPLY3(TypeA, a, TypeB, b, TypeC, c, along, ...)                       \
  TH_STAND_IN_FOURTH(~, ##__VA_ARGS__, TH_STAND_IN_WITH_CHECK, TH_STAND_IN_WITHOUT_CHECK, ~) \
  (TypeA, a, TypeB, b, TypeC, c, along, __VA_ARGS__)

#endif
