/* The CPU half of an extension: TH's generic headers and loops. */
#include <TH/TH.h>

#include <setjmp.h>

#include "check.h"

#include "generic/first.c"
#include "THGenerateAllTypes.h"

#include "generic/first.c"
#include <TH/THGenerateHalfType.h>

#if defined(TH_GENERIC_FILE) || defined(real) || defined(Real) || defined(THInf) || defined(TH_REAL_IS_HALF)
#error "a second generic file could not follow the first"
#endif

TEST(generic_code_is_made_for_each_type) {
  CHECK(tripled_Byte(100.5f) == 300 && tripled_Char(-100.5f) == -300 && tripled_Short(100.5f) == 300);
  CHECK(tripled_Int(100.5f) == 300 && tripled_Long(100.5f) == 300);
  CHECK(tripled_Half(100.5f) == 301.5 && tripled_Float(100.5f) == 301.5 && tripled_Double(100.5f) == 301.5);
}

/* 2 by 3 by 4, and each element is its own offset. */
static THIntTensor *new_numbered(void) {
  THIntTensor *tensor = THIntTensor_newWithSize3d(2, 3, 4);
  int at;
  for (at = 0; at < 24; at++) THIntTensor_data(tensor)[at] = at;
  return tensor;
}

TEST(elements_are_paired_in_row_major_order_whatever_the_shapes) {
  THIntTensor *turned = new_numbered(), *cropped = THIntTensor_newWithSize2d(4, 7);
  THDoubleTensor *flat = THDoubleTensor_newWithSize1d(24);
  int at;
  THIntTensor_transpose(turned, NULL, 0, 2);
  THIntTensor_narrow(cropped, NULL, 1, 1, 6);
  TH_TENSOR_APPLY2(int, cropped, int, turned, *cropped_data = *turned_data;);
  TH_TENSOR_APPLY3(double, flat, int, cropped, int, turned, *flat_data = *cropped_data + *turned_data;);
  for (at = 0; at < 24; at++) {
    CHECK_EQUAL(THIntTensor_get2d(cropped, at / 6, at % 6), at % 2 * 12 + at / 2 % 3 * 4 + at / 6);
    CHECK(THDoubleTensor_get1d(flat, at) == 2 * THIntTensor_get2d(cropped, at / 6, at % 6));
  }
  THIntTensor_free(turned);
  THIntTensor_free(cropped);
  THDoubleTensor_free(flat);
}

TEST(code_can_take_a_whole_run_or_end_the_loop) {
  THIntTensor *part = new_numbered(), *empty = THIntTensor_new();
  long runs = 0, seen = 0;
  THIntTensor_narrow(part, NULL, 1, 1, 2);
  TH_TENSOR_APPLY(int, part, CHECK(part_size == 8 && part_stride == 1 && *part_data == 4 + 12 * runs++); break;);
  CHECK_EQUAL(runs, 2);
  TH_TENSOR_APPLY(int, part, if (++seen == 3) { TH_TENSOR_APPLY_hasFinished = 1; break; });
  TH_TENSOR_APPLY(int, empty, seen++;);
  CHECK_EQUAL(seen, 3);
  THIntTensor_free(part);
  THIntTensor_free(empty);
}

TEST(lines_come_with_the_first_dimension_fastest) {
  THIntTensor *from = new_numbered();
  THLongTensor *sums = THLongTensor_newWithSize3d(2, 1, 4), *lasts = THLongTensor_newWithSize3d(2, 1, 4);
  long line = 0;
  TH_TENSOR_DIM_APPLY(int, from, 1, CHECK_EQUAL(*from_data, line % 2 * 12 + line / 2); line++;);
  CHECK_EQUAL(line, 8);
  TH_TENSOR_DIM_APPLY2(long, sums, int, from, 1, *sums_data = from_data[0];);
  TH_TENSOR_DIM_APPLY3(long, sums, long, lasts, int, from, 1, *lasts_data = from_data[(from_size - 1) * from_stride];);
  TH_TENSOR_DIM_APPLY3(long, sums, long, lasts, int, from, 1, TH_TENSOR_DIM_APPLY3_SIZE_EQ_EXCEPT_DIM,
                       *sums_data += *lasts_data;);
  CHECK_EQUAL(THLongTensor_get3d(sums, 1, 0, 2), 14 + 22);
  THIntTensor_free(from);
  THLongTensor_free(sums);
  THLongTensor_free(lasts);
}

static THIntTensor *large, *small;

static void pair_elements(void) { TH_TENSOR_APPLY2(int, large, int, small, CHECK(false);); }
static void pair_lines(void) { TH_TENSOR_DIM_APPLY2(int, large, int, small, 0, CHECK(false);); }
static void take_lines(void) { TH_TENSOR_DIM_APPLY(int, large, 3, CHECK(false);); }

static jmp_buf raised;

static void expect_message(const char *message, void *part) {
  CHECK_CONTAINS(message, (const char *)part);
  longjmp(raised, 1);
}

static void check_raises(void (*loop)(void), const char *part) {
  THSetErrorHandler(expect_message, (void *)part);
  if (setjmp(raised)) return;
  loop();
  CHECK(false);
}

TEST(tensors_that_do_not_fit_are_refused) {
  large = new_numbered();
  small = THIntTensor_newWithSize3d(2, 3, 3);
  check_raises(pair_elements, "inconsistent tensor size: large has 24 elements, and small has 18");
  check_raises(pair_lines, "inconsistent tensor size");
  check_raises(take_lines, "invalid dimension 3");
  THIntTensor_free(large);
  THIntTensor_free(small);
}
