#include "reference.h"

#include "random.h"

typedef struct Number {
  bool is_integer;
  int64_t integer;
  double re, im;
} Number;

typedef union Element {
  uint8_t u8;
  int8_t i8;
  int16_t i16;
  uint16_t u16;
  int32_t i32;
  int64_t i64;
  float f32[2];
  double f64[2];
} Element;

/* A 16-bit float: a sign, then the exponent, then `fraction_bits`. */
typedef struct Format {
  int fraction_bits, bias;
} Format;
static const Format HALF = {10, 15}, BFLOAT16 = {7, 127};

static double widen(Format format, uint16_t bits) {
  int one = 1 << format.fraction_bits, exponent = (bits & 0x7fff) / one, fraction = bits % one;
  double size = exponent == 0 ? ldexp(fraction, 1 - format.bias - format.fraction_bits)
                              : ldexp(one + fraction, exponent - format.bias - format.fraction_bits);
  if (exponent == 2 * format.bias + 1) size = fraction ? NAN : INFINITY;
  return bits & 0x8000 ? -size : size;
}

static uint16_t narrow(Format format, float value) {
  int infinity = (2 * format.bias + 1) << format.fraction_bits, bits = infinity;
  if (isnan(value)) return 0x7fff;
  if (!isinf(value)) {
    int exponent = value == 0 ? 1 - format.bias : THMax(ilogb(value), 1 - format.bias);
    int steps = (int)nearbyint(ldexp(fabs(value), format.fraction_bits - exponent));
    bits = THMin(((exponent + format.bias - 1) << format.fraction_bits) + steps, infinity);
  }
  return (uint16_t)(bits | (signbit(value) ? 0x8000 : 0));
}

static Number whole(int64_t value) { return (Number){true, value, (double)value, 0}; }
static Number floating(double re, double im) { return (Number){false, 0, re, im}; }

static Number decode(const Type *type, const void *bytes) {
  Element element;
  memcpy(&element, bytes, type->bytes);
  switch (type->scalar) {
    case THC_BYTE:
    case THC_BOOL: return whole(element.u8);
    case THC_CHAR: return whole(element.i8);
    case THC_SHORT: return whole(element.i16);
    case THC_INT: return whole(element.i32);
    case THC_LONG: return whole(element.i64);
    case THC_HALF: return floating(widen(HALF, element.u16), 0);
    case THC_BFLOAT16: return floating(widen(BFLOAT16, element.u16), 0);
    case THC_FLOAT: return floating(element.f32[0], 0);
    case THC_DOUBLE: return floating(element.f64[0], 0);
    case THC_COMPLEX_FLOAT: return floating(element.f32[0], element.f32[1]);
    case THC_COMPLEX_DOUBLE: return floating(element.f64[0], element.f64[1]);
  }
  abort();
}

static int64_t to_integer(Number number, int64_t lowest, int64_t highest) {
  if (number.is_integer) return number.integer;
  if (isnan(number.re)) return 0;
  return number.re <= (double)lowest ? lowest : number.re >= (double)highest ? highest : (int64_t)number.re;
}

static void encode(const Type *type, void *bytes, Number number) {
  /* Through a double, a long would be rounded twice. */
  float single = number.is_integer ? (float)number.integer : (float)number.re;
  Element element;
  switch (type->scalar) {
    case THC_BOOL: element.u8 = number.re != 0 || number.im != 0; break;
    case THC_BYTE: element.u8 = (uint8_t)to_integer(number, INT32_MIN, INT32_MAX); break;
    case THC_CHAR: element.i8 = (int8_t)to_integer(number, INT32_MIN, INT32_MAX); break;
    case THC_SHORT: element.i16 = (int16_t)to_integer(number, INT32_MIN, INT32_MAX); break;
    case THC_INT: element.i32 = (int32_t)to_integer(number, INT32_MIN, INT32_MAX); break;
    case THC_LONG: element.i64 = to_integer(number, INT64_MIN, INT64_MAX); break;
    case THC_HALF: element.u16 = narrow(HALF, single); break;
    case THC_BFLOAT16: element.u16 = narrow(BFLOAT16, single); break;
    case THC_FLOAT:
    case THC_COMPLEX_FLOAT: element.f32[0] = single, element.f32[1] = (float)number.im; break;
    case THC_DOUBLE:
    case THC_COMPLEX_DOUBLE: element.f64[0] = number.re, element.f64[1] = number.im; break;
  }
  memcpy(bytes, &element, type->bytes);
}

void reference_convert(const Type *to, void *target, const Type *from, const void *source) {
  if (to == from) {
    memcpy(target, source, to->bytes);
  } else {
    encode(to, target, decode(from, source));
  }
}

void reference_convert_on_device(const Type *to, void *target, const Type *from, const void *source) {
  const Number number = decode(from, source);
  reference_convert(to, target, from, source);
  if (to->scalar == THC_BYTE && !number.is_integer && number.re < 0) *(uint8_t *)target = 0;
}

static bool same_part(double left, double right) {
  return isnan(left) ? isnan(right) : left == right && !signbit(left) == !signbit(right);
}

bool same_value(const Type *type, const void *left, const void *right) {
  Number first, second;
  if (memcmp(left, right, type->bytes) == 0) return true;
  first = decode(type, left), second = decode(type, right);
  return !first.is_integer && same_part(first.re, second.re) && same_part(first.im, second.im);
}

enum { MAX_VALUES = 65537 };

typedef struct Values {
  size_t count;
  char bytes[MAX_VALUES * MAX_ELEMENT_BYTES];
} Values;

static void add(const Type *type, Values *values, Number number) {
  CHECK(values->count < MAX_VALUES);
  encode(type, values->bytes + values->count++ * type->bytes, number);
}

/* With its neighbours as a float and as a double, where rounding once and rounding twice part ways. */
static void add_around(const Type *type, Values *values, double middle) {
  const double near[] = {middle, nextafter(middle, 0), nextafter(middle, INFINITY), nextafterf((float)middle, 0),
                         nextafterf((float)middle, INFINITY)};
  for (size_t index = 0; index < sizeof near / sizeof *near; index++) {
    add(type, values, floating(near[index], 0));
    add(type, values, floating(-near[index], near[index] / 3));
  }
}

static void add_floats(const Type *type, Values *values) {
  static const int exponents[] = {-1074, -1023, -1022, -151, -150, -149, -148, -135, -134, -133, -127, -126, -26,
                                  -25,   -24,   -23,   -15,  -14,  -1,   0,    1,    7,    8,    11,   15,   16,
                                  24,    31,    32,    53,   62,   63,   64,   127,  128,  1023};
  /* The midpoints of BFloat16, Half and Float: to an even neighbour below, above, and into the next binade. */
  static const int midpoints[] = {8, 11, 24};
  static const double specials[] = {0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 1.5, 2.5, -0.9, 127.5, -128.5, 255.5};
  for (size_t index = 0; index < sizeof specials / sizeof *specials; index++) {
    add(type, values, floating(specials[index], 0));
    add(type, values, floating(0, specials[index]));
  }
  for (size_t index = 0; index < sizeof exponents / sizeof *exponents; index++) {
    add_around(type, values, ldexp(1, exponents[index]));
    add_around(type, values, ldexp(1.5, exponents[index]));
    for (int format = 0; format < 3; format++) {
      double step = ldexp(1, -midpoints[format]);
      add_around(type, values, ldexp(1 + step, exponents[index]));
      add_around(type, values, ldexp(1 + 3 * step, exponents[index]));
      add_around(type, values, ldexp(2 - step, exponents[index]));
    }
  }
}

static void add_integers(const Type *type, Values *values) {
  static const int midpoints[] = {0, 8, 11, 24, 53};
  for (int value = -260; value <= 260; value++) add(type, values, whole(value));
  for (int bit = 8; bit < 64; bit++) {
    for (int format = 0; format < 5 && midpoints[format] <= bit; format++) {
      uint64_t step = format ? (uint64_t)1 << (bit - midpoints[format]) : 0, power = (uint64_t)1 << bit;
      for (int nudge = -1; nudge <= 1; nudge++) {
        add(type, values, whole((int64_t)(power + step + (uint64_t)nudge)));
        add(type, values, whole((int64_t)(0 - power - 3 * step + (uint64_t)nudge)));
        add(type, values, whole((int64_t)(2 * power - step + (uint64_t)nudge)));
      }
    }
  }
}

const char *edge_values(const Type *type, size_t *count) {
  static Values all[TYPE_COUNT];
  static const Element zero;
  Values *values = &all[position_of(type->scalar)];
  if (values->count > 0) {
    /* Made earlier. */
  } else if (type->scalar == THC_HALF || type->scalar == THC_BFLOAT16) {
    for (; values->count < 65536; values->count++) memcpy(values->bytes + 2 * values->count, &values->count, 2);
  } else if (type->scalar == THC_BOOL) {
    while (values->count < 500) add(type, values, whole(random_below(2)));
  } else {
    (decode(type, &zero).is_integer ? add_integers : add_floats)(type, values);
  }
  if (values->count % 2 == 0) add(type, values, whole(1));
  *count = values->count;
  return values->bytes;
}
